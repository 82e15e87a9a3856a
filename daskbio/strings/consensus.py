"""The true strand behind each group of noisy reads."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.strings.centers import find_centers, orient
from daskbio.strings.grouping import Grouping, group_pool
from daskbio.strings.length_prior import LengthPrior
from daskbio.strings.likelihood import OUTLIER, Polisher
from daskbio.strings.pool import LONGEST, Pool, Strings, open_pool
from daskbio.strings.result import label_result
from daskbio.strings.solvers import Centers
from daskbio.strings.training import FEWEST_READS, learn_model

_LETTERS_TO_LEARN = 20_000
_MOST_ERRORS = 0.3
"""Where most reads are further from their strand than this share, the group is a mixture."""
_DISCOUNT, _DISCOUNT_WITHOUT_LENGTH = 0.6, 0.4
"""Factors on the root of the model's odds, at which they match real nanopore reads."""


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
        The length of the true strands, if it is known. Otherwise a length that most strands
        share is favoured, as far as the others are rare.
    either_strand
        Turn reads of DNA or RNA to one strand first.
    seed
        Fixes the random choices.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        What `median` returns, and each strand's ``confidence``: a cautious estimate of the
        chance that it is exact.
    """
    if length is not None:
        check_number("length", length, 1, LONGEST, whole=True)
    pool = open_pool(strings, weights, group_by)
    grouping, labels, dropped = group_pool(pool, group_by)
    if either_strand:
        grouping = orient(pool, grouping)
    reads = _as_counts(pool, grouping)
    model, prior, letters = learn_model(reads, grouping, length, seed)
    polisher = Polisher(seed=seed, is_thorough=False, model=model, prior=prior)
    centers, _ = find_centers(reads, grouping, polisher, "strands")

    confidence, notes = _judge(reads, grouping, centers, prior)
    if letters < _LETTERS_TO_LEARN:
        notes.append(
            "There are few reads to learn from, so the error model is close to even errors."
        )
    options = {"length": length, "either_strand": bool(len(grouping.complements)), "seed": seed}
    attrs = {"analysis": "consensus", "options": options, "dropped": dropped, "notes": notes}
    return label_result(
        pool, grouping, labels, centers.strings, centers.distances, attrs, confidence
    )


def _as_counts(pool: Pool, grouping: Grouping) -> Pool:
    """Scale up groups whose weights are shares: each of their reads was seen at least once."""
    scales = np.maximum(grouping.sums() / grouping.sums(pool.weights), 1)
    return (
        replace(pool, weights=pool.weights * scales[grouping.groups]) if scales.max() > 1 else pool
    )


def _discounted(centers: Centers, prior: LengthPrior) -> np.ndarray:
    """Lower the model's probabilities, which take the errors of reads as independent."""
    chance = np.clip(centers.confidence, 0, 1)
    right = np.sqrt(chance) * (_DISCOUNT if prior.penalties else _DISCOUNT_WITHOUT_LENGTH)
    confidence = np.minimum(chance, right / (right + np.sqrt(1 - chance)))
    return confidence * (centers.strings.lengths == prior.length) if prior.is_known else confidence


def _judge(
    pool: Pool, grouping: Grouping, centers: Centers, prior: LengthPrior
) -> tuple[np.ndarray, list[str]]:
    """Return the confidence in each strand, and cautions."""
    lengths, notes = centers.strings.lengths, []
    longer = np.maximum(np.diff(pool.offsets), lengths[grouping.groups])
    is_far = centers.distances > _MOST_ERRORS * longer + 1
    is_mixed = 2 * grouping.sums(pool.weights * is_far) > grouping.sums(pool.weights)
    if outliers := np.count_nonzero(centers.distances > OUTLIER * longer + 1):
        notes.append(f"Reads too far from their group's strand to have a say in it: {outliers:,}.")
    if is_mixed.any():
        notes.append(
            f"Groups whose reads mostly disagree, with confidence 0: {is_mixed.sum():,}. "
            "Run cluster first and give --clusters, or use median."
        )
    if 5 * outliers > len(pool) and not len(grouping.complements):
        notes.append("If reads may be reverse complements, give --either-strand.")
    if shallow := np.count_nonzero(grouping.sums(pool.weights) < FEWEST_READS):
        notes.append(
            f"Groups of under {FEWEST_READS} reads, too few to correct errors: {shallow:,}."
        )
    others = np.count_nonzero(lengths != prior.length)
    if prior.is_known and others:
        notes.append(
            f"Strands whose reads rule out {prior.length:,} letters, with confidence 0: {others:,}."
        )
        if (usual := np.bincount(lengths).argmax()) != prior.length:
            notes.append(f"The commonest length is {usual:,}. Check --length, or leave it out.")
    elif prior.penalties and not prior.is_known:
        notes.append(
            f"Most strands have {prior.length:,} letters, so close calls went to that length."
            + f" If all should have it, give --length {prior.length}." * bool(others)
        )
    return _discounted(centers, prior) * ~is_mixed, notes
