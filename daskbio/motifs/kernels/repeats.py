"""Finding tandem repeats, and stretches that copy an earlier one."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import bitmask, load, popcount

_COMPARED, _LEAST_EQUAL = 16, 14
_MISMATCH, _GREATEST_DROP = 2, 10
_WHOLE_SEQUENCE = 0.85
"""The score per letter at 95% identity."""
_LEAST_OVERLAP, _LEAST_EXON = 16, 40
SHORT_PIECE = 64
"""Up to this length, a piece has too few words to spare any as anchors."""
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def erase_tandem_repeats(codes: np.ndarray, erased: np.ndarray, unknown: int) -> None:
    """Erase where 14 of 16 letters recur 4, 5 or 6 further on, which covers periods 1 to 6."""
    stride = 64 - _COMPARED
    for base in range(0, len(codes) - 70, stride):
        letters = load(codes, base, 64)
        for period in range(4, 7):
            later = load(codes, base + period, 64)
            broken = bitmask((letters == unknown) | (later == unknown))
            equal = bitmask(letters == later) & ~broken
            # Two mismatches leave a run of five matches, which is rare and cheap to look for.
            pairs = equal & (equal >> np.uint64(1))
            if not pairs & (pairs >> np.uint64(2)) & (equal >> np.uint64(4)):
                continue
            for shift in range(stride):
                compared = np.uint64(2**_COMPARED - 1) << np.uint64(shift)
                if popcount(equal & compared) >= _LEAST_EQUAL and not broken & compared:
                    for position in range(base + shift, base + shift + _COMPARED + period):
                        erased[position] = unknown


@kernel(internal=True)
def _extend(
    codes: np.ndarray,
    erased: np.ndarray,
    here: np.int64,
    step: np.int64,
    there: np.int64,
    flip: int,
    unknown: int,
) -> tuple[int, int, bool]:
    """Return the best ungapped match in one direction: score, length and if a sequence ends it."""
    score = best = length = best_length = 0
    other_step = -step if flip else step
    while erased[here] != unknown and codes[there] != unknown and score > best - _GREATEST_DROP:
        score += 1 if codes[here] == codes[there] ^ flip else -_MISMATCH
        here, there, length = here + step, there + other_step, length + 1
        if score > best:
            best, best_length = score, length
    return best, best_length, best_length == length


@kernel(inline=True)
def _word_size(unknown: int) -> int:
    return 16 if unknown == 4 else 8


@kernel(inline=True)
def _choose_anchors(
    letters: np.ndarray, unknown: int, both_strands: bool, anchors: np.ndarray
) -> np.int64:
    """List one word in eight, chosen by content so that copies choose the same, with its end."""
    bits, size = 2 if unknown == 4 else 5, _word_size(unknown)
    word, mirrored, count = 0, 0, np.uint64(0)
    highest = np.uint64(2**64 - 1) if len(letters) <= SHORT_PIECE else np.uint64(2**61 - 1)
    for i in range(len(letters)):
        word = (word << bits | letters[i]) & ((1 << bits * size) - 1)
        mirrored = mirrored >> 2 | (letters[i] & 3 ^ 3) << 30
        key = min(word, mirrored) if both_strands else word
        # Always written and seldom kept: a branch here could not be predicted.
        anchors[count, 0], anchors[count, 1] = key, i << 1 | (key != word)
        count += np.uint64((np.uint64(key) * _GOLDEN <= highest) & (i >= size - 1))
    return np.int64(count)


@kernel
def erase_copies(
    codes: np.ndarray,
    erased: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    unknown: int,
    both_strands: bool,
    least_score: int,
    longest: int,
    seen: np.ndarray,
) -> None:
    """Erase matches to earlier text that reach `least_score`, or show that two pieces overlap.

    A protein is erased whole if half of it nearly repeats earlier ones, as an isoform does.
    `seen` is an empty hash table of 2**k positions, and `longest` the length of the longest piece.
    """
    size, slots = _word_size(unknown), np.uint64(len(seen) - 1)
    anchors = np.empty((longest + 1, 2), np.int64)
    for piece in range(len(starts)):
        needed = min(least_score, int(_WHOLE_SEQUENCE * (ends[piece] - starts[piece])))
        letters = codes[starts[piece] : ends[piece]]
        shared, shared_until = 0, 0
        for anchor in range(_choose_anchors(letters, unknown, both_strands, anchors)):
            key, is_mirrored = anchors[anchor, 0], anchors[anchor, 1] & 1
            here = starts[piece] + (anchors[anchor, 1] >> 1)
            slot = (np.uint64(key) * _GOLDEN >> np.uint64(32)) & slots
            earlier, mark = seen[slot], (key & 0xFFFFFF) << 33
            seen[slot] = mark | here << 1 | is_mirrored
            if earlier >> 33 << 33 != mark or not earlier:
                continue
            flip = 3 * ((earlier & 1) != is_mirrored)
            there = ((earlier & (2**33 - 1)) >> 1) - (size - 1 if flip else 0)
            before = there + 1 if flip else there - 1
            right, after, ended = _extend(codes, erased, here, np.int64(1), there, flip, unknown)
            left, back, began = _extend(
                codes, erased, here - 1, np.int64(-1), before, flip, unknown
            )
            score, near_identity = left + right, _WHOLE_SEQUENCE * (back + after)
            if score >= needed or (began and ended and score >= max(_LEAST_OVERLAP, near_identity)):
                for position in range(here - back, here + after):
                    erased[position] = unknown
            if score >= max(_LEAST_EXON, near_identity) and here >= shared_until:
                shared += here + after - max(here - back, shared_until)
                shared_until = here + after
        if unknown != 4 and 2 * shared > len(letters):
            for position in range(starts[piece], ends[piece]):
                erased[position] = unknown
