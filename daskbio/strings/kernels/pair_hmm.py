"""Forward and backward tables of P(centre | read), one vector of 16 cells to a row.

A path pairs a read letter with a centre letter, emits a centre letter that the read is missing,
or skips an extra read letter. Skipping beyond the read's end stops it. A cell has one state for
each kind of previous step. With K letters, the 2K + 1 steps are: pair with each letter, emit each
letter, and skip. Rows are rescaled as they go, so reads may have any length.
"""

from typing import Any, NamedTuple

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import (
    convert,
    lane,
    load,
    maximum,
    reinterpret,
    select,
    splat,
    store,
    total,
    window,
)

MATCH, MISMATCH, MISSING, EXTRA = range(4)
STATES = 4
LANES = 16

_MARGIN = 2 * LANES
"""Columns without steps on either side of a read, into which the band may reach."""
_STATE = LANES + 4
"""A stored row is followed by zeros, so that it can be loaded shifted by a few columns."""
_ROW = STATES * _STATE
_NOTHING, _UNIT = np.float32(0), np.float32(1)
_FLOOR = np.float32(1e-14)
"""Keeps every row above zero, and its cells clear of slow subnormal numbers."""
_DRIFT = 2
"""How far the band lets the alignment stray from its middle before it follows."""


class Tables(NamedTuple):
    """Room for one read against one centre."""

    steps: np.ndarray
    """The probability of each ``[state * steps + step, column]``."""
    read: np.ndarray
    """The read's letter in each column."""
    band: np.ndarray
    """The first column of each row."""
    forward: np.ndarray
    backward: np.ndarray
    scales: np.ndarray
    """What each backward row was divided by."""


@kernel(internal=True)
def new_tables(letters: int, longest_read: int, length: int) -> Tables:
    """Return room for reads up to this long, and a centre of this length."""
    columns = (longest_read + 2 * _MARGIN) | 16
    return Tables(
        np.zeros((STATES * (2 * letters + 1), columns), np.float32),
        np.zeros(columns, np.uint32),
        np.empty(length + 1, np.int64),
        np.zeros((length + 3) * _ROW, np.float32),
        np.zeros((length + 3) * _ROW, np.float32),
        np.empty(length + 1, np.float32),
    )


@kernel(inline=True)
def _at(row: int, state: int) -> int:
    return (row + 1) * _ROW + state * _STATE


@kernel(internal=True)
def load_read(tables: Tables, read: np.ndarray, contexts: np.ndarray, model: np.ndarray) -> None:
    """Lay out ``model[context]`` for each of the read's positions, its end included."""
    steps, columns = tables.steps, tables.read
    for position in range(len(read)):
        columns[np.uintp(_MARGIN + position)] = read[position]
    for step in range(len(steps)):
        for position in range(len(contexts)):
            steps[step, np.uintp(_MARGIN + position)] = model[contexts[position], step]
        store(steps, step * steps.shape[1] + _MARGIN + len(contexts), splat(_NOTHING, LANES))


