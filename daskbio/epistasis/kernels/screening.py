"""Bounds on the statistics of 16 tables at once, in float32.

The deviance of any odds that lack the highest interaction is at least the interaction statistic,
since the fitted odds can only do better. Pearson's X2 is at least every association statistic.
"""

from typing import Any

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import load, maximum, minimum, multiply_add, splat, store
from daskbio.epistasis.kernels.counting import LIST_COUNTS
from daskbio.epistasis.kernels.tiles import TILE_SNPS

LANES = 16
CELL_VALUES = 3 * LANES
"""For each cell, `cells` holds the cases, the samples and the guessed odds of 16 tables."""
_CASES, _SAMPLES, _ODDS = 0, LANES, 2 * LANES
_ZERO, _HALF, _TINY, _PSEUDOCOUNT = (np.float32(value) for value in (0, 0.5, 1e-10, 0.1))


@kernel(inline=True)
def _genotype_counts(counts: np.ndarray, entry: int, group: int, size: float) -> Any:
    """Return how many samples of a list have each genotype, for a group of 16 partners."""
    at = entry * LIST_COUNTS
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
            controls = _genotype_counts(counts, control, group, sizes[0, control])
            cases = _genotype_counts(counts, case, group, sizes[0, case])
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
def _put_row(
    cells: np.ndarray, row: int, controls: Any, cases: Any, ratio: float, odds: np.ndarray, at: int
) -> None:
    for genotype in range(3):
        cell = (3 * row + genotype) * CELL_VALUES
        store(cells, cell + _CASES, cases[genotype])
        store(cells, cell + _SAMPLES, cases[genotype] + controls[genotype])
        store(cells, cell + _ODDS, load(odds, at + genotype * LANES, LANES) * ratio)


@kernel(inline=True)
def fill_cells(
    counts: np.ndarray,
    shelf: int,
    sizes: np.ndarray,
    slot: int,
    genotypes: int,
    group: int,
    pivot_ratios: np.ndarray,
    partner_odds: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Complete the tables of one pivot with a group of partners, and guess their odds."""
    stems, first = pivot_ratios.shape[1], shelf * counts.shape[1]
    for stem in range(stems):
        control, case, at = 3 * stem, 3 * (stems + stem), (group * stems + stem) * 3 * LANES
        other_controls = _genotype_counts(counts, control, group, sizes[0, control])
        other_cases = _genotype_counts(counts, case, group, sizes[0, case])
        for genotype in range(1, genotypes + 1):
            controls = _genotype_counts(counts, first + control, group, sizes[slot, control])
            cases = _genotype_counts(counts, first + case, group, sizes[slot, case])
            other_controls, other_cases = _less(other_controls, controls), _less(other_cases, cases)
            if genotype < 3:
                ratio = pivot_ratios[slot, stem, genotype]
                _put_row(cells, 3 * stem + genotype, controls, cases, ratio, partner_odds, at)
            control, case = control + 1, case + 1
        ratio = pivot_ratios[slot, stem, 0]
        _put_row(cells, 3 * stem, other_controls, other_cases, ratio, partner_odds, at)


@kernel(inline=True)
def _cell(cells: np.ndarray, cell: int) -> Any:
    at = cell * CELL_VALUES
    return (
        load(cells, at + _CASES, LANES),
        load(cells, at + _SAMPLES, LANES),
        load(cells, at + _ODDS, LANES),
    )


@kernel(inline=True)
def bound_deviance(cells: np.ndarray) -> Any:
    """Return an upper bound on the deviance of the guessed odds.

    With d = observed - expected, a count adds at most d^2 / (expected + min(d, 0) / 2).
    Every term is scaled by 1 + odds, which leaves one division per cell.
    """
    bound = splat(_ZERO, LANES)
    for cell in range(len(cells)):
        cases, samples, odds = _cell(cells, cell)
        excess = multiply_add(cases - samples, odds, cases)
        case_scale = multiply_add(minimum(excess, _ZERO), _HALF, samples * odds)
        control_scale = multiply_add(maximum(excess, _ZERO), -_HALF, samples)
        divisor = multiply_add(case_scale * control_scale, odds + 1, _TINY * _TINY)
        bound = multiply_add(excess * excess, (case_scale + control_scale) / divisor, bound)
    return bound


@kernel(inline=True)
def pearson(cells: np.ndarray, fraction: float) -> Any:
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
        is_whole = splat(np.float32(1), LANES)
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
