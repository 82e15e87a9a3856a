"""The best ungapped alignment of one motif to each of many, and its p-value."""

import math

import numpy as np

from daskbio.core.compiler import kernel

BINS = 64


@kernel(fast=True)
def bin_similarities(query: np.ndarray, by_letter: np.ndarray) -> np.ndarray:
    """Return, for each pair of columns, the bin of their nearness; the last bin is identity."""
    bins = np.empty((len(query), by_letter.shape[1]), np.uint8)
    squares = np.empty(by_letter.shape[1], np.float32)
    for column in range(len(query)):
        for j in range(len(squares)):
            squares[j] = 0
        for letter in range(len(by_letter)):
            own, others = np.float32(query[column, letter]), by_letter[letter]
            for j in range(len(squares)):
                squares[j] += (others[j] - own) * (others[j] - own)
        for j in range(len(squares)):
            distance = math.sqrt(squares[j] * np.float32(0.5))
            bins[column, j] = np.int32(np.float32(BINS - 0.5) - distance * np.float32(BINS - 1))
    return bins


@kernel
def best_offsets(bins: np.ndarray, medians: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Return each target's best score and the target column at which the query then starts."""
    width, best = len(bins), np.empty((len(widths), 2), np.int64)
    first = 0
    for target in range(len(widths)):
        best[target, 0] = -BINS * width
        for offset in range(1 - width, widths[target]):
            score = 0
            for column in range(max(-offset, 0), min(widths[target] - offset, width)):
                at = np.uint64(column)
                score += bins[at, np.uint64(first + offset + column)] - medians[at]
            if score > best[target, 0]:
                best[target, 0], best[target, 1] = score, offset
        first += widths[target]
    return best


@kernel(fast=True)
def run_tails(histograms: np.ndarray, medians: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return by level, first and last column the chance that random columns score as high.

    Levels must rise.
    """
    width = len(histograms)
    tails = np.zeros((len(levels), width, width))
    for first in range(width):
        chances, lowest = np.ones(1), 0
        for last in range(first, width):
            summed = np.zeros(len(chances) + BINS - 1)
            for step in range(BINS):
                shifted, chance = summed[step:], histograms[last, step]
                for i in range(len(chances) if chance else 0):
                    shifted[i] += chance * chances[i]
            chances, lowest = summed, lowest - medians[last]
            tail, top = 0.0, len(chances) - 1
            for level in range(len(levels) - 1, -1, -1):
                while top >= 0 and top + lowest >= levels[level]:
                    tail, top = tail + chances[top], top - 1
                tails[level, first, last] = min(tail, 1.0)
    return tails


@kernel
def chances_at_any_offset(
    tails: np.ndarray, levels: np.ndarray, widths: np.ndarray, strands: int
) -> np.ndarray:
    """Return the chance that a random target of each width reaches its level somewhere."""
    width, chances = tails.shape[1], np.zeros(len(widths))
    for target in range(len(widths)):
        for _ in range(strands):
            for offset in range(1 - width, widths[target]):
                last = min(widths[target] - offset, width) - 1
                chances[target] += (1 - chances[target]) * tails[
                    levels[target], max(-offset, 0), last
                ]
    return chances
