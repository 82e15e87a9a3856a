"""Ranking substrings as seeds, and dense EM on many seeds at once, one in each vector lane."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import bitmask, load, maximum, minimum, select, splat, store

LANES = 32
_LOWEST = -30_000


@kernel
def best_matches(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, profile: np.ndarray, width: int
) -> np.ndarray:
    """Return each piece's best match to the query substring that ends at each position.

    ``profile[letter, width + j]`` scores a letter against query position j. Its first `width`
    columns and its last row are zero, and the query's length is a multiple of the lanes.
    """
    rows, stride = profile.shape
    size, longest = stride - width, 0
    for piece in range(len(starts)):
        longest = max(longest, ends[piece] - starts[piece])
    best = np.empty((len(starts), size), np.int16)
    diagonals = np.empty(size + longest + LANES, np.int16)
    for piece in range(len(starts)):
        letters, row = codes[starts[piece] : ends[piece]], best[piece]
        for j in range(size):
            row[j] = _LOWEST
        for j in range(size + len(letters)):
            diagonals[j] = 0
        for i in range(len(letters)):
            entering = letters[i] * stride + width
            leaving = (np.int64(letters[i - width]) if i >= width else rows - 1) * stride
            for j in range(0, size, LANES):
                at = len(letters) - i + j
                change = load(profile, entering + j, LANES) - load(profile, leaving + j, LANES)
                scores = load(diagonals, at, LANES) + change
                store(diagonals, at, scores)
                if i >= width - 1:
                    store(row, j, maximum(load(row, j, LANES), scores))
    return best


@kernel
def sum_gains(
    best: np.ndarray, offsets: np.ndarray, owners: np.ndarray, gains: np.ndarray
) -> np.ndarray:
    """Sum ``gains[best + offset]`` for each substring over all pieces but its own."""
    sums = np.zeros(best.shape[1], np.float32)
    for piece in range(len(best)):
        for j in range(len(sums)):
            if owners[j] != piece:
                sums[j] += gains[
                    np.uint64(min(max(best[piece, j] + offsets[piece], 0), len(gains) - 1))
                ]
    return sums


@kernel
def dense_step(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    priors: np.ndarray,
    empty: float,
    ratios: np.ndarray,
    counts: np.ndarray,
    likelihoods: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Take one expectation step of the one-site model for every lane.

    `ratios` and `counts` are by strand, column, letter and lane. `priors` holds the factor of
    each position's window, zero if it is broken, and `empty` the chance of no site in a piece.
    `likelihoods` gets each piece's ratio, and `odds` is room for those of a piece's windows.
    """
    strands, width, letters, _ = ratios.shape
    for piece in range(len(starts)):
        total, first = splat(np.float32(empty), LANES), starts[piece]
        windows = ends[piece] - first - width + 1
        for strand in range(strands):
            for i in range(windows):
                ratio, window = splat(priors[first + i], LANES), codes[first + i :]
                if priors[first + i] > 0:
                    for column in range(width):
                        cell = (strand * width + column) * letters + window[column]
                        ratio *= load(ratios, cell * LANES, LANES)
                ratio = minimum(ratio, np.float32(1e30))
                store(odds, (strand * windows + i) * LANES, ratio)
                total += ratio
        store(likelihoods, piece * LANES, total)
        least, scale = total * np.float32(2e-3), np.float32(1) / total
        for strand in range(strands):
            for i in range(windows):
                ratio = load(odds, (strand * windows + i) * LANES, LANES)
                if bitmask(ratio > least):
                    weight, window = select(ratio > least, ratio, 0) * scale, codes[first + i :]
                    for column in range(width):
                        at = ((strand * width + column) * letters + window[column]) * LANES
                        store(counts, at, load(counts, at, LANES) + weight)
