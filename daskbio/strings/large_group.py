"""A group too large for one task: solved on a sample, then improved on all of it."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.tasks import collect_tasks, map_tasks, run_task
from daskbio.sequences.ragged import Ragged
from daskbio.strings.distances import to_centers
from daskbio.strings.grouping import Grouping
from daskbio.strings.kernels.edit_gains import Group, score_edits
from daskbio.strings.kernels.edits import apply_edits, choose_edits
from daskbio.strings.kernels.local_search import ROUNDING, SPACING
from daskbio.strings.members import NO_STRINGS, Members, code_points
from daskbio.strings.pool import Pool, take_part
from daskbio.strings.solvers import Centers, Solver
from daskbio.strings.strands import flip

LARGEST_BATCHED = 2**21
"""Letters of a group."""


def solve_large_group(
    pool: Pool, grouping: Grouping, rows: np.ndarray, solver: Solver, step: Hashable
) -> tuple[Centers, bool]:
    """Return the centre of these rows, and whether all of them had a say in it."""
    sample, is_whole = pool.sample(
        rows, LARGEST_BATCHED, grouping.is_reversed, grouping.complements
    )
    found = run_task(_solve, sample, solver)

    def items() -> Any:
        for *part, chosen in pool.parts(rows):
            yield *part, grouping.is_reversed[chosen], pool.weights[chosen], grouping.complements

    center = found.strings
    is_improved = not is_whole and type(solver) is Solver and solver.method == "auto"
    if is_improved:
        center = _descend(center, np.unique(sample.strings.letters), items, pool, step)
    distances = collect_tasks(_measure, items(), center, step=(step, "distances"))
    return Centers(center, np.concatenate(distances), found.confidence), is_whole or is_improved


def _descend(
    start: Ragged, symbols: np.ndarray, items: Callable[[], Any], pool: Pool, step: Hashable
) -> Ragged:
    """Make improving edits until there is none. Gains add up over blocks, exactly."""
    checkpoint = Checkpoint(step, "descent")
    center = np.searchsorted(symbols, start.letters).astype(np.uint32)
    state = checkpoint.load() or (center, np.inf, np.empty(0, np.int64), False)
    center, cost, edits, is_done = state
    while not is_done:
        trial = apply_edits(center, edits, len(symbols))
        trial_cost, gains = 0.0, 0.0
        for part in map_tasks(_score, items(), trial, symbols, label="Scoring edits"):
            trial_cost, gains = trial_cost + part[0], gains + part[1]
        if trial_cost < cost:
            center, cost = trial, trial_cost
            edits = choose_edits(np.asarray(gains), ROUNDING * pool.weights.sum(), SPACING, 0)
        else:
            edits = edits[: len(edits) // 2]
        is_done = not len(edits)
        checkpoint.save((center, cost, edits, is_done), final=is_done)
    return Ragged(symbols[center], np.array([0, len(center)]))


def _solve(members: Members, solver: Solver) -> Centers:
    return solver.solve(members, NO_STRINGS)


def _score(*arguments: Any) -> tuple[float, np.ndarray]:
    *part, is_reversed, weights, complements, center, symbols = arguments
    strings, count = flip(take_part(*part), is_reversed, complements), len(symbols)
    # Letters that the sample lacks share one further code, whose edits are then left out.
    code_of = np.full(max(code_points(strings), symbols.max() + 1), count, np.uint32)
    code_of[symbols] = np.arange(count)
    starts, ends = strings.offsets[:-1], strings.offsets[1:]
    group = Group(code_of[strings.letters], starts, ends, np.array(weights), count + 1)
    cost, gains = score_edits(np.array(center), group, np.zeros(len(weights), np.int64))
    return cost, np.ascontiguousarray(np.delete(gains, [count, 2 * count + 1], axis=1))


def _measure(*arguments: Any) -> np.ndarray:
    *part, is_reversed, weights, complements, center = arguments
    strings = flip(take_part(*part), is_reversed, complements)
    return to_centers(strings, center, np.zeros(len(weights), int)).astype(np.int32)
