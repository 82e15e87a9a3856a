"""Bounds on the statistics of 16 tables at once, in float32.

The deviance of any odds that lack the highest interaction is at least the interaction statistic,
since the fitted odds can only do better. The association statistics are at most X2 and the
trend scores, which are worked out directly.
"""

from typing import Any

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import (
    bitmask,
    lane,
    load,
    maximum,
    minimum,
    multiply_add,
    reinterpret,
    splat,
    store,
)
from daskbio.epistasis.kernels.counting import LIST_COUNTS
from daskbio.epistasis.kernels.tiles import TILE_SNPS

LANES = 16
CELL_VALUES = 3 * LANES
"""For each cell, `cells` holds the cases, the samples and the guessed odds of 16 tables."""
_CASES, _SAMPLES, _ODDS = 0, LANES, 2 * LANES
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_TINY, _PSEUDOCOUNT, _ROUNDED_DOWN = np.float32(1e-10), np.float32(0.1), np.float32(1 - 1e-6)


@kernel(inline=True)
def marked(comparison: Any) -> int:
    """Return a bit for each lane in which a comparison holds."""
    return reinterpret(bitmask(comparison), np.int64)


@kernel(inline=True)
def _genotype_counts(
    counts: np.ndarray, entry: int, sizes: np.ndarray, size_at: int, group: int
) -> Any:
    """Return how many samples of a list have each genotype, for a group of 16 partners."""
    at, size = entry * LIST_COUNTS, lane(load(sizes, size_at, 1), 0)
    ones = load(counts, at + 2 * LANES * group, LANES)
    twos = load(counts, at + 2 * LANES * group + LANES, LANES)
    return size - ones - twos - load(counts, at + 2 * TILE_SNPS + LANES * group, LANES), ones, twos


@kernel(inline=True)
def guess_partner_odds(counts: np.ndarray, sizes: np.ndarray, odds: np.ndarray) -> None:
    """Fill ``odds[group, stem cell, genotype]`` from the counts of all samples, on shelf 0."""
    stems = odds.shape[1]
    for group in range(len(odds)):
        for stem in range(stems):
            control, case = 3 * stem, 3 * (stems + stem)
            controls = _genotype_counts(counts, control, sizes, control, group)
            cases = _genotype_counts(counts, case, sizes, case, group)
            for genotype in range(3):
                ratio = (cases[genotype] + _PSEUDOCOUNT) / (controls[genotype] + _PSEUDOCOUNT)
                store(odds, ((group * stems + stem) * 3 + genotype) * LANES, ratio)


@kernel(inline=True)
def guess_pivot_ratios(sizes: np.ndarray, slot: int, ratios: np.ndarray) -> None:
    """Fill ``ratios[slot, stem cell, genotype]`` with the odds relative to the stem cell's."""
    stems = ratios.shape[1]
    for stem in range(stems):
        control, case = 3 * stem, 3 * (stems + stem)
        controls, cases = sizes[0, control] + _PSEUDOCOUNT, sizes[0, case] + _PSEUDOCOUNT
        odds = cases / controls
        for genotype in range(1, 4):
            own_controls = sizes[slot, control + genotype - 1]
            own_cases = sizes[slot, case + genotype - 1]
            controls, cases = controls - own_controls, cases - own_cases
            if genotype < 3:
                own_odds = (own_cases + _PSEUDOCOUNT) / (own_controls + _PSEUDOCOUNT)
                ratios[slot, stem, genotype] = own_odds / odds
        ratios[slot, stem, 0] = max(cases, _PSEUDOCOUNT) / max(controls, _PSEUDOCOUNT) / odds


@kernel(inline=True)
def _less(whole: Any, part: Any) -> Any:
    return whole[0] - part[0], whole[1] - part[1], whole[2] - part[2]


@kernel(inline=True)
def _put_row(cells: np.ndarray, row: int, controls: Any, cases: Any) -> None:
    for genotype in range(3):
        cell = (3 * row + genotype) * CELL_VALUES
        store(cells, cell + _CASES, cases[genotype])
        store(cells, cell + _SAMPLES, cases[genotype] + controls[genotype])


@kernel(inline=True)
def fill_cells(
    counts: np.ndarray,
    shelf: int,
    sizes: np.ndarray,
    slot: int,
    genotypes: int,
    group: int,
    cells: np.ndarray,
) -> None:
    """Complete the tables of one pivot with a group of partners."""
    stems, first = counts.shape[1] // 6, shelf * counts.shape[1]
    own = slot * sizes.shape[1]
    for stem in range(stems):
        control, case = 3 * stem, 3 * (stems + stem)
        other_controls = _genotype_counts(counts, control, sizes, control, group)
        other_cases = _genotype_counts(counts, case, sizes, case, group)
        for genotype in range(1, 4):
            if genotype <= 2 or genotypes == 3:
                controls = _genotype_counts(counts, first + control, sizes, own + control, group)
                cases = _genotype_counts(counts, first + case, sizes, own + case, group)
                other_controls = _less(other_controls, controls)
                other_cases = _less(other_cases, cases)
                if genotype <= 2:
                    _put_row(cells, 3 * stem + genotype, controls, cases)
            control, case = control + 1, case + 1
        _put_row(cells, 3 * stem, other_controls, other_cases)


