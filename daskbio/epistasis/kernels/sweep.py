"""Count and screen every set of a prefix and a partner. This is the whole hot loop of a scan."""

from typing import Any, NamedTuple

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import maximum, multiply_add, store, trailing_zeros
from daskbio.epistasis.kernels.counting import Lists, assign_strata, count_block, list_carriers
from daskbio.epistasis.kernels.screening import (
    LANES,
    bound_deviance,
    bound_pair_g,
    fill_cells,
    guess_odds,
    guess_partner_odds,
    guess_pivot_ratios,
    improve_odds,
    least_interaction_df,
    marked,
    pearson,
    reach_by_score,
)
from daskbio.epistasis.kernels.tiles import TILE_SNPS, Tiles

INTERACTS, ASSOCIATES = 1, 2
"""Flags for the screens that a set passed."""
INTERACTION, TABLE, SCORE, GATE = range(4)
"""The rows of the limits. A pair whose G is below the gate is not looked at further."""


class Prefixes(NamedTuple):
    """Sets that lack their last member, as runs of pivots that share a stem."""

    stem_bits: np.ndarray
    pivot_bits: np.ndarray
    stems: np.ndarray
    """By run: rows of `stem_bits`."""
    spans: np.ndarray
    """By run: the start and stop of its `pivots`."""
    pivots: np.ndarray
    """Rows of `pivot_bits`."""
    run_starts: np.ndarray
    """By run: the first partner to try."""
    pivot_starts: np.ndarray
    """The same by pivot. The later of the two holds."""


class Screen(NamedTuple):
    """What a set must reach to survive, and the room in which that is worked out."""

    limits: np.ndarray
    """For each kind of statistic: its least value at 1 df, and the rise per df."""
    case_fraction: np.float32
    trends: np.ndarray
    """The cell values of each association score."""
    cubes: np.ndarray
    lines: np.ndarray
    cycles: int
    """The most cycles of proportional fitting spent on ruling a set out."""
    counts: np.ndarray
    """By shelf and list. Shelf 0 has all samples, and each other one a pivot."""
    pivot_ratios: np.ndarray
    partner_odds: np.ndarray
    cells: np.ndarray


class Survivors(NamedTuple):
    """The output of a sweep."""

    places: np.ndarray
    """By survivor: its run, pivot, partner and flags."""
    tables: np.ndarray
    """By survivor, class and cell, with the members in the order stem, pivot, partner."""
    scores: np.ndarray
    """Unless empty: X2 and its degrees of freedom for every pivot and partner."""


