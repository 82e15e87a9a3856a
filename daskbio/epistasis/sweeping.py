"""Sweeps on plain arrays: lay out the partners and the room that the kernel needs, and run it."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from daskbio.epistasis.kernels.adders import BLOCK_SAMPLES, ROWS_PER_STEP
from daskbio.epistasis.kernels.counting import LIST_COUNTS, Lists
from daskbio.epistasis.kernels.screening import LANES
from daskbio.epistasis.kernels.sweep import (
    GATE,
    INTERACTION,
    SCORE,
    TABLE,
    Prefixes,
    Screen,
    Survivors,
    count_and_screen,
)
from daskbio.epistasis.kernels.tails import least_statistics
from daskbio.epistasis.kernels.tiles import CALL_WORDS, GAP_WORDS, TILE_SNPS, Tiles, fill_tiles
from daskbio.epistasis.statistics import SCORE_VALUES, cell_genotypes, interaction_contrasts, plain

_MOST_PIVOTS = 128
_BATCH_SAMPLES = 2**23
"""Bounds the row lists of one batch of pivots."""
_SURVIVOR_ROOM = 4096
_FITTING_CYCLES = {2: 1, 3: 2, 4: 4, 5: 6}
_ROUNDING_MARGIN = 1e-3


class Found(NamedTuple):
    """Sets that passed a screen."""

    stems: np.ndarray
    """Rows of the stems' bits."""
    pivots: np.ndarray
    """Rows of the pivots' bits."""
    partners: np.ndarray
    flags: np.ndarray
    tables: np.ndarray


