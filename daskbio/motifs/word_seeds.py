"""Seeds for DNA from counts: over-represented 8-mers and spaced pairs of triplets."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from daskbio.motifs.background import Background
from daskbio.motifs.corpus import Corpus, Windows
from daskbio.motifs.kernels.words import (
    GAPS,
    WORD,
    WORDS,
    add_neighbours,
    count_dyads,
    count_words,
    excess,
)

_WORD_SEEDS, _DYAD_SEEDS = 8, 4
_LOOKED_AT = 600
_LETTERS_FOR_DYADS = 400_000
_SHARED_RUN, _MOST_MISMATCHES = 6, 2
_OTHER_LETTER = 0.06
_COMPLEMENT = str.maketrans("0123", "3210")


class WordSeeds:
    """Proposes seeds from what is left of a corpus, given its background and any controls."""

    def __init__(self, corpus: Corpus, background: Background, control: Corpus | None) -> None:
        self.corpus, self.control = corpus, control
        self._probabilities = self._on_all_strands(background.word_probabilities())
        self._nearby = add_neighbours(self._probabilities)

    def propose(self) -> Iterator[tuple[np.ndarray, Windows]]:
        """Yield starting matrices, each with the windows that match its word closely."""
        for patterns, mismatches in ((self._best_words(), 1), (self._best_dyads(), 0)):
            matches = [np.array([[s == base for base in "0123"] for s in p]) for p in patterns]
            found = self.corpus.matching(matches, [match.sum() - mismatches for match in matches])
            for match, (windows, _) in zip(matches, found, strict=True):
                weights = np.where(match, 1, _OTHER_LETTER)
                yield weights / weights.sum(axis=1, keepdims=True), windows

    def _best_words(self) -> list[str]:
        counts = count_words(self.corpus.text.codes)
        observed, total = self._on_all_strands(counts), counts.sum()
        expected, nearby = self._probabilities * total, self._nearby * total
        if self.control is not None:
            others = count_words(self.control.text.codes)
            scaled = self._on_all_strands(others) * (total / max(others.sum(), 1))
            expected = np.maximum(expected, scaled)
            nearby = np.maximum(nearby, add_neighbours(scaled))
        ranks = excess(observed, expected) + excess(add_neighbours(observed), nearby) / 4
        if self.corpus.strands == 2:
            # A palindrome's count was doubled.
            ranks[_mirrors(WORD) == np.arange(WORDS)] /= 2
        words = (np.base_repr(word, 4).zfill(WORD) for word in _highest(ranks))
        return self._dissimilar(words, _WORD_SEEDS)

    def _best_dyads(self) -> list[str]:
        observed = self._dyad_counts(self.corpus)
        # The same pair at the other gaps shows what composition alone would give.
        totals, pairs = observed.sum(axis=1, keepdims=True), observed.sum(axis=0)
        expected = (pairs - observed + 1) * totals / np.maximum(totals.sum() - totals, 1)
        if self.control is not None:
            others = self._dyad_counts(self.control)
            scale = totals / np.maximum(others.sum(axis=1, keepdims=True), 1)
            expected = np.maximum(expected, others * scale)
        ranks = excess(observed.ravel(), expected.ravel()).reshape(GAPS, -1)
        if self.corpus.strands == 2:
            ranks[:, _mirrors(6) == np.arange(4**6)] /= 2
        return self._dissimilar(map(_dyad_pattern, _highest(ranks.ravel())), _DYAD_SEEDS)

    def _dyad_counts(self, corpus: Corpus) -> np.ndarray:
        counts = count_dyads(corpus.text.codes[:_LETTERS_FOR_DYADS])[:, :-1, :-1]
        pairs = counts.reshape(GAPS, -1).astype(np.float32)
        return pairs + pairs.take(_mirrors(6), axis=1) if corpus.strands == 2 else pairs

    def _on_all_strands(self, values: np.ndarray) -> np.ndarray:
        return values + values[_mirrors(WORD)] if self.corpus.strands == 2 else values

    def _dissimilar(self, patterns: Iterator[str], count: int) -> list[str]:
        chosen: list[str] = []
        taken: list[str] = []
        runs: set[str] = set()
        for pattern in patterns:
            if runs.isdisjoint(_runs(pattern)) and not any(_is_near(pattern, t) for t in taken):
                chosen.append(pattern)
                if len(chosen) == count:
                    break
                taken += [pattern, pattern.translate(_COMPLEMENT)[::-1]][: self.corpus.strands]
                runs.update(*map(_runs, taken[-2:]))
        return chosen


def _highest(ranks: np.ndarray) -> list[int]:
    bar = np.partition(ranks, -_LOOKED_AT)[-_LOOKED_AT]
    best = np.flatnonzero((ranks >= bar) & (ranks > 0))
    return best[np.argsort(-ranks[best], kind="stable")[:_LOOKED_AT]].tolist()


def _dyad_pattern(index: int) -> str:
    gap, pair = divmod(index, 4**6)
    letters = np.base_repr(pair, 4).zfill(6)
    return letters[:3] + "." * gap + letters[3:]


def _runs(pattern: str) -> list[str]:
    """Return the stretches of six letters, which no two seeds may share."""
    last = -1 if "." in pattern else len(pattern) - _SHARED_RUN
    return [pattern[i : i + _SHARED_RUN] for i in range(last + 1)]


def _is_near(pattern: str, other: str) -> bool:
    return len(pattern) == len(other) and sum(map(str.__ne__, pattern, other)) <= _MOST_MISMATCHES


@cache
def _mirrors(length: int) -> np.ndarray:
    """Return the number of each word's reverse complement."""
    return np.flip(np.arange(4**length).reshape((4,) * length)).transpose().ravel()
