"""k-means with medians as centres, seeded by k-medoids."""

from dataclasses import replace

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.errors import InputError
from daskbio.core.seeds import generator
from daskbio.core.tasks import run_task
from daskbio.sequences.dataset import assemble
from daskbio.sequences.ragged import Ragged
from daskbio.strings.distances import Metric, pair_seconds
from daskbio.strings.indexed import cluster_by_radius
from daskbio.strings.kernels.medoids import swap_medoids
from daskbio.strings.members import Members, distinct, take
from daskbio.strings.nearest import distance_matrix, place_nearest
from daskbio.strings.partition import Partition
from daskbio.strings.pool import Pool
from daskbio.strings.solvers import Solver

MOST_CLUSTERS = 5000

_MOST_ROUNDS = 50
_MATRIX_SECONDS, _MOST_POINTS = 2.0, 3000
_POINTS_PER_CLUSTER = 10
"""With fewer, a sample misses small clusters, and the indexed method proposes the points."""
_SEEDINGS = 5
_SETTLED = 1e-4


def k_means(pool: Pool, k: int, metric: Metric, solver: Solver) -> tuple[Partition, bool]:
    """Return the clusters, and whether they had settled."""
    checkpoint = Checkpoint("k-means")
    if (state := checkpoint.load()) is None:
        partition = Partition.empty(len(pool), _seeds(pool, k, metric, solver.seed))
        place_nearest(pool, partition, metric, "first assignment")
        state = partition, np.ones(k, bool), 0, solver.method != "auto", False
    partition, is_changed, rounds, was_thorough, is_settled = state
    while not is_settled and rounds < _MOST_ROUNDS:
        # The thorough search is worth its time only once the members have stopped moving.
        is_thorough = not is_changed.any()
        round_solver = replace(solver, is_thorough=is_thorough)
        partition.recenter(
            pool, is_changed | is_thorough, metric, round_solver, ("medians", rounds)
        )
        before = partition.groups.copy(), partition.is_reversed.copy()
        place_nearest(pool, partition, metric, ("assignment", rounds))
        is_moving = np.average(before[0] != partition.groups, weights=pool.weights) >= _SETTLED
        is_changed, rounds = partition.changed_since(*before) & is_moving, rounds + 1
        was_thorough |= is_thorough
        is_settled = was_thorough and not is_changed.any()
        checkpoint.save((partition, is_changed, rounds, was_thorough, is_settled))
    return partition, is_settled


def _seeds(pool: Pool, k: int, metric: Metric, seed: int) -> Ragged:
    length = pool.mean_length
    room = min(int(np.sqrt(2 * _MATRIX_SECONDS / pair_seconds(length))), _MOST_POINTS)
    room = max(room, 3 * k // 2)
    letters = int(max(room, 50 * k) * (length + 1))
    points, is_whole = pool.sample(np.arange(len(pool)), letters)
    while len(points.weights) < k and not is_whole:
        points, is_whole = pool.sample(np.arange(len(pool)), letters := 4 * letters)
    if len(points.weights) < k:
        raise InputError(
            f"k is {k:,}, but there are only {len(points.weights):,} distinct strings."
        )
    if len(points.weights) > room < _POINTS_PER_CLUSTER * k:
        points = _condensed(points, k, metric, seed)
    if len(points.weights) > room:
        # Drawn by weight, without replacement.
        keys = generator(seed, "points").exponential(size=len(points.weights)) / points.weights
        points = points.only(np.sort(np.argsort(keys)[:room]))
    matrix = distance_matrix(points.strings, metric, "seeding")
    return take(points.strings, run_task(_medoids, matrix, points.weights, k, seed))


def _condensed(points: Members, k: int, metric: Metric, seed: int) -> Members:
    """Replace tight clusters of points by their medians, if that leaves at least k."""
    strings = points.strings
    dataset = assemble(strings.letters, strings.lengths, {"id": np.arange(len(points.weights))})
    pool, solver = Pool(dataset, strings.offsets, points.weights), Solver("auto", seed, False)
    for radius in (0.2, 0.1, 0.03):
        partition, _ = cluster_by_radius(pool, radius, metric, solver)
        medians, _ = distinct(partition.centers, partition.grouping(metric).sums(pool.weights))
        if len(medians.weights) >= k:
            return medians
    return points


def _medoids(matrix: np.ndarray, weights: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Return the best of a few runs of k-means++ followed by swaps."""
    matrix, weights = np.require(matrix, None, "W"), np.array(weights)
    runs = []
    for attempt in range(_SEEDINGS):
        random, medoids = generator(seed, "seeding", attempt), np.empty(k, np.int64)
        nearest = np.full(len(weights), float(matrix.max()) + 1)
        for slot in range(k):
            odds = np.cumsum(weights * nearest**2)
            if not odds[-1]:
                raise InputError(f"k is {k:,}, but only {slot:,} strings differ on both strands.")
            medoids[slot] = np.searchsorted(odds, random.random() * odds[-1], side="right")
            np.minimum(nearest, matrix[medoids[slot]], out=nearest)
        runs.append((swap_medoids(matrix, weights, medoids), medoids))
    return min(runs, key=lambda run: run[0])[1]
