"""The background: a Markov chain for each class of local GC content."""

from typing import NamedTuple

import numpy as np

from daskbio.motifs.kernels.hits import SURPRISAL_UNIT
from daskbio.motifs.kernels.layout import count_between
from daskbio.motifs.kernels.markov import count_triples, look_up_triples
from daskbio.motifs.kernels.words import WORD
from daskbio.motifs.text import Text

_LETTERS_FOR_ORDER = (5_000, 30_000)
_LETTERS_PER_CLASS, _MOST_CLASSES = 20_000, 8
_SMOOTHING = 4.0
"""Observations that each context borrows from the next shorter one."""


class Background(NamedTuple):
    """Letter probabilities by class and the two letters before, either of which may be unknown."""

    chains: np.ndarray
    gc_bounds: np.ndarray
    shares: np.ndarray
    frequencies: np.ndarray
    order: int

    def surprisal(self, text: Text) -> np.ndarray:
        """Return each letter's negative log probability, in integer steps."""
        tables = np.zeros((*self.chains.shape[:3], self.chains.shape[3] + 1), np.int16)
        tables[..., :-1] = np.rint(-np.log(self.chains) * SURPRISAL_UNIT)
        starts, ends = text.segments()
        classes = np.zeros(len(starts), np.int64)
        if len(self.gc_bounds):
            classes = np.searchsorted(self.gc_bounds, _gc_content(text, starts, ends))
        return look_up_triples(text.codes, starts, ends, classes, tables)

    def without_context(self) -> "Background":
        """Return the letter frequencies alone, by which a window scores alike wherever it lies."""
        chains = np.broadcast_to(self.frequencies, (1, *self.chains.shape[1:]))
        return Background(chains, np.empty(0), np.ones(1), self.frequencies, 0)

    def word_probabilities(self) -> np.ndarray:
        """Return the probability of each 8-mer of DNA."""
        chains = self.chains.astype(np.float32)
        first = self.shares[:, None].astype(np.float32) * chains[:, 4, 4]
        words = first[:, :, None] * chains[:, 4, :4]
        for _ in range(WORD - 2):
            steps = chains[:, None, :4, :4].reshape(len(chains), 1, 64)
            words = np.repeat(words.reshape(len(chains), -1, 16), 4, axis=2) * steps
        return words.sum(axis=0).ravel()


def fit_background(text: Text, strands: int, order: int | None = None) -> Background:
    """Fit the chains; their order and number grow with the text unless `order` is given."""
    size, letters = text.alphabet.unknown, int(text.known().sum())
    starts, ends = text.segments()
    gc_bounds, classes = np.empty(0), np.zeros(len(starts), np.int64)
    count = min(letters // _LETTERS_PER_CLASS, _MOST_CLASSES) if text.alphabet.is_nucleic else 1
    if count > 1:
        content = _gc_content(text, starts, ends)
        gc_bounds = np.unique(np.nanquantile(content, np.arange(1, count) / count))
        classes = np.searchsorted(gc_bounds, content)
    if order is None:
        order = int(np.searchsorted(_LETTERS_FOR_ORDER, letters)) * text.alphabet.is_nucleic
    counts = np.zeros((len(gc_bounds) + 1, size + 1, size + 1, size + 1), np.int64)
    count_triples(text.codes, starts, ends, classes, counts)
    triples = counts[:, :size, :size, :size]
    pairs, singles = counts.sum(axis=1)[:, :size, :size], counts.sum(axis=(1, 2))[:, :size]
    if strands == 2:
        triples = triples + triples[:, ::-1, ::-1, ::-1].transpose(0, 3, 2, 1)
        pairs = pairs + pairs[:, ::-1, ::-1].transpose(0, 2, 1)
        singles = singles + singles[:, ::-1]
    chains = np.empty((len(counts), size + 1, size + 1, size))
    chains[:] = _smoothed(singles, 1 / size)[:, None, None]
    if order >= 1:
        chains[:, :, :size] = _smoothed(pairs, chains[:, size, :size])[:, None]
    if order >= 2:
        chains[:, :size, :size] = _smoothed(triples, chains[:, :size, :size])
    shares = (singles.sum(axis=1) + 1) / (singles.sum() + len(singles))
    return Background(chains, gc_bounds, shares, _smoothed(singles.sum(axis=0), 1 / size), order)


def _smoothed(counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    weights = counts + _SMOOTHING * prior
    # The floor keeps surprisals within 16 bits.
    return np.maximum(weights / weights.sum(axis=-1, keepdims=True), 1e-5)


def _gc_content(text: Text, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    known = count_between(text.codes, starts, ends, 0, 3)
    return count_between(text.codes, starts, ends, 1, 2) / np.where(known, known, np.nan)
