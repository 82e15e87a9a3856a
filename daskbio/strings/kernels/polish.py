"""The most likely strand of each group of reads, and the step counts that train the model."""

from typing import NamedTuple

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.strings.kernels.alignment import (
    fill_table,
    new_table,
    toggle_pattern,
    trace_path,
    words_for,
)
from daskbio.strings.kernels.edits import apply_edits, choose_edits, strike_repeats
from daskbio.strings.kernels.pair_hmm import (
    LANES,
    add_logs,
    count_steps,
    edit_ratios,
    fill_backward,
    fill_forward,
    follow_path,
    load_read,
    new_tables,
)

_SPACING = 8
_LEAST_GAIN = 1e-2
_MOST_ROUNDS = 100
_DETOURS, _DEAREST_DETOUR = 3, 10.0
"""How many losing edits are tried for a second edit that more than repays them, and their loss."""
_FORKS, _DEAREST_FORK = 8, 16.0
"""The same for a start that is several letters off the known length: one long gap often explains
that best, though its first letter alone looks poor."""


class Reads(NamedTuple):
    """Read ``r`` is ``codes[offsets[r]:offsets[r + 1]]``, and has one more context than letters."""

    codes: np.ndarray
    offsets: np.ndarray
    contexts: np.ndarray
    weights: np.ndarray
    distances: np.ndarray
    """Guesses of the distances to the centre."""