class Partners:
    """The SNPs that a sweep tries as the last member of a set."""

    def __init__(self, bits: np.ndarray, n_samples: int) -> None:
        tiles, blocks = -(-len(bits) // TILE_SNPS), -(-n_samples // BLOCK_SAMPLES)
        rows = min(BLOCK_SAMPLES, 64 * bits.shape[2]) + 1
        parts = (bits[start : start + TILE_SNPS] for start in range(0, len(bits), TILE_SNPS))
        has_gaps = any((part[:, 0] & part[:, 1]).any() for part in parts)
        self.tiles = Tiles(
            _aligned((tiles, blocks, rows, CALL_WORDS), np.uint64),
            _aligned((tiles * has_gaps, blocks, rows, GAP_WORDS), np.uint64),
            len(bits),
        )
        fill_tiles(plain(bits).view(np.uint16), self.tiles)

    def __len__(self) -> int:
        return self.tiles.snps


class Sweep:
    """Every set of one prefix and one partner. Its limits may be raised between batches."""

    def __init__(self, partners: Partners, is_case: np.ndarray, prefixes: Prefixes) -> None:
        self._tiles, self._is_case = partners.tiles, plain(is_case, np.uint8)
        self._order = prefixes.stems.shape[1] + 2
        longest = int(np.diff(prefixes.spans).max(initial=1))
        batch = min(longest, _MOST_PIVOTS, max(LANES, _BATCH_SAMPLES // len(is_case)))
        self._prefixes = _in_batches(prefixes, batch)
        stem_cells, blocks = 3 ** (self._order - 2), self._tiles.calls.shape[1]
        self._lists = _room_for_lists(batch + 1, blocks, 6 * stem_cells, len(is_case))
        self._shelves = 1 if blocks == 1 else max(1, LANES // stem_cells)
        self._has_gate = self._order == 2
        contrasts = interaction_contrasts(self._order)
        self._screen = Screen(
            np.array([[np.inf, 0]] * 3 + [[0, 0]], np.float32),
            np.float32(self._is_case.mean()),
            SCORE_VALUES.astype(np.float32),
            plain(np.nonzero(contrasts)[1].reshape(len(contrasts), -1)),
            _lines(self._order),
            _FITTING_CYCLES[self._order],
            _aligned((self._shelves + 1, 6 * stem_cells, LIST_COUNTS), np.float32),
            np.empty((batch + 1, stem_cells, 3), np.float32),
            _aligned((TILE_SNPS // LANES, stem_cells, 3, LANES), np.float32),
            _aligned((9 * stem_cells, 3, LANES), np.float32),
        )

    def keep_interactions(self, log_p: float, trend_log_p: float = -math.inf) -> None:
        """Let through every set whose interaction, or 1-df trend, may reach these p-values."""
        limits = _least_statistics(log_p, 2**self._order)
        trend = _least_statistics(trend_log_p, 1)
        self._screen.limits[INTERACTION] = _line_under(np.minimum(limits, trend))

    def keep_associations(self, log_p: float) -> None:
        """Let through every set that may reach this p-value in an association test."""
        limits = self._screen.limits
        limits[TABLE] = _line_under(_least_statistics(log_p, 3**self._order - 1))
        if self._order == 2:
            limits[SCORE, 0] = limits[TABLE, 0]

    def keep_x2(self, least: float) -> None:
        """Let through every set whose X2 may reach a value, whatever its degrees of freedom."""
        self._screen.limits[TABLE] = _line_under(np.array([least]))
        self._has_gate = False

    def batches(self, scores: np.ndarray | None = None) -> Iterator[Found]:
        """Yield the survivors, a few thousand at a time. The next batch overwrites the tables."""
        room = _SURVIVOR_ROOM + self._shelves * TILE_SNPS
        survivors = Survivors(
            np.empty((room, 4), np.int64),
            np.empty((room, 2, 3**self._order), np.int32),
            np.empty((0, 0, 0), np.float32) if scores is None else scores,
        )
        prefixes, cursor = self._prefixes, np.zeros(3, np.int64)
        while cursor[0] < len(prefixes.spans):
            limits = self._screen.limits
            limits[GATE, 0] = limits[:GATE, 0].min() if self._has_gate and scores is None else 0
            count = count_and_screen(
                self._tiles, prefixes, self._is_case, self._lists, self._screen, survivors, cursor
            )
            runs, pivots, partners, flags = survivors.places[:count].T
            tables = survivors.tables[:count]
            yield Found(prefixes.stems[runs], prefixes.pivots[pivots], partners, flags, tables)


def ordered_prefixes(
    stem_bits: np.ndarray,
    stems: np.ndarray,
    stem_ranks: np.ndarray,
    pivot_bits: np.ndarray,
    pivot_ranks: np.ndarray,
    partner_ranks: np.ndarray,
) -> Prefixes:
    """Give each stem the pivots that rank below it and the partners that rank above."""
    run_starts = np.searchsorted(partner_ranks, stem_ranks.max(axis=1, initial=-1), side="right")
    stops = np.searchsorted(pivot_ranks, stem_ranks.min(axis=1, initial=partner_ranks[-1]))
    stops[run_starts == len(partner_ranks)] = 0
    spans = np.column_stack([np.zeros_like(stops), stops])
    pivot_starts = np.searchsorted(partner_ranks, pivot_ranks, side="right")
    pivots = np.arange(len(pivot_ranks))
    return Prefixes(stem_bits, pivot_bits, stems, spans, pivots, run_starts, pivot_starts)


def all_prefixes(bits: np.ndarray, order: int) -> Prefixes:
    """Describe every set of the rows of `bits`, for partners that are the same rows."""
    rows = np.arange(len(bits))
    stems = np.array(list(itertools.combinations(range(len(bits)), order - 2)), np.int64)
    return ordered_prefixes(bits, stems, stems, bits, rows, rows)


def listed_prefixes(bits: np.ndarray, prefixes: np.ndarray) -> Prefixes:
    """Describe rows of `bits` to try with every partner. Neighbours with one stem share work."""
    stems = prefixes[:, :-1]
    starts = np.flatnonzero(np.r_[True, (stems[1:] != stems[:-1]).any(axis=1)][: len(stems)])
    spans = np.column_stack([starts, np.r_[starts[1:], len(stems)][: len(starts)]])
    run_starts, pivot_starts = np.zeros(len(starts), np.int64), np.zeros(len(stems), np.int64)
    return Prefixes(bits, bits, stems[starts], spans, prefixes[:, -1], run_starts, pivot_starts)


def replacement_scores(
    partners: Partners, is_case: np.ndarray, bits: np.ndarray, prefixes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return X2 and its degrees of freedom for each prefix (rows of `bits`) with each partner."""
    scores = np.empty((2, len(prefixes), len(partners) + -len(partners) % LANES), np.float32)
    for _ in Sweep(partners, is_case, listed_prefixes(bits, prefixes)).batches(scores):
        pass
    return scores[0, :, : len(partners)], scores[1, :, : len(partners)]


def _in_batches(prefixes: Prefixes, batch: int) -> Prefixes:
    """Cut the runs down to `batch` pivots each, and drop the empty ones."""
    starts, stops = prefixes.spans.T
    parts = -(-np.maximum(stops - starts, 0) // batch)
    runs = np.repeat(np.arange(len(parts)), parts)
    firsts = starts[runs] + batch * (np.arange(len(runs)) - (np.cumsum(parts) - parts)[runs])
    spans = np.column_stack([firsts, np.minimum(firsts + batch, stops[runs])])
    cut = prefixes._replace(
        stems=prefixes.stems[runs], spans=spans, run_starts=prefixes.run_starts[runs]
    )
    return Prefixes(*map(plain, cut[:2]), *(plain(part, np.int64) for part in cut[2:]))


def _room_for_lists(slots: int, blocks: int, lists: int, samples: int) -> Lists:
    return Lists(
        np.empty(slots * (samples + (blocks * lists + 1) * ROWS_PER_STEP), np.uint16),
        np.empty((slots, blocks, lists + 1), np.int64),
        np.empty((slots, lists), np.float32),
        np.empty(slots, np.int64),
        np.empty((lists + 3, BLOCK_SAMPLES + 3 * ROWS_PER_STEP), np.uint16),
        np.empty(lists + 3, np.uint64),
    )


def _lines(order: int) -> np.ndarray:
    """Return every three cells that differ in one member alone."""
    cells = np.arange(len(cell_genotypes(order))).reshape((3,) * order)
    lines = [np.moveaxis(cells, axis, -1).reshape(-1, 3) for axis in range(order)]
    return plain(np.concatenate(lines))


def _least_statistics(log_p: float, most_df: int) -> np.ndarray:
    statistics = np.full(most_df, np.inf)
    if log_p > -math.inf:
        least_statistics(float(log_p), statistics)
    return statistics


def _line_under(limits: np.ndarray) -> tuple[float, float]:
    """Return the start and slope of a line below the limits by df, with room for float32."""
    if np.isinf(limits[0]):
        return math.inf, 0.0
    slopes = (limits[1:] - limits[0]) / np.arange(1, len(limits))
    shrink = 1 - _ROUNDING_MARGIN
    return limits[0] * shrink - 10 * _ROUNDING_MARGIN, shrink * min(slopes, default=0.0)


def _aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Return zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
