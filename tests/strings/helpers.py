"""Plain references for the tests of strings."""

import itertools

import numpy as np
from rapidfuzz.distance import Levenshtein


def total_distance(center, strings):
    return sum(Levenshtein.distance(center, string) for string in strings)


def random_strings(random, count, shortest, longest, alphabet="ACGT"):
    lengths = random.integers(shortest, longest + 1, count)
    return ["".join(random.choice(list(alphabet), length)) for length in lengths]


def single_edits(center, alphabet):
    """Yield the position, column and outcome of each edit, in the layout of the gains."""
    count = len(alphabet)
    for at, (code, letter) in itertools.product(range(len(center) + 1), enumerate(alphabet)):
        yield at, count + code, center[:at] + letter + center[at:]
        if at < len(center):
            yield at, code, center[:at] + letter + center[at + 1 :]
            if not code:
                yield at, 2 * count, center[:at] + center[at + 1 :]


def codes_of(text, alphabet="ACGT"):
    return np.array([alphabet.index(letter) for letter in text], np.uint32)