@kernel
def count_and_screen(
    tiles: Tiles,
    prefixes: Prefixes,
    is_case: np.ndarray,
    lists: Lists,
    screen: Screen,
    survivors: Survivors,
    cursor: np.ndarray,
) -> int:
    """Sweep on from `cursor` (run, tile, pivot) until done or full; return the survivor count."""
    calls, gaps, partners = tiles
    offsets, bounds, sizes, genotypes, _, _ = lists
    counts = screen.counts
    shelves, blocks, zero_row = len(counts) - 1, calls.shape[1], calls.shape[2] - 1
    words = prefixes.pivot_bits.shape[2]
    strata, everyone = np.empty(64 * words, np.int16), np.zeros((1, 2, words), np.uint64)
    for word in range(words):
        everyone[0, 0, word] = ~np.uint64(0)
    # The slot and shelf of all samples. A literal 0 would compile each callee a second time.
    whole: Any = np.int64(0)
    found = whole
    for run in range(cursor[0], len(prefixes.spans)):
        start, stop = prefixes.spans[run, 0], prefixes.spans[run, 1]
        assign_strata(
            prefixes.stem_bits, prefixes.stems[run], is_case, counts.shape[1] // 3, strata
        )
        list_carriers(everyone, whole, strata, zero_row, lists, whole)
        genotypes[whole] = 1
        earliest = partners
        for pivot in range(start, stop):
            slot = 1 + pivot - start
            list_carriers(
                prefixes.pivot_bits, prefixes.pivots[pivot], strata, zero_row, lists, slot
            )
            guess_pivot_ratios(sizes, slot, screen.pivot_ratios)
            earliest = min(earliest, max(prefixes.run_starts[run], prefixes.pivot_starts[pivot]))
        for tile in range(max(cursor[1], earliest // TILE_SNPS), len(calls)):
            for block in range(blocks):
                count_block(
                    calls, gaps, tile, block, offsets, bounds, whole, genotypes[0], counts, whole
                )
            guess_partner_odds(counts, sizes, screen.partner_odds)
            tile_end = min(partners, (tile + 1) * TILE_SNPS)
            # Several pivots take turns at each sample block while it is in the cache.
            for first in range(max(cursor[2], start), stop, shelves):
                if found + shelves * TILE_SNPS > len(survivors.places):
                    cursor[0], cursor[1], cursor[2] = run, tile, first
                    return found
                for block in range(blocks):
                    for pivot in range(first, min(first + shelves, stop)):
                        if prefixes.pivot_starts[pivot] >= tile_end:
                            continue
                        slot, shelf = 1 + pivot - start, 1 + pivot - first
                        kinds = genotypes[slot]
                        count_block(
                            calls, gaps, tile, block, offsets, bounds, slot, kinds, counts, shelf
                        )
                        if block == blocks - 1:
                            begin = max(prefixes.run_starts[run], prefixes.pivot_starts[pivot])
                            span = max(begin, tile * TILE_SNPS), tile_end
                            place = run, pivot, slot, shelf, kinds
                            found = _screen_tile(screen, sizes, place, span, survivors, found)
            cursor[2] = 0
        cursor[1] = 0
    cursor[0] = len(prefixes.spans)
    return found


@kernel(internal=True)
def _screen_tile(
    screen: Screen,
    sizes: np.ndarray,
    place: tuple[int, int, int, int, int],
    span: tuple[int, int],
    survivors: Survivors,
    found: int,
) -> int:
    limits, fraction, trends, cubes, lines, cycles, counts, ratios, partner_odds, cells = screen
    places, tables, scores = survivors
    run, pivot, slot, shelf, genotypes = place
    gate, study_odds = limits[GATE, 0], fraction / (np.float32(1) - fraction)
    for first in range(span[0] - span[0] % LANES, span[1], LANES):
        group = first % TILE_SNPS // LANES
        fill_cells(counts, shelf, sizes, slot, genotypes, group, cells)
        if gate > 0 and not marked(~(bound_pair_g(cells, study_odds) < gate)):
            continue
        wanted = (1 << min(LANES, span[1] - first)) - (1 << max(0, span[0] - first))

        x2, df = pearson(cells, fraction)
        if len(scores):
            store(scores, pivot * scores.shape[2] + first, x2)
            store(scores, (scores.shape[1] + pivot) * scores.shape[2] + first, df)
        limit = multiply_add(maximum(df - 1, 0), limits[TABLE, 1], limits[TABLE, 0])
        associates = wanted & marked(x2 >= limit)
        if marked(x2 >= limits[SCORE, 0]):
            associates |= wanted & reach_by_score(cells, fraction, trends, limits[SCORE, 0])

        interacts = 0
        if limits[INTERACTION, 0] < np.inf:
            guess_odds(ratios, slot, partner_odds, group, cells)
            bound = bound_deviance(cells)
            # A bound that overflowed to NaN compares as false, so its set survives.
            interacts = wanted & ~marked(bound < limits[INTERACTION, 0])
            if interacts:
                extra_df = maximum(least_interaction_df(cells, cubes) - 1, 0)
                limit = multiply_add(extra_df, limits[INTERACTION, 1], limits[INTERACTION, 0])
                for cycle in range(cycles + 1):
                    interacts &= ~marked(bound < limit)
                    if not interacts or cycle == cycles:
                        break
                    improve_odds(cells, lines)
                    bound = bound_deviance(cells)

        pending = interacts | associates
        while pending:
            lane = trailing_zeros(pending)
            pending &= pending - 1
            flags = INTERACTS * ((interacts >> lane) & 1) + ASSOCIATES * ((associates >> lane) & 1)
            places[found, 0], places[found, 1] = run, pivot
            places[found, 2], places[found, 3] = first + lane, flags
            for cell in range(len(cells)):
                tables[found, 0, cell] = cells[cell, 1, lane] - cells[cell, 0, lane]
                tables[found, 1, cell] = cells[cell, 0, lane]
            found += 1
    return found
