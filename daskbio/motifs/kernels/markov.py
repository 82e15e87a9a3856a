"""Counting and scoring letters after their two predecessors, by class of segment."""

import numpy as np

from daskbio.core.compiler import kernel


@kernel
def count_triples(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, classes: np.ndarray, counts: np.ndarray
) -> None:
    """Add each segment's letters to ``counts[class, second last, last, letter]``."""
    for segment in range(len(starts)):
        letters, table = codes[starts[segment] - 2 : ends[segment]], counts[classes[segment]]
        for i in range(len(letters) - 2):
            table[letters[i], letters[i + 1], letters[i + 2]] += 1


@kernel
def look_up_triples(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, classes: np.ndarray, tables: np.ndarray
) -> np.ndarray:
    """Return ``tables[class, second last, last, letter]`` at each position of the segments."""
    values = np.zeros(len(codes), np.int16)
    for segment in range(len(starts)):
        letters, table = codes[starts[segment] - 2 : ends[segment]], tables[classes[segment]]
        place = values[starts[segment] : ends[segment]]
        for i in range(len(place)):
            place[i] = table[letters[i], letters[i + 1], letters[i + 2]]
    return values
