"""Clustering that finds the number of clusters itself, in time proportional to the pool."""

from collections.abc import Hashable

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.tasks import run_task
from daskbio.sequences.ragged import Ragged
from daskbio.strings.distances import Metric
from daskbio.strings.members import join
from daskbio.strings.partition import Partition
from daskbio.strings.pool import Pool
from daskbio.strings.solvers import Solver
from daskbio.strings.word_index import WordSearch

_BLOCK_LETTERS, _MOST_BLOCKS = 2**20, 32
_LETTERS_LED_AT_ONCE = 2**22
_MOST_ROUNDS = 6
_SETTLED = 1e-3
"""The rounds end once a smaller share of the strings changes its cluster."""


def cluster_by_radius(
    pool: Pool, radius: float, metric: Metric, solver: Solver
) -> tuple[Partition, bool]:
    """Return the clusters, and whether they had settled."""
    search = WordSearch(radius, pool.mean_length, metric.complements)
    bounds, lengths = pool.bounds(_BLOCK_LETTERS), np.diff(pool.offsets)
    checkpoint = Checkpoint("indexed", radius)
    state = checkpoint.load() or (Partition.empty(len(pool)), 0, 0, None, False)
    partition, block, rounds, is_changed, is_settled = state
    # Waves grow, because early ones open most of the clusters and only matching is parallel.
    while block < len(bounds) - 1:
        end = min(block + min(block // 2 + 1, _MOST_BLOCKS), len(bounds) - 1)
        _place(pool, partition, np.arange(bounds[block], bounds[end]), search, ("wave", block))
        block = end
        checkpoint.save((partition, block, rounds, is_changed, is_settled))
    if is_changed is None:
        is_changed = np.ones(partition.count, bool)
    while True:
        partition.recenter(pool, is_changed, metric, solver, ("medians", radius, rounds))
        partition.keep(np.flatnonzero(partition.grouping(metric).sums()))
        if is_settled or rounds == _MOST_ROUNDS:
            return partition, is_settled
        before = partition.groups.copy(), partition.is_reversed.copy()
        is_merged = _merged_centers(pool, partition, metric, search)
        # Centres now lie over a radius apart, so a string within half of one is at its nearest.
        is_doubtful = is_merged[partition.groups] | (2 * partition.edits > radius * lengths)
        numbers = np.append(np.where(is_merged, -1, np.cumsum(~is_merged) - 1), -1)
        before = numbers[before[0]], before[1]
        partition.keep(np.flatnonzero(~is_merged))
        _place(pool, partition, np.flatnonzero(is_doubtful), search, ("round", rounds))
        is_changed, rounds = partition.changed_since(*before), rounds + 1
        is_settled = bool(
            np.average(before[0] != partition.groups, weights=pool.weights) < _SETTLED
        )
        checkpoint.save((partition, block, rounds, is_changed, is_settled))


def _place(
    pool: Pool, partition: Partition, rows: np.ndarray, search: WordSearch, step: Hashable
) -> None:
    """Match rows to the centres, and open clusters for those that match none."""
    partition.groups[rows] = -1
    turn = 0
    while len(rows):
        if partition.count:
            found = search.match(pool, rows, partition.centers, (step, search.radius, turn))
            partition.place(rows, found)
            rows = rows[found[:, 0] < 0]
        lengths = pool.offsets[rows + 1] - pool.offsets[rows]
        if len(empty := rows[lengths == 0]):
            # The empty string has no word by which the index could find it.
            known = np.flatnonzero(partition.centers.lengths == 0)
            if len(known):
                partition.place(empty, np.array([[known[0], 0, 0]]))
                rows, lengths = rows[lengths > 0], lengths[lengths > 0]
        count = np.searchsorted(np.cumsum(lengths), _LETTERS_LED_AT_ONCE) + 1
        leading, rows, turn = rows[:count], rows[count:], turn + 1
        if len(leading):
            centers, found = run_task(_lead, pool.take(leading), pool.weights[leading], search)
            partition.place(leading, found + np.array([partition.count, 0, 0]))
            partition.centers = join([partition.centers, centers])


def _merged_centers(
    pool: Pool, partition: Partition, metric: Metric, search: WordSearch
) -> np.ndarray:
    """Mark the centres that lie within the radius of a larger cluster's."""
    sizes = partition.grouping(metric).sums(pool.weights)
    _, found = run_task(_lead, partition.centers, sizes, search)
    order = np.lexsort((-sizes, found[:, 1]))
    is_merged = np.ones(partition.count, bool)
    is_merged[order[np.unique(found[order, 0], return_index=True)[1]]] = False
    return is_merged


def _lead(strings: Ragged, weights: np.ndarray, search: WordSearch) -> tuple[Ragged, np.ndarray]:
    return search.lead(strings, weights)