@kernel
def find_contexts(
    codes: np.ndarray, offsets: np.ndarray, classes: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    """Give each position, ends included, a number from its letter and its neighbours' classes.

    The last of `classes` is that of a place beyond the read, and is the highest.
    """
    beyond, base = len(classes) - 1, classes[-1] + 1
    contexts = np.empty(len(codes) + len(offsets) - 1, np.uint32)
    for row in range(len(offsets) - 1):
        read = codes[offsets[row] : offsets[row + 1]]
        for position in range(len(read) + 1):
            context = np.int64(read[position]) if position < len(read) else beyond
            for neighbour in neighbours:
                at = position + neighbour
                letter = np.int64(read[np.uintp(at)]) if 0 <= at < len(read) else beyond
                context = context * base + classes[np.uintp(letter)]
            contexts[offsets[row] + row + position] = context
    return contexts


@kernel
def weigh(
    center: np.ndarray,
    reads: Reads,
    first: int,
    end: int,
    model: np.ndarray,
    log_shares: np.ndarray,
    counts: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Return the log posterior of a centre given some reads, and the gain of each single edit.

    If `counts` has rows, the expected steps are added to it, and no gains are found.
    """
    codes, offsets, contexts, weights, distances = reads
    letters, length, words = len(log_shares), len(center), words_for(len(center))
    longest = 0
    for row in range(first, end):
        longest = max(longest, offsets[row + 1] - offsets[row])
    tables = new_tables(letters, longest, length)
    flows = np.zeros(tables.steps.shape if len(counts) else (0, 0), np.float32)
    matches = np.zeros((letters + 1, words), np.uint64)
    toggle_pattern(center, matches)
    column, table = new_table(words), new_table(words)
    size = (length + 1) * (2 * letters + 1) // LANES * LANES + LANES
    ratios, sums = np.zeros(size, np.float32), np.zeros(size, np.float32)
    score, surplus_priors = 0.0, -1.0
    for row in range(first, end):
        read = codes[offsets[row] : offsets[row + 1]]
        own_contexts = contexts[offsets[row] + row : offsets[row + 1] + row + 1]
        distances[row], table, layout = fill_table(
            matches, length, read, distances[row], column, table
        )
        trace_path(matches, read, table, layout, tables.band)
        follow_path(tables.band)
        load_read(tables, read, own_contexts, model)
        score += weights[row] * fill_backward(tables, center, len(read))
        surplus_priors += weights[row]
        fill_forward(tables, center)
        if len(counts):
            count_steps(tables, center, own_contexts, flows, counts)
        else:
            edit_ratios(tables, center, ratios)
            add_logs(sums, ratios, weights[row])
    # Each P(centre | read) holds the prior of the centre, which should count only once.
    gains = np.zeros((length + 1, 2 * letters + 1))
    for position in range(length + 1):
        at = position * (2 * letters + 1)
        removed = surplus_priors * log_shares[center[position]] if position < length else 0.0
        score -= removed
        for letter in range(letters):
            added = surplus_priors * log_shares[letter]
            gains[position, letter] = sums[at + letter] + removed - added
            gains[position, letters + letter] = sums[at + letters + letter] - added
        gains[position, -1] = sums[at + 2 * letters] + removed
    strike_repeats(gains, center)
    return score, gains


@kernel(inline=True)
def _charge_length(gains: np.ndarray, excess: int, penalty: float) -> None:
    """Add what insertions and deletions do to the penalty; a negative one takes it out again."""
    letters = gains.shape[1] // 2
    for position in range(len(gains)):
        for letter in range(letters):
            gains[position, letters + letter] += penalty * (abs(excess) - abs(excess + 1))
        gains[position, -1] += penalty * (abs(excess) - abs(excess - 1))


@kernel(inline=True)
def _confidence(gains: np.ndarray, excess: int, penalty: float) -> float:
    """Return the centre's share of the posterior, among strings that differ by sparse edits."""
    letters = gains.shape[1] // 2
    # Summed odds of the strings that are shorter by 2 and 1, as long, and longer by 1 and 2.
    odds = (0.0, 0.0, 1.0, 0.0, 0.0)
    for position in range(len(gains)):
        same, longer, shorter = 1.0, 0.0, _odds(gains[position, -1])
        for letter in range(letters):
            same += _odds(gains[position, letter])
            longer += _odds(gains[position, letters + letter])
        odds = (
            odds[0] * same + odds[1] * shorter,
            odds[1] * same + odds[2] * shorter + odds[0] * longer,
            odds[2] * same + odds[3] * shorter + odds[1] * longer,
            odds[3] * same + odds[4] * shorter + odds[2] * longer,
            odds[4] * same + odds[3] * longer,
        )
    total = 0.0
    for change in range(-2, 3):
        total += odds[change + 2] * np.exp(penalty * (abs(excess) - abs(excess + change)))
    return 1 / total if total < 1e300 else 0.0


@kernel(inline=True)
def _odds(gain: float) -> float:
    return np.exp(gain) if gain > -30 else 0.0


@kernel
def polish(
    center: np.ndarray,
    reads: Reads,
    first: int,
    end: int,
    model: np.ndarray,
    log_shares: np.ndarray,
    known_length: int,
    penalty: float,
) -> tuple[np.ndarray, float]:
    """Return the most likely strand near a centre, and its posterior probability."""
    no_counts = np.zeros((0, 0), np.float32)
    edits = detours = forks = np.empty(0, np.int64)
    start = center
    best, best_score, best_gains = center, -np.inf, np.zeros((0, 0))
    score, is_new_best = -np.inf, False
    for turn in range(_MOST_ROUNDS):
        trial = apply_edits(center, edits, len(log_shares))
        trial_score, gains = weigh(trial, reads, first, end, model, log_shares, no_counts)
        excess = len(trial) - known_length
        trial_score -= penalty * abs(excess)
        if trial_score > score + _LEAST_GAIN / 2:
            center, score = trial, trial_score
            if score > best_score + _LEAST_GAIN / 2:
                best, best_score, best_gains, is_new_best = center, score, gains, True
            # From a detour, only an edit that beats the best strand so far is worth a look.
            _charge_length(gains, excess, penalty)
            behind = max(best_score - score - penalty * max(abs(excess) - 1, 0), 0.0)
            edits = choose_edits(gains, behind + _LEAST_GAIN, np.int64(_SPACING), np.int64(0))
            if not turn and penalty and abs(excess) > 1:
                forks = choose_edits(gains, penalty - _DEAREST_FORK, np.int64(1), np.int64(0))
                forks = forks[:_FORKS]
            _charge_length(gains, excess, -penalty)
            if penalty and excess:
                edits = edits[: abs(excess)]
        else:
            edits = edits[: len(edits) // 2]
        if not len(edits) and len(forks):
            center, score, edits, forks = start, -np.inf, forks[:1], forks[1:]
        elif not len(edits):
            if is_new_best:
                detours = choose_edits(best_gains, -_DEAREST_DETOUR, np.int64(0), np.int64(0))
                detours, is_new_best = detours[:_DETOURS], False
            if not len(detours):
                break
            center, score, edits, detours = best, -np.inf, detours[:1], detours[1:]
    return best, _confidence(best_gains, len(best) - known_length, penalty)
