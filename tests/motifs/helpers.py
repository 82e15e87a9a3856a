"""Shared by the motif tests."""

import numpy as np
import pandas as pd

from daskbio import motifs, sequences
from daskbio.motifs.likeness import containment
from daskbio.motifs.results import matrices_of
from daskbio.motifs.text import encode
from daskbio.sequences import DNA
from daskbio.sequences.ragged import Ragged


def reverse_complement(word):
    return word.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def text_of(strings, alphabet=DNA):
    letters, offsets = Ragged.from_strings(strings)
    return encode(letters, offsets[:-1], offsets[1:], alphabet)


def strings_of(text):
    return [text.alphabet.decode(text.codes[a:b]) for a, b in zip(*text[1:3], strict=True)]


def simulated(*arguments, **options):
    return sequences.to_strings(motifs.simulate(*arguments, **options))


def discover(data, **options):
    data = sequences.from_strings(data) if isinstance(data, list) else data
    return motifs.discover(data, **{"threads": 1, **options})


def likeness(result, word, row=0):
    """Correlation of a consensus, in which N is free, with one motif of a DNA result."""
    matrix = np.array([[0.25 if s == "N" else s == base for base in "ACGT"] for s in word], float)
    return containment(matrix, matrices_of(result)[row], 2)


def mutated(word, rate, random):
    letters = np.array(list(word))
    changed = random.random(len(letters)) < rate
    letters[changed] = random.choice(list("ACGT"), changed.sum())
    return "".join(letters)


def assert_same_tables(first, second):
    first, second = motifs.tables(first), motifs.tables(second)
    assert first.keys() == second.keys()
    for name in first:
        pd.testing.assert_frame_equal(first[name], second[name], check_exact=True)
