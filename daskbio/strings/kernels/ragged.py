"""Copying, hashing and recoding strings that lie end to end in one array."""

import numpy as np

from daskbio.core.compiler import kernel

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@kernel(inline=True)
def scramble(value: int) -> np.uint64:
    """Return random-looking bits that depend only on the value (SplitMix64)."""
    bits = np.uint64(value) + _HASH_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel(inline=True)
def copy_into(target: np.ndarray, at: int, source: np.ndarray) -> None:
    """Do ``target[at : at + len(source)] = source``, which takes far longer to compile."""
    for index in range(len(source)):
        target[np.uintp(at + index)] = source[index]


@kernel(internal=True)
def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """Return the array, or a longer one with the same start if it has under `size` items."""
    if size <= len(array):
        return array
    longer = np.empty(2 * size, array.dtype)
    copy_into(longer, 0, array)
    return longer


@kernel
def gather(letters: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    """Copy the strings that begin at `starts` to the `offsets` of `out`."""
    for row in range(len(starts)):
        end = starts[row] + offsets[row + 1] - offsets[row]
        copy_into(out, offsets[row], letters[starts[row] : end])


@kernel
def hash_strings(letters: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> None:
    """Give each string 64 bits that depend only on its letters."""
    for row in range(len(hashes)):
        bits = np.uint64(0)
        for letter in letters[offsets[row] : offsets[row + 1]]:
            bits = (bits ^ (bits >> np.uint64(29))) * _HASH_MULTIPLIER + np.uint64(letter + 1)
        hashes[row] = scramble(np.int64(bits))


@kernel(internal=True)
def recode(letters: np.ndarray, codes: np.ndarray, code_of: np.ndarray, symbols: np.ndarray) -> int:
    """Give letters codes as they first appear, list them in `symbols`, and count them.

    `code_of` is scratch space by code point, zero before and after.
    """
    count = 0
    for index in range(len(letters)):
        letter = letters[index]
        if not code_of[letter]:
            symbols[count] = letter
            count += 1
            code_of[letter] = count
        codes[index] = code_of[letter] - 1
    for code in range(count):
        code_of[symbols[code]] = 0
    return count
