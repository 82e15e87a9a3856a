"""The default radius: it suits common noisy reads, and follows the noise where that is unusual."""

from dataclasses import replace

import numpy as np

from daskbio.core.errors import InputError
from daskbio.strings.distances import Metric, pair_seconds
from daskbio.strings.indexed import cluster_by_radius
from daskbio.strings.members import join, take
from daskbio.strings.partition import Partition
from daskbio.strings.pool import Pool
from daskbio.strings.solvers import Solver
from daskbio.strings.strands import flip
from daskbio.strings.word_index import WordSearch

USUAL_RADIUS = 0.2

_WIDER_RADII = (0.28, 0.36)
_TIGHTEST, _FEWEST_EDITS = 0.02, 3
_EXAMINED_CLUSTERS, _SECONDS_PER_MATRIX = 5, 0.05
_FEWEST_MEMBERS, _MOST_MEMBERS = 8, 100
_CONTRAST, _SLIGHT_CONTRAST = 3, 1.3
_SHORTEST_PROBED = 50
"""Shorter strings are too often near each other by chance."""
_PROBES, _FEWEST_LONE, _USUAL_LONE_SHARE = 60, 3, 0.005
_SEPARATION, _NOISY_SPREAD = 1.75, 1.5


def cluster_by_noise(
    pool: Pool, metric: Metric, solver: Solver
) -> tuple[Partition, bool, float, list[str]]:
    """Return the clusters, whether they had settled, the radius that was chosen, and notes."""
    radius, notes = USUAL_RADIUS, []
    partition, is_settled = cluster_by_radius(pool, radius, metric, solver)
    to_neighbour, to_center, _ = _member_distances(pool, partition, metric)
    # Reads of one strand are no nearer to each other than to their median. Where they are far
    # nearer, their distance to a neighbour shows the noise, and the rest is real difference.
    if to_center and np.median(to_center) > _SLIGHT_CONTRAST * np.median(to_neighbour):
        reach = max(_CONTRAST * float(np.quantile(to_neighbour, 0.75)), _FEWEST_EDITS)
        tighter = max(round(reach / (pool.mean_length + 1), 3), _TIGHTEST)
        if tighter < radius and np.median(to_center) > _CONTRAST * np.median(to_neighbour):
            note = f"These are accurate strings of related kinds, so the radius is {tighter}."
            return *cluster_by_radius(pool, tighter, metric, solver), tighter, [note]
        if 2 * _is_lone(pool, partition, metric).sum() <= pool.weights.sum():
            notes.append(
                f"The largest clusters hold related kinds of strings, which the radius of {radius} "
                "joins. To tell them apart, give a smaller --radius, or -k."
            )
        return partition, is_settled, radius, notes
    for wider in _WIDER_RADII:
        is_lone = _is_lone(pool, partition, metric)
        if _have_neighbours(pool, partition, is_lone, metric, wider):
            quick = replace(solver, is_thorough=False)
            trial, is_trial_settled = cluster_by_radius(pool, wider, metric, quick)
            if _is_noise(pool, trial, is_lone[partition.groups], metric):
                partition, is_settled, radius = trial, is_trial_settled, wider
                notes = [f"These reads have many errors, so the radius is {radius}."]
            elif radius == USUAL_RADIUS:
                notes = [
                    f"Many lone strings lie a little beyond the radius of {radius}, but too near "
                    "other clusters to join one safely. A larger --radius, or -k, joins them."
                ]
    return partition, is_settled, radius, notes


def has_both_strands(pool: Pool, partition: Partition, metric: Metric, radius: float) -> bool:
    """Tell whether the first centres are mostly the reverse complements of others."""
    if len(metric.complements) or pool.mean_length < _SHORTEST_PROBED:
        return False
    try:
        complements = pool.complements()
    except InputError:
        return False
    probes = np.arange(min(partition.count, _PROBES))
    mirrored = flip(take(partition.centers, probes), probes >= 0, complements)
    search = WordSearch(radius, pool.mean_length, metric.complements)
    found = search.match_few(mirrored, partition.centers)[:, 0]
    return bool(np.mean((found >= 0) & (found != probes)) > 1 / 3)


