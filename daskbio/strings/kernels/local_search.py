"""The median of each group, by a local search that weighs all single edits at every step."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.strings.kernels.alignment import (
    fill_table,
    new_table,
    toggle_pattern,
    trace_path,
    words_for,
)
from daskbio.strings.kernels.edit_gains import Group, score_edits
from daskbio.strings.kernels.edits import apply_edits, choose_edits
from daskbio.strings.kernels.ragged import copy_into, recode, scramble, with_room

SPACING = 5
"""Edits further apart than this rarely interact, so they are tried together."""
ROUNDING = 1e-10
"""Gains below this share of the total weight are rounding errors."""

_DISSIMILAR = 0.2
"""Above this distance per letter, local minima abound and the search works harder."""
_TIGHT_SPACING = 3
_KICKS, _MANY_KICKS = 3, 30
_START_QUANTILES = (0.5, 0.3, 0.7)
_LETTERS_OF_EFFORT = 3e7
"""Kicks times letters: large groups get fewer kicks, and need fewer."""
_WINDOW, _LONGEST_WHOLE = 120, 600


@kernel(internal=True)
def _search(
    center: np.ndarray, group: Group, distances: np.ndarray, kicks: int, slack: float, seed: int
) -> tuple[np.ndarray, float]:
    """Descend to a local minimum; then `kicks` times, make edits that cost little and descend."""
    tolerance = ROUNDING * _sum(group.weights)
    spacing = _TIGHT_SPACING if slack else SPACING
    best, best_cost, best_gains = center, np.inf, np.zeros((1, 1))
    trial_distances = np.empty(len(distances), np.int64)
    copy_into(trial_distances, 0, distances)
    # The first "edit" is none at all, so that one call of score_edits serves every case.
    edits, cost, gains = np.empty(0, np.int64), np.inf, best_gains
    while True:
        trial = apply_edits(center, edits, group.letters)
        trial_cost, trial_gains = score_edits(trial, group, trial_distances)
        if trial_cost < cost - tolerance / 2:
            center, cost, gains = trial, trial_cost, trial_gains
            edits = choose_edits(gains, tolerance, spacing, np.int64(0))
        else:
            edits = edits[: len(edits) // 2]
        if len(edits):
            continue
        if cost <= best_cost + tolerance:
            best, best_cost, best_gains = center, cost, gains
            copy_into(distances, 0, trial_distances)
        salt = np.int64(scramble(seed + kicks) >> np.uint64(2)) + 1
        edits = choose_edits(best_gains, -slack * (kicks % 2) - tolerance, spacing, salt)
        if not len(edits) and slack:
            edits = choose_edits(best_gains, -slack - tolerance, spacing, salt)
        if not kicks or not len(edits):
            return best, best_cost
        center, cost, kicks = best, np.inf, kicks - 1


@kernel(inline=True)
def _sum(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


@kernel(internal=True)
def _cut_windows(
    center: np.ndarray, group: Group, distances: np.ndarray, shift: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return positions at which to cut the centre, and the same places in each member."""
    codes, starts, ends, _, letters = group
    count = (len(center) + shift - 1) // _WINDOW + 2
    cuts, member_cuts = np.empty(count, np.int64), np.empty((count, len(starts)), np.int64)
    for cut in range(count):
        cuts[cut] = min(max(cut * _WINDOW - shift, 0), len(center))
    words = words_for(len(center))
    matches = np.zeros((letters + 1, words), np.uint64)
    toggle_pattern(center, matches)
    column, table, path = new_table(words), new_table(words), np.empty(len(center) + 1, np.int64)
    for member in range(len(starts)):
        text = codes[starts[member] : ends[member]]
        distances[member], table, layout = fill_table(
            matches, len(center), text, distances[member], column, table
        )
        trace_path(matches, text, table, layout, path)
        for cut in range(count):
            member_cuts[cut, member] = starts[member] + (path[cuts[cut]] if cut else 0)
    return cuts, member_cuts


