"""The centres of all groups of a pool, as a graph of batched tasks."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from daskbio.core.errors import LimitError
from daskbio.core.progress import duration
from daskbio.core.tasks import collect_tasks
from daskbio.sequences.ragged import Ragged
from daskbio.strings.batches import batch_strings, plan_batches
from daskbio.strings.distances import to_centers
from daskbio.strings.grouping import Grouping
from daskbio.strings.large_group import LARGEST_BATCHED, solve_large_group
from daskbio.strings.members import NO_STRINGS, distinct, join, take
from daskbio.strings.pool import Pool, take_part
from daskbio.strings.solvers import Centers, Solver
from daskbio.strings.strands import flip

_TASK_SECONDS = 0.2
_MOST_GROUP_SECONDS = 1800


def find_centers(
    pool: Pool, grouping: Grouping, solver: Solver, step: Hashable, starts: Ragged = NO_STRINGS
) -> tuple[Centers, int]:
    """Return the centres of groups that all have members, and how many came from a sample."""
    counts, letters = grouping.sums(), grouping.sums(np.diff(pool.offsets))
    lengths = letters / counts
    seconds = solver.seconds(np.minimum(counts, LARGEST_BATCHED / (lengths + 1)), lengths)
    if seconds.max() > _MOST_GROUP_SECONDS:
        raise LimitError(
            f"The {solver.method} method would take about {duration(seconds.max())} for one group, "
            f"and the limit is {duration(_MOST_GROUP_SECONDS)}. Use the default method"
            + (", or fewer --lengths or --steps." if solver.method == "soft" else ".")
        )
    is_large = letters + counts > LARGEST_BATCHED
    distances = np.zeros(len(pool), np.int32)
    parts, sampled = [], 0
    if not is_large.all():
        batches = plan_batches(grouping.only(~is_large), seconds[~is_large], _TASK_SECONDS)
        items = (
            _item(strings, rows, pool, grouping, starts)
            for strings, rows in zip(batch_strings(pool, batches), batches, strict=True)
        )
        parts = collect_tasks(
            _solve_batch,
            items,
            grouping.complements,
            solver,
            step=step,
            label="Finding centres",
            weights=[len(rows) for rows in batches],
            task_bytes=_task_bytes(letters[~is_large].max(), lengths.max()),
        )
        for rows, part in zip(batches, parts, strict=True):
            distances[rows] = part.distances
    for group in np.flatnonzero(is_large).tolist():
        rows = np.flatnonzero(grouping.groups == group)
        part, is_exact = solve_large_group(pool, grouping, rows, solver, (step, group))
        distances[rows], sampled = part.distances, sampled + (not is_exact)
        parts.append(part)
    places = np.argsort(np.argsort(is_large, kind="stable"))
    confidence = np.concatenate([part.confidence for part in parts])
    strings = take(join([part.strings for part in parts]), places)
    return Centers(
        strings, distances, confidence[places] if len(confidence) else confidence
    ), sampled


def orient(pool: Pool, grouping: Grouping) -> Grouping:
    """Mark the strings that are nearer to a typical member of their group when reversed."""
    complements, is_reversed = pool.complements(), np.zeros(len(pool), bool)
    letters = grouping.sums(np.diff(pool.offsets))
    is_large = letters > LARGEST_BATCHED
    if not is_large.all():
        small = grouping.only(~is_large)
        batches = plan_batches(small, letters[~is_large], 2**20)
        items = (
            (*strings, small.groups[rows] - small.groups[rows[0]])
            for strings, rows in zip(batch_strings(pool, batches), batches, strict=True)
        )
        marks = collect_tasks(_orient_batch, items, complements, step="orient")
        is_reversed[np.concatenate(batches)] = np.concatenate(marks)
    for group in np.flatnonzero(is_large).tolist():
        rows = np.flatnonzero(grouping.groups == group)
        sample, _ = pool.sample(rows, LARGEST_BATCHED)
        pivot, parts = take(sample.strings, sample.typical()), (p[:3] for p in pool.parts(rows))
        marks = collect_tasks(_orient_part, parts, pivot, complements, step=("orient", group))
        is_reversed[rows] = np.concatenate(marks)
    return grouping._replace(is_reversed=is_reversed, complements=complements)


def _task_bytes(letters: float, length: float) -> int:
    return int(40 * max(letters, 2**20) + 0.2 * length**2)


def _item(strings: Any, rows: np.ndarray, pool: Pool, grouping: Grouping, starts: Ragged) -> tuple:
    names, groups = np.unique(grouping.groups[rows], return_inverse=True)
    own_starts = take(starts, names) if len(starts.offsets) > 1 else starts
    return *strings, groups, pool.weights[rows], grouping.is_reversed[rows], own_starts


def _solve_batch(
    letters: np.ndarray,
    offsets: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    is_reversed: np.ndarray,
    starts: Ragged,
    complements: np.ndarray,
    solver: Solver,
) -> Centers:
    strings = flip(Ragged(letters, offsets), is_reversed, complements)
    members, member_of = distinct(strings, weights, groups)
    centers = solver.solve(members, starts)
    return centers._replace(distances=centers.distances.astype(np.int32)[member_of])


def _orient_batch(
    letters: np.ndarray, offsets: np.ndarray, groups: np.ndarray, complements: np.ndarray
) -> np.ndarray:
    strings = Ragged(letters, offsets)
    members, _ = distinct(strings, np.ones(len(groups)), groups)
    return _is_mirrored(strings, take(members.strings, members.typical()), groups, complements)


def _orient_part(
    letters: np.ndarray,
    offsets: np.ndarray,
    within: np.ndarray,
    pivot: Ragged,
    complements: np.ndarray,
) -> np.ndarray:
    strings = take_part(letters, offsets, within)
    return _is_mirrored(strings, pivot, np.zeros(len(within), int), complements)


def _is_mirrored(
    strings: Ragged, pivots: Ragged, groups: np.ndarray, complements: np.ndarray
) -> np.ndarray:
    mirrored = flip(strings, np.ones(len(groups), bool), complements)
    return to_centers(mirrored, pivots, groups) < to_centers(strings, pivots, groups)