@kernel(inline=True)
def guess_odds(
    pivot_ratios: np.ndarray, slot: int, partner_odds: np.ndarray, group: int, cells: np.ndarray
) -> None:
    """Guess that the pivot's and the partner's effects multiply within each stem cell."""
    stems = pivot_ratios.shape[1]
    for stem in range(stems):
        for partner in range(3):
            odds = load(partner_odds, ((group * stems + stem) * 3 + partner) * LANES, LANES)
            for pivot in range(3):
                at = (9 * stem + 3 * pivot + partner) * CELL_VALUES + _ODDS
                store(cells, at, odds * pivot_ratios[slot, stem, pivot])


@kernel(inline=True)
def _cell(cells: np.ndarray, cell: int) -> Any:
    at = cell * CELL_VALUES
    return (
        load(cells, at + _CASES, LANES),
        load(cells, at + _SAMPLES, LANES),
        load(cells, at + _ODDS, LANES),
    )


@kernel(inline=True)
def _cell_bound(cases: Any, samples: Any, odds: Any) -> Any:
    """Bound the deviance of one cell.

    With d = observed - expected, a count adds at most d^2 / (expected + min(d, 0) / 2).
    Every term is scaled by 1 + odds, which leaves one division.
    """
    excess = multiply_add(cases - samples, odds, cases)
    case_scale = multiply_add(minimum(excess, _ZERO), _HALF, samples * odds)
    control_scale = multiply_add(maximum(excess, _ZERO), -_HALF, samples)
    divisor = multiply_add(case_scale * control_scale, odds + _ONE, _TINY * _TINY)
    return excess * excess * ((case_scale + control_scale) / divisor)


@kernel(inline=True)
def bound_deviance(cells: np.ndarray) -> Any:
    """Return an upper bound on the deviance of the guessed odds."""
    bound = splat(_ZERO, LANES)
    for cell in range(len(cells)):
        cases, samples, odds = _cell(cells, cell)
        bound += _cell_bound(cases, samples, odds)
    return bound


@kernel(inline=True)
def bound_pair_g(cells: np.ndarray, odds: np.float32) -> Any:
    """Return an upper bound on a pair's G, and so on every statistic that a verdict uses."""
    bound = splat(_ZERO, LANES)
    for cell in range(9):
        cases, samples, _ = _cell(cells, cell)
        bound += _cell_bound(cases, samples, odds)
    return bound


@kernel(inline=True)
def reach_by_score(
    cells: np.ndarray, fraction: np.float32, scores: np.ndarray, limit: float
) -> int:
    """Mark the lanes in which the trend along any row of cell values may reach a limit."""
    size = excesses = splat(_ZERO, LANES)
    for cell in range(len(cells)):
        cases, samples, _ = _cell(cells, cell)
        size, excesses = size + samples, excesses + multiply_add(samples, -fraction, cases)
    inverse = 1 / maximum(size, 1)
    shift = excesses * inverse
    least, reached = limit * (fraction + shift) * (1 - fraction - shift), 0
    for score in range(len(scores)):
        trend = total = squares = splat(_ZERO, LANES)
        for cell in range(len(cells)):
            cases, samples, _ = _cell(cells, cell)
            value = scores[score, cell]
            trend = multiply_add(multiply_add(samples, -fraction, cases), value, trend)
            total = multiply_add(samples, value, total)
            squares = multiply_add(samples, value * value, squares)
        trend -= shift * total
        spread = maximum(squares * _ROUNDED_DOWN - total * total * inverse, _TINY)
        reached |= marked(trend * trend >= least * spread)
    return reached


@kernel(inline=True)
def pearson(cells: np.ndarray, fraction: np.float32) -> Any:
    """Return X2 and its degrees of freedom. The study's case `fraction` keeps the sums small."""
    squares = excesses = size = occupied = splat(_ZERO, LANES)
    for cell in range(len(cells)):
        cases, samples, _ = _cell(cells, cell)
        excess = multiply_add(samples, -fraction, cases)
        squares = multiply_add(excess, excess / maximum(samples, 1), squares)
        excesses, size, occupied = excesses + excess, size + samples, occupied + minimum(samples, 1)
    shift = excesses / maximum(size, 1)
    variance = (fraction + shift) * (1 - fraction - shift)
    return (squares - excesses * shift) / maximum(variance, _TINY), occupied - 1


@kernel(inline=True)
def least_interaction_df(cells: np.ndarray, cubes: np.ndarray) -> Any:
    """Count the basic contrasts that touch no empty cell. There may be other contrasts."""
    count = splat(_ZERO, LANES)
    for cube in range(len(cubes)):
        is_whole = splat(_ONE, LANES)
        for corner in range(cubes.shape[1]):
            is_whole = minimum(is_whole, _cell(cells, cubes[cube, corner])[1])
        count += is_whole
    return count


@kernel(inline=True)
def improve_odds(cells: np.ndarray, lines: np.ndarray) -> None:
    """Run one cycle of proportional fitting. A line is three cells that differ in one SNP."""
    for line in range(len(lines)):
        observed = fitted = size = splat(_ZERO, LANES)
        for step in range(3):
            cases, samples, odds = _cell(cells, lines[line, step])
            observed, size = observed + cases, size + samples
            fitted += samples * odds / (odds + 1)
        gain = (observed + _PSEUDOCOUNT) * (size - fitted + _PSEUDOCOUNT)
        gain /= (size - observed + _PSEUDOCOUNT) * (fitted + _PSEUDOCOUNT)
        for step in range(3):
            at = lines[line, step] * CELL_VALUES + _ODDS
            store(cells, at, load(cells, at, LANES) * gain)
