"""The block filter: keep the blocks of SNPs among which significant pairs are densest."""

from itertools import combinations_with_replacement
from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import LimitError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.tasks import reduce_tasks
from daskbio.epistasis.calls import Genotypes
from daskbio.epistasis.dataset import with_losses
from daskbio.epistasis.filters import Panel, panel_as_study
from daskbio.epistasis.pacoifs.common import (
    Candidates,
    bonferroni,
    single_tests,
    testable,
    tile_bytes,
    tiles,
)
from daskbio.epistasis.reading import StudyLike
from daskbio.epistasis.statistics import association_tests
from daskbio.epistasis.study import pack
from daskbio.epistasis.sweeping import Partners, Sweep, listed_prefixes

MOST_BLOCKS = 4000


class _Graph(NamedTuple):
    weights: np.ndarray
    """Significant pairs by their two blocks, in the upper triangle."""
    is_member: np.ndarray
    """For each SNP, whether it is in a significant pair."""
    pairs: Candidates


@operation
def block_filter(
    genotypes: StudyLike, *, block_size: int = 50, alpha: float = 0.01, **run: Unpack[RunOptions]
) -> xr.Dataset:
    """Keep the densest blocks of the graph of significant pairs (GREEDYVED).

    All pairs are tested. The SNPs of a significant pair always stay, and if there is no such
    pair, so do all others.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes.
    block_size
        Neighbouring SNPs in a block.
    alpha
        A pair is significant if its table test passes this over the number of pairs.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The study of the SNPs kept.
    """
    study, panel = testable(genotypes, 2)
    kept, _ = filter_blocks(panel, block_size, alpha)
    dropped = {"SNPs outside the densest blocks": len(panel.variant_id) - len(kept)}
    return with_losses(panel_as_study(study, panel.take(kept)), dropped)


def filter_blocks(panel: Panel, block_size: int, alpha: float) -> tuple[np.ndarray, Candidates]:
    """Return the SNPs to keep, and the significant pairs that add most to their best SNP."""
    check_number("block_size", block_size, 1, whole=True)
    snps, samples = panel.genotypes.shape
    blocks = -(-snps // block_size)
    if blocks > MOST_BLOCKS:
        raise LimitError(
            f"{snps:,} SNPs make {blocks:,} blocks, and the limit is {MOST_BLOCKS:,}. "
            f"Use a block size of at least {-(-snps // MOST_BLOCKS)}."
        )

    def add(graph: _Graph, passing: Candidates) -> _Graph:
        np.add.at(graph.weights, tuple(passing.sets.T // block_size), 1)
        graph.is_member[passing.sets] = True
        return graph._replace(pairs=graph.pairs.joined(passing))

    graph = reduce_tasks(
        _significant_pairs,
        list(combinations_with_replacement(tiles(snps, samples), 2)),
        panel.genotypes,
        panel.is_case.astype(np.uint8),
        single_tests(panel)[0],
        bonferroni(alpha, snps, 2),
        combine=add,
        initial=_Graph(
            np.zeros((blocks, blocks), np.int32), np.zeros(snps, bool), Candidates.none(2)
        ),
        step="block filter",
        label="Block filter",
        task_bytes=tile_bytes(samples),
    )
    is_dense = densest_blocks(graph.weights)[np.arange(snps) // block_size]
    return np.flatnonzero(is_dense | graph.is_member), graph.pairs.best()


def densest_blocks(weights: np.ndarray) -> np.ndarray:
    """Peel off the block of least degree, again and again, and mark the densest stage.

    `weights` is upper triangular, with each block's own weight on the diagonal. Of equally
    dense stages the largest wins.
    """
    degrees = (weights.sum(axis=0) + weights.sum(axis=1) - weights.diagonal()).astype(np.float64)
    total, peeled, densities = int(weights.sum()), [], []
    for left in range(len(weights), 0, -1):
        densities.append(total / left)
        peeled.append(block := int(degrees.argmin()))
        total -= int(degrees[block])
        degrees -= weights[block] + weights[:, block]
        degrees[block] = np.inf
    is_kept = np.ones(len(weights), bool)
    is_kept[peeled[: np.argmax(densities)]] = False
    return is_kept


def _significant_pairs(
    rows: slice,
    columns: slice,
    genotypes: Genotypes,
    is_case: np.ndarray,
    single_x2: np.ndarray,
    log_threshold: float,
) -> Candidates:
    bits, partners = pack(genotypes.read(rows)), pack(genotypes.read(columns))
    pivots = np.arange(len(bits))
    prefixes = listed_prefixes(bits, pivots[:, None])
    if rows == columns:
        prefixes = prefixes._replace(pivot_starts=pivots + 1)
    sweep = Sweep(Partners(partners, len(is_case)), is_case, prefixes)
    sweep.keep_associations(log_threshold)
    parts = [Candidates.none(2)]
    for found in sweep.batches():
        tests = association_tests(found.tables)
        passes = tests.log_p <= log_threshold
        sets = np.column_stack([found.pivots + rows.start, found.partners + columns.start])[passes]
        parts.append(Candidates(sets, tests.x2[passes] - single_x2[sets].max(axis=1)))
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))