def _affordable(pool: Pool) -> int:
    """Return how many strings can be compared, all with all, in a moment."""
    count = np.sqrt(2 * _SECONDS_PER_MATRIX / pair_seconds(pool.mean_length + 1))
    return int(np.clip(count, 2 * _FEWEST_MEMBERS, _MOST_MEMBERS))


def _member_distances(
    pool: Pool, partition: Partition, metric: Metric
) -> tuple[list[float], list[float], list[float]]:
    """Return the edits to the nearest neighbour, and to the centre, in the largest clusters.

    Third, for each cluster, how many times further members lie from each other than from it.
    """
    sizes = partition.grouping(metric).sums(pool.weights)
    letters = int(_affordable(pool) * (pool.mean_length + 1))
    to_neighbour, to_center, spreads = [], [], []
    for cluster in np.argsort(-sizes, kind="stable")[:_EXAMINED_CLUSTERS]:
        if sizes[cluster] < _FEWEST_MEMBERS:
            break
        rows = np.flatnonzero(partition.groups == cluster)
        members, _ = pool.sample(rows, letters, partition.is_reversed, metric.complements)
        if len(members.weights) >= _FEWEST_MEMBERS:
            strings = join([members.strings, take(partition.centers, np.array([cluster]))])
            edits, lengths = Metric().matrix(strings, strings)[0][:-1], strings.lengths
            others = np.where(np.eye(len(edits)), np.inf, edits[:, :-1])
            to_neighbour.extend(others.min(axis=1))
            # Reads that are merely trimmed to different lengths are of one kind.
            to_center.extend(edits[:, -1] - abs(lengths[:-1] - lengths[-1]))
            spreads.append(others[others < np.inf].mean() / edits[:, -1].mean())
    return to_neighbour, to_center, spreads


def _is_lone(pool: Pool, partition: Partition, metric: Metric) -> np.ndarray:
    return partition.grouping(metric).sums(pool.weights) <= 1


def _have_neighbours(
    pool: Pool, partition: Partition, is_lone: np.ndarray, metric: Metric, radius: float
) -> bool:
    """Tell whether lone strings are common, and would often find a centre within this radius."""
    lone = np.flatnonzero(is_lone)
    fewest = max(_USUAL_LONE_SHARE * pool.weights.sum(), _FEWEST_LONE)
    if pool.mean_length < _SHORTEST_PROBED or len(lone) < fewest:
        return False
    probes = lone[:: len(lone) // _PROBES + 4]
    others = take(partition.centers, np.delete(np.arange(partition.count), probes))
    search = WordSearch(radius, pool.mean_length, metric.complements)
    found = search.match_few(take(partition.centers, probes), others)
    return bool(np.mean(found[:, 0] >= 0) > 1 / 3)


def _is_noise(pool: Pool, trial: Partition, was_lone: np.ndarray, metric: Metric) -> bool:
    """Tell whether the strings that a wider radius took in are reads like their clusters' others.

    They must be little further from the centre than those, and far nearer than other centres.
    """
    # Errors add up between two reads. Strings that only share primers are as far from any centre.
    spreads = _member_distances(pool, trial, metric)[2]
    if np.median(spreads) < _NOISY_SPREAD if spreads else trial.count < _EXAMINED_CLUSTERS:
        return False
    sizes, shares = trial.grouping(metric).sums(pool.weights), Metric(True, metric.complements)
    is_grouped, distances = (
        sizes[trial.groups] >= _FEWEST_MEMBERS / 2,
        trial.distances(pool, shares),
    )
    if not (is_grouped & was_lone).any():
        return False
    taken_in = np.median(distances[is_grouped & was_lone])
    usual = np.average(distances[is_grouped], weights=pool.weights[is_grouped])
    largest = take(trial.centers, np.argsort(-sizes, kind="stable")[: _affordable(pool)])
    gaps = shares.matrix(largest, largest)[0] + np.eye(len(largest.lengths))
    return bool(taken_in <= 2 * usual and _SEPARATION * taken_in <= np.median(gaps.min(axis=1)))