@kernel(internal=True)
def follow_path(band: np.ndarray) -> None:
    """Turn the columns of an alignment into a band around it that moves 0 to 2 columns a row."""
    last, end = len(band) - 1, band[-1]
    middle = 0
    for row in range(last + 1):
        if row:
            ahead = band[min(row + 2, last)] - min(2, last - row) - (middle + 1)
            middle += 1 + (ahead > _DRIFT) - (ahead < -_DRIFT)
            middle = min(max(middle, end - _DRIFT - 2 * (last - row)), 2 * row, end + _DRIFT)
        band[row] = _MARGIN + middle - (LANES // 2 - 1)


@kernel(inline=True)
def _take_step(steps: np.ndarray, step: int, column: int, cells: tuple) -> Any:
    """Return the weight that leaves the cells of a row by one step, from any state."""
    at, per_state = step * steps.shape[1] + column, steps.size // STATES
    settled = cells[MATCH] * load(steps, at, LANES) + cells[MISMATCH] * load(
        steps, at + per_state, LANES
    )
    settled += cells[MISSING] * load(steps, at + 2 * per_state, LANES)
    return settled + cells[EXTRA] * load(steps, at + 3 * per_state, LANES)


@kernel(inline=True)
def _load_row(table: np.ndarray, row: int, shift: int) -> tuple:
    at = _at(row, 0) + shift
    return (
        load(table, at, LANES),
        load(table, at + _STATE, LANES),
        load(table, at + 2 * _STATE, LANES),
        load(table, at + 3 * _STATE, LANES),
    )


@kernel(inline=True)
def _store_row(table: np.ndarray, row: int, cells: tuple) -> None:
    store(table, _at(row, MATCH), cells[MATCH])
    store(table, _at(row, MISMATCH), cells[MISMATCH])
    store(table, _at(row, MISSING), cells[MISSING])
    store(table, _at(row, EXTRA), cells[EXTRA])


@kernel(inline=True)
def _shifted(cells: Any, by: int) -> Any:
    """Return the cells of the columns `by` further right, from -2 to 2."""
    zeros = splat(_NOTHING, LANES)
    if by == 0:
        return cells
    if by == -1:
        return window(zeros, cells, 15, LANES)
    if by == 1:
        return window(cells, zeros, 1, LANES)
    return window(zeros, cells, 14, LANES) if by < 0 else window(cells, zeros, 2, LANES)


@kernel(inline=True)
def _only(column: int) -> Any:
    return select(load(_LANE_NUMBERS, 0, LANES) == column, splat(_UNIT, LANES), _NOTHING)


_LANE_NUMBERS = np.arange(LANES, dtype=np.int32)


@kernel(internal=True, fast=True)
def fill_forward(tables: Tables, center: np.ndarray) -> None:
    """Fill the forward table. Runs of up to 8 extra letters are summed in three doublings."""
    steps, read, band, forward, _, _ = tables
    letters, zeros = len(steps) // STATES // 2, splat(_NOTHING, LANES)
    match, mismatch, missing = _only(_MARGIN - band[0]), zeros, zeros
    for row in range(len(center) + 1):
        column = band[row]
        scale = _UNIT / total(match + mismatch + missing)
        extra = _take_step(steps, 2 * letters, column, (match, mismatch, missing, zeros))
        extra = window(zeros, extra, 15, LANES)
        run = load(steps, steps.size - steps.shape[1] + column - 1, LANES)
        extra += run * window(zeros, extra, 15, LANES)
        run *= window(zeros, run, 15, LANES)
        extra += run * window(zeros, extra, 14, LANES)
        run *= window(zeros, run, 14, LANES)
        extra += run * window(zeros, extra, 12, LANES)
        cells = (match, mismatch, missing, extra)
        _store_row(forward, row, cells)
        if row < len(center):
            letter, move = np.int64(center[row]), band[row + 1] - column
            paired = _shifted(_take_step(steps, letter, column, cells), move - 1) * scale + _FLOOR
            missing = _shifted(_take_step(steps, letters + letter, column, cells), move) * scale
            is_equal = load(read, band[row + 1] - 1, LANES) == letter
            match, mismatch = select(is_equal, paired, _NOTHING), select(is_equal, _NOTHING, paired)


@kernel(inline=True)
def _leave(steps: np.ndarray, state: int, letter: int, column: int, paired: Any, lone: Any) -> Any:
    """Return the weight onward from a state, through the steps that make a centre letter."""
    count, columns = len(steps) // STATES, steps.shape[1]
    at = (state * count + letter) * columns + column
    return paired * load(steps, at, LANES) + lone * load(steps, at + count // 2 * columns, LANES)


@kernel(internal=True, fast=True)
def fill_backward(tables: Tables, center: np.ndarray, read_length: int) -> float:
    """Fill the backward table, and return log P(centre | read)."""
    steps, read, band, _, backward, scales = tables
    per_state, zeros = steps.size // STATES, splat(_NOTHING, LANES)
    match = mismatch = missing = zeros
    extra = _only(_MARGIN + read_length + 1 - band[len(center)])
    log_scale, product, scale = 0.0, 1.0, _UNIT
    for row in range(len(center), -1, -1):
        column = band[row]
        if row < len(center):
            letter, move = np.int64(center[row]), band[row + 1] - column
            paired = select(load(read, band[row + 1] - 1, LANES) == letter, match, mismatch)
            paired = _shifted(paired, 1 - move) * (_UNIT / scale) + _FLOOR
            lone = _shifted(missing, -move) * (_UNIT / scale)
            match = _leave(steps, MATCH, letter, column, paired, lone)
            mismatch = _leave(steps, MISMATCH, letter, column, paired, lone)
            missing = _leave(steps, MISSING, letter, column, paired, lone)
            extra = _leave(steps, EXTRA, letter, column, paired, lone)
            product *= scale
            if not 1e-200 < product < 1e200:
                log_scale, product = log_scale + np.log(product), 1.0
        scales[row], scale = scale, total(match + extra)
        skip = per_state - steps.shape[1] + column
        run = load(steps, skip + EXTRA * per_state, LANES)
        extra += run * window(extra, zeros, 1, LANES)
        run *= window(run, zeros, 1, LANES)
        extra += run * window(extra, zeros, 2, LANES)
        run *= window(run, zeros, 2, LANES)
        extra += run * window(extra, zeros, 4, LANES)
        skipped = window(extra, zeros, 1, LANES)
        match += skipped * load(steps, skip + MATCH * per_state, LANES)
        mismatch += skipped * load(steps, skip + MISMATCH * per_state, LANES)
        missing += skipped * load(steps, skip + MISSING * per_state, LANES)
        _store_row(backward, row, (match, mismatch, missing, extra))
    return log_scale + np.log(product) + np.log(max(lane(match, _MARGIN - band[0]), 1e-37))


@kernel(inline=True)
def _join(before: tuple, after: tuple) -> float:
    """Sum the paths through a row, each counted in the cell where it enters the row."""
    paths = before[MATCH] * after[MATCH] + before[MISMATCH] * after[MISMATCH]
    return total(paths + before[MISSING] * after[MISSING]) + np.float32(1e-36)


@kernel(internal=True, fast=True)
def edit_ratios(tables: Tables, center: np.ndarray, ratios: np.ndarray) -> None:
    """Give the factor by which each single edit changes P, flat in the layout of `edits`."""
    steps, read, band, forward, backward, scales = tables
    letters = len(steps) // STATES // 2
    for row in range(len(center) + 1):
        column, at = band[row], np.uintp(row * (2 * letters + 1))
        move = band[min(row + 1, len(center))] - column
        cells, here = _load_row(forward, row, 0), _load_row(backward, row, 0)
        below = _load_row(backward, row + 1, -move)
        here_right, below_right = (
            _load_row(backward, row, 1),
            _load_row(backward, row + 1, 1 - move),
        )
        per_here = _UNIT / _join(cells, here)
        per_below = per_here / scales[row]
        for letter in range(letters):
            paired = _take_step(steps, letter, column, cells)
            lone = _take_step(steps, letters + letter, column, cells)
            is_equal = load(read, column, LANES) == letter
            replaced = paired * select(is_equal, below_right[MATCH], below_right[MISMATCH])
            inserted = paired * select(is_equal, here_right[MATCH], here_right[MISMATCH])
            ratios[at + np.uintp(letter)] = total(replaced + lone * below[MISSING]) * per_below
            ratios[at + np.uintp(letters + letter)] = (
                total(inserted + lone * here[MISSING]) * per_here
            )
        ratios[at + np.uintp(2 * letters)] = _join(cells, below) * per_below


@kernel(internal=True, fast=True)
def add_logs(sums: np.ndarray, values: np.ndarray, weight: float) -> None:
    """Add ``weight * log(values)`` to `sums`, whose length is a multiple of 16."""
    for at in range(0, len(sums), LANES):
        bits = reinterpret(maximum(load(values, at, LANES), 1e-30), np.int32)
        # Split off a power of two so that the rest lies between sqrt(1/2) and sqrt(2).
        exponent = (bits - 0x3F3504F3) >> 23
        rest = reinterpret(bits - (exponent << 23), np.float32)
        odd = (rest - 1) / (rest + 1)
        square = odd * odd
        logs = odd * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
        logs += convert(exponent, np.float32) * np.log(2.0)
        store(sums, at, load(sums, at, LANES) + logs * weight)


@kernel(inline=True)
def _add_flow(flows: np.ndarray, step: int, column: int, flow: Any) -> None:
    at = step * flows.shape[1] + column
    store(flows, at, load(flows, at, LANES) + flow)


@kernel(internal=True, fast=True)
def count_steps(
    tables: Tables,
    center: np.ndarray,
    contexts: np.ndarray,
    flows: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add how often the read is expected to take each step to ``counts[context]``.

    `flows` is scratch space in the shape of the table of steps.
    """
    steps, read, band, forward, backward, scales = tables
    count = len(steps) // STATES
    for step in range(len(flows)):
        for column in range(_MARGIN, _MARGIN + len(contexts), LANES):
            store(flows, step * flows.shape[1] + column, splat(_NOTHING, LANES))
    for row in range(len(center) + 1):
        column = band[row]
        per_here = _UNIT / _join(_load_row(forward, row, 0), _load_row(backward, row, 0))
        skipped = load(backward, _at(row, EXTRA) + 1, LANES) * per_here
        paired = lone = splat(_NOTHING, LANES)
        letter = 0
        if row < len(center):
            letter, move = np.int64(center[row]), band[row + 1] - column
            below = _load_row(backward, row + 1, 1 - move)
            paired = select(load(read, column, LANES) == letter, below[MATCH], below[MISMATCH])
            paired *= per_here / scales[row]
            lone = load(backward, _at(row + 1, MISSING) - move, LANES) * (per_here / scales[row])
        for state in range(STATES):
            cells = load(forward, _at(row, state), LANES)
            _add_flow(flows, state * count + letter, column, cells * paired)
            _add_flow(flows, state * count + count // 2 + letter, column, cells * lone)
            _add_flow(flows, state * count + count - 1, column, cells * skipped)
    for position in range(len(contexts)):
        at = np.uintp(_MARGIN + position)
        for step in range(len(flows)):
            counts[contexts[position], step] += flows[step, at] * steps[step, at]