@kernel(internal=True)
def _improve(
    center: np.ndarray, group: Group, distances: np.ndarray, kicks: int, slack: float, seed: int
) -> tuple[np.ndarray, float]:
    """Search from one start. A long one is first solved in windows, twice, with shifted cuts."""
    if len(center) > _LONGEST_WHOLE:
        codes, _, _, weights, letters = group
        local_distances = np.empty(len(distances), np.int64)
        for shift in range(0, _WINDOW, _WINDOW // 2):
            cuts, member_cuts = _cut_windows(center, group, distances, shift)
            joined, length = np.empty(len(center), np.uint32), 0
            for member in range(len(distances)):
                distances[member] = local_distances[member] = 0
            for cut in range(len(cuts) - 1):
                window = Group(codes, member_cuts[cut], member_cuts[cut + 1], weights, letters)
                piece = center[cuts[cut] : cuts[cut + 1]]
                piece, _ = _search(piece, window, local_distances, kicks, slack, seed)
                joined = with_room(joined, length + len(piece))
                copy_into(joined, length, piece)
                length += len(piece)
                for member in range(len(distances)):
                    distances[member] += local_distances[member]
            center = joined[:length]
        kicks = 0
    return _search(center, group, distances, kicks, slack, seed)


@kernel(inline=True)
def _member_at(group: Group, quantile: float) -> np.ndarray:
    """Return the member at a quantile of the weight; members come shortest first."""
    remaining, member = quantile * _sum(group.weights), 0
    while member < len(group.weights) - 1 and remaining > group.weights[member]:
        remaining -= group.weights[member]
        member += 1
    return group.codes[group.starts[member] : group.ends[member]]


@kernel(inline=True)
def _median(
    start: np.ndarray, group: Group, distances: np.ndarray, is_thorough: bool, seed: int
) -> np.ndarray:
    weights, size = group.weights, group.ends[-1] - group.starts[0]
    lightest, weighted_letters, total_weight = np.inf, 0.0, _sum(weights)
    kicks = _KICKS if is_thorough else 0
    for member in range(len(weights)):
        lightest = min(lightest, weights[member])
        weighted_letters += weights[member] * (group.ends[member] - group.starts[member])
        if 2 * weights[member] >= total_weight:
            # By the triangle inequality, nothing beats a string with half of the weight.
            start, kicks = group.codes[group.starts[member] : group.ends[member]], 0
    best, best_cost, slack = start, np.inf, 0.0
    trial_distances = np.empty(len(weights), np.int64)
    for attempt in range(len(_START_QUANTILES) + 1):
        copy_into(trial_distances, 0, distances)
        center, cost = _improve(start, group, trial_distances, kicks, slack, seed + 1000 * attempt)
        if cost < best_cost:
            best, best_cost = center, cost
            copy_into(distances, 0, trial_distances)
        if not kicks or cost <= _DISSIMILAR * weighted_letters:
            break
        kicks = min(_MANY_KICKS, int(_LETTERS_OF_EFFORT / (size + 1)))
        slack = lightest * max(1.0, np.sqrt(total_weight / lightest) / 3)
        start = _member_at(group, _START_QUANTILES[attempt % len(_START_QUANTILES)])
        if not attempt or len(start) > 2 * len(best) + 8:
            start = best
    return best


@kernel
def find_medians(
    letters: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    start_letters: np.ndarray,
    start_offsets: np.ndarray,
    code_of: np.ndarray,
    is_thorough: bool,
    seed: int,
    distances: np.ndarray,
    center_offsets: np.ndarray,
) -> np.ndarray:
    """Return the letters of the medians of the groups of members between `bounds`.

    Each search begins at the group's string among the starts, or if there are none, at a member
    of median length. `code_of` is zeros, one for each code point.
    """
    codes, symbols = np.empty(len(letters), np.uint32), np.empty(len(code_of), np.uint32)
    centers = np.empty(0, np.uint32)
    for index in range(len(bounds) - 1):
        first, end = bounds[index], bounds[index + 1]
        span = slice(offsets[first], offsets[end])
        count = recode(letters[span], codes[span], code_of, symbols)
        group = Group(
            codes, offsets[first:end], offsets[first + 1 : end + 1], weights[first:end], count
        )
        start = _member_at(group, 0.5)
        if len(start_offsets) > 1:
            given = start_letters[start_offsets[index] : start_offsets[index + 1]]
            start = _in_codes(given, symbols[:count])
        center = _median(start, group, distances[first:end], is_thorough, seed)
        at = center_offsets[index]
        centers = with_room(centers, at + len(center))
        for position in range(len(center)):
            centers[at + position] = symbols[center[position]]
        center_offsets[index + 1] = at + len(center)
    return centers[: center_offsets[-1]]


@kernel(inline=True)
def _in_codes(text: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """Recode a string, leaving out letters that no member has."""
    codes, length = np.empty(len(text), np.uint32), 0
    for letter in text:
        for code in range(len(symbols)):
            if symbols[code] == letter:
                codes[length] = code
                length += 1
                break
    return codes[:length]
