"""Scanning with sixteen integer matrices at once, one in each vector lane."""

from typing import Any

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import bitmask, lane, load, splat, trailing_zeros

LANES = 16
SURPRISAL_UNIT = 1024
"""Steps per nat of a letter's improbability under the background."""
_COARSENING = 5
SCORE_UNIT = SURPRISAL_UNIT >> _COARSENING
PADDING = 128
"""Unknown letters at both ends of the codes, so that no window or flank leaves the array."""


@kernel(inline=True)
def _record(scores: Any, least: Any, position: int, hits: np.ndarray, count: np.int64) -> np.int64:
    passed = bitmask(scores >= least)
    while passed:
        if count < len(hits):
            which = np.int64(trailing_zeros(passed))
            hits[count, 0], hits[count, 1], hits[count, 2] = position, which, lane(scores, which)
        count += 1
        passed &= passed - np.uint64(1)
    return count


@kernel
def find_hits(
    words: np.ndarray,
    surprisal: np.ndarray,
    tables: np.ndarray,
    word_size: int,
    width: int,
    thresholds: np.ndarray,
    hits: np.ndarray,
) -> np.int64:
    """List position, lane and score where the score reaches its lane's threshold.

    The score is the sum of ``tables[group, word, lane]`` over a window's words, plus the
    window's surprisal. Returns the number of hits, also when `hits` has no room for them all.
    """
    least, count, window = load(thresholds, 0, LANES), np.int64(0), 0
    groups, stride = len(tables), tables.shape[1] * LANES
    entering = surprisal[width:]
    for i in range(width):
        window += surprisal[i]
    # Four positions share each turn of the short inner loop.
    for quartet in range((len(words) - PADDING) // 4 + 1):
        at = np.uint64(4 * quartet)
        one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
        first = splat(np.int16(window >> _COARSENING), LANES)
        window += entering[at] - surprisal[at]
        second = splat(np.int16(window >> _COARSENING), LANES)
        window += entering[at + one] - surprisal[at + one]
        third = splat(np.int16(window >> _COARSENING), LANES)
        window += entering[at + two] - surprisal[at + two]
        fourth = splat(np.int16(window >> _COARSENING), LANES)
        window += entering[at + three] - surprisal[at + three]
        for group in range(groups):
            first += load(tables, group * stride + words[at] * LANES, LANES)
            second += load(tables, group * stride + words[at + one] * LANES, LANES)
            third += load(tables, group * stride + words[at + two] * LANES, LANES)
            fourth += load(tables, group * stride + words[at + three] * LANES, LANES)
            at += np.uint64(word_size)
        if bitmask((first >= least) | (second >= least) | (third >= least) | (fourth >= least)):
            count = _record(first, least, 4 * quartet, hits, count)
            count = _record(second, least, 4 * quartet + 1, hits, count)
            count = _record(third, least, 4 * quartet + 2, hits, count)
            count = _record(fourth, least, 4 * quartet + 3, hits, count)
    return count


@kernel
def are_known(codes: np.ndarray, starts: np.ndarray, width: int, unknown: int) -> np.ndarray:
    """Tell which windows, of up to 128 letters, hold no unknown letter."""
    known = np.empty(len(starts), np.bool_)
    for i in range(len(starts)):
        first = np.int64(trailing_zeros(bitmask(load(codes, starts[i], 64) == unknown)))
        if first == 64 and width > 64:
            first += np.int64(trailing_zeros(bitmask(load(codes, starts[i] + 64, 64) == unknown)))
        known[i] = first >= width
    return known


@kernel
def count_windows(codes: np.ndarray, owned: int, counts: np.ndarray, unknown: int) -> None:
    """Add to ``counts[w]`` the windows of w known letters that start before `owned`."""
    run = 0
    for position in range(len(codes)):
        if codes[position] != unknown:
            run += 1
        elif run:
            for width in range(1, min(run + 1, len(counts))):
                counts[width] += max(0, min(run - width + 1, owned - (position - run)))
            run = 0
