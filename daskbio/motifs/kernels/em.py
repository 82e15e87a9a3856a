"""The expectation step on a sparse list of windows, and the counts that follow from it."""

import math

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.motifs.kernels.hits import SURPRISAL_UNIT

_NEGLIGIBLE = 1e-4


@kernel(fast=True)
def score_windows(
    codes: np.ndarray,
    surprisal: np.ndarray,
    starts: np.ndarray,
    strands: np.ndarray,
    log_matrices: np.ndarray,
) -> np.ndarray:
    """Return each window's log ratio of motif to background, with one matrix for each strand."""
    scores, width = np.empty(len(starts)), np.uint64(log_matrices.shape[1])
    for i in range(len(starts)):
        start, strand, score, background = np.uint64(starts[i]), strands[i], 0.0, 0
        for column in range(width):
            score += log_matrices[strand, column, codes[start + column]]
            background += surprisal[start + column]
        scores[i] = score + background / SURPRISAL_UNIT
    return scores


@kernel
def share_within_pieces(
    scores: np.ndarray, pieces: np.ndarray, room: np.ndarray, occupancy: float, weights: np.ndarray
) -> float:
    """Set each window's chance of being the one site of its piece, which has `room` windows.

    Returns the entropy of these chances, less the log of the room for each expected site.
    """
    freedom, first = 0.0, 0
    while first < len(scores):
        prior, end, total = occupancy / room[pieces[first]], first, 1 - occupancy
        while end < len(scores) and pieces[end] == pieces[first]:
            weights[end] = prior * math.exp(max(scores[end], -500.0))
            total += weights[end]
            end += 1
        offset, empty = math.log(occupancy / total), 1.0
        for i in range(first, end):
            weight = weights[i] / total
            weights[i] = weight if weight > _NEGLIGIBLE else 0.0
            freedom -= weights[i] * (scores[i] + offset)
            empty -= weights[i]
        if empty > 1e-9:
            freedom -= empty * math.log(empty)
        first = end
    return freedom


@kernel(inline=True)
def _log_sum(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


@kernel
def share_without_overlap(
    scores: np.ndarray, starts: np.ndarray, width: int, density: float, weights: np.ndarray
) -> float:
    """Set each window's chance of being a site, over all choices of sites that do not overlap.

    Starts must be in order. Returns the entropy of the choice.
    """
    count, log_density = len(scores), math.log(density)
    forward, backward = np.zeros(count + 1), np.zeros(count + 1)
    clear = 0
    for i in range(count):
        while starts[clear] + width <= starts[i]:
            clear += 1
        weights[i] = forward[clear]
        forward[i + 1] = _log_sum(forward[i], forward[clear] + scores[i] + log_density)
    clear, entropy = count, forward[count]
    for i in range(count - 1, -1, -1):
        while starts[clear - 1] >= starts[i] + width:
            clear -= 1
        onwards = scores[i] + log_density + backward[clear]
        backward[i] = _log_sum(backward[i + 1], onwards)
        weight = math.exp(weights[i] + onwards - forward[count])
        entropy -= weight * (scores[i] + log_density)
        weights[i] = weight if weight > _NEGLIGIBLE else 0.0
    return entropy


@kernel
def count_columns(
    codes: np.ndarray,
    starts: np.ndarray,
    strands: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add weighted letters to ``counts[strand, column, letter]``, as read on the given strand."""
    width = np.uint64(counts.shape[1])
    for i in range(len(starts)):
        if weights[i] > 0:
            start, strand, weight = np.uint64(starts[i]), strands[i], weights[i]
            for column in range(width):
                counts[strand, column, codes[start + column]] += weight


@kernel
def count_with_flanks(
    codes: np.ndarray,
    surprisal: np.ndarray,
    starts: np.ndarray,
    strands: np.ndarray,
    weights: np.ndarray,
    flank: int,
    counts: np.ndarray,
    surprisals: np.ndarray,
) -> None:
    """Do as `count_columns` with flanks, which end at an unknown letter, and sum the surprisal."""
    columns, unknown = counts.shape[1], counts.shape[2] - 1
    for i in range(len(starts)):
        if weights[i] > 0:
            origin, strand, weight = starts[i] - flank, strands[i], weights[i]
            first, end = flank, columns - flank
            while first > 0 and codes[origin + first - 1] != unknown:
                first -= 1
            while end < columns and codes[origin + end] != unknown:
                end += 1
            for column in range(np.uint64(first), np.uint64(end)):
                position = np.uint64(origin) + column
                counts[strand, column, codes[position]] += weight
                surprisals[strand, column] += weight * surprisal[position]


@kernel
def pick_sites(groups: np.ndarray, reach: int, weights: np.ndarray, least: float) -> np.ndarray:
    """Mark windows that outweigh their rivals, where all of them together exceed `least`.

    Rivals are the windows whose value in the ordered `groups` is less than `reach` away.
    """
    picked, i = np.zeros(len(weights), np.bool_), 0
    while i < len(weights):
        first, end, total = i, i + 1, weights[i]
        while end < len(weights) and groups[end] - groups[i] < reach and weights[end] <= weights[i]:
            total += weights[end]
            end += 1
        if end == len(weights) or groups[end] - groups[i] >= reach:
            while first and groups[i] - groups[first - 1] < reach and not picked[first - 1]:
                first -= 1
                total += weights[first]
            picked[i] = total > least
        i = end
    return picked
