"""The true strand behind each group of noisy reads."""

from typing import Any, Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.strings.centers import find_centers, orient
from daskbio.strings.grouping import Grouping, group_pool
from daskbio.strings.likelihood import OUTLIER, Polisher
from daskbio.strings.pool import LONGEST, Pool, Strings, open_pool
from daskbio.strings.result import label_result
from daskbio.strings.solvers import Centers
from daskbio.strings.training import FEWEST_READS, learn_model

_LETTERS_TO_LEARN = 20_000


@operation
def consensus(
    strings: Strings,
    *,
    group_by: Any = None,
    weights: Any = None,
    length: int | None = None,
    either_strand: bool = False,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find the most likely strand of each group, under an error model learned from the reads.

    Parameters
    ----------
    strings
        A list of reads, a Dataset from `read`, or the path of a file or store.
    group_by
        The name of a column, one label for each read, or a result of `cluster`. By default all
        reads are one group.
    weights
        The name of a column, or one number for each read. They act like repeats.
    length
        The length of the true strands, if it is known.
    either_strand
        Turn reads of DNA or RNA to one strand first.
    seed
        Fixes the random choices.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        What `median` returns, and each strand's ``confidence``: the model's probability that
        it is exact.
    """
    if length is not None:
        check_number("length", length, 1, LONGEST, whole=True)
    pool = open_pool(strings, weights, group_by)
    grouping, labels, dropped = group_pool(pool, group_by)
    if either_strand:
        grouping = orient(pool, grouping)
    model, letters = learn_model(pool, grouping, length, seed)
    polisher = Polisher(seed=seed, is_thorough=False, model=model, length=length)
    centers, _ = find_centers(pool, grouping, polisher, "strands")

    notes = _cautions(pool, grouping, centers, length, letters)
    options = {"length": length, "either_strand": either_strand, "seed": seed}
    attrs = {"analysis": "consensus", "options": options, "dropped": dropped, "notes": notes}
    return label_result(
        pool, grouping, labels, centers.strings, centers.distances, attrs, centers.confidence
    )


def _cautions(
    pool: Pool, grouping: Grouping, centers: Centers, length: int | None, letters: int
) -> list[str]:
    lengths = centers.strings.lengths
    longer = np.maximum(np.diff(pool.offsets), lengths[grouping.groups])
    notes = []
    if outliers := np.count_nonzero(centers.distances > OUTLIER * longer + 1):
        notes.append(
            f"{outliers:,} reads are too far from their group's strand to have a say in it."
        )
    if shallow := np.count_nonzero(grouping.sums(pool.weights) < FEWEST_READS):
        notes.append(
            f"{shallow:,} groups have under {FEWEST_READS} reads, too few to correct errors."
        )
    if length is not None and (others := np.count_nonzero(lengths != length)):
        notes.append(
            f"{others:,} strands are not {length:,} letters long: their reads say otherwise."
        )
    usual = int(np.bincount(lengths).argmax())
    if length is None and len(lengths) >= 20 and 0.6 < (share := np.mean(lengths == usual)) < 1:
        notes.append(
            f"{share:.0%} of the strands have {usual:,} letters. If all should, "
            f"--length {usual} corrects most of the others."
        )
    if letters < _LETTERS_TO_LEARN:
        notes.append(
            "There are few reads to learn from, so the error model is close to even errors."
        )
    return notes
