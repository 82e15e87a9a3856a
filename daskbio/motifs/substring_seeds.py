"""Seeds for small sets and proteins: substrings that recur roughly, warmed up by dense EM."""

import math
from collections.abc import Iterator

import numpy as np

from daskbio.motifs.background import Background
from daskbio.motifs.corpus import Corpus
from daskbio.motifs.kernels.hits import PADDING, SURPRISAL_UNIT
from daskbio.motifs.kernels.substrings import LANES, best_matches, dense_step, sum_gains
from daskbio.motifs.likeness import containment
from daskbio.motifs.priors import substitutions
from daskbio.motifs.settings import Settings

_WIDTHS = (8, 14, 21)
_QUERY_LETTERS = 4_000
_MOST_TARGETS_DNA, _MOST_TARGETS_PROTEIN, _MOST_TARGET_LETTERS = 150, 1_000, 200_000
_UNIT = 8
"""Steps per nat in match scores."""
_BROKEN = -1_000
_GAIN_ORIGIN = 10 * _UNIT
_GAINS = np.logaddexp(0, (np.arange(80 * _UNIT) - _GAIN_ORIGIN) / _UNIT).astype(np.float32)
"""A sequence's log likelihood ratio, given its best match less the log of its windows."""
_OCCUPANCY = 0.9
_STEPS_DNA, _STEPS_PROTEIN = 8, 3
_PSEUDOCOUNTS_DNA, _PSEUDOCOUNTS_PROTEIN = 1.2, 5.0
_LEAST_RATIO = 0.03
_KEPT_PER_WIDTH, _ALIKE = 2, 0.7


class SubstringSeeds:
    """Proposes seeds from what is left of a corpus; of a large one, from its first sequences."""

    def __init__(self, corpus: Corpus, background: Background, settings: Settings) -> None:
        self.corpus, self.frequencies = corpus, background.frequencies
        self._substitutions = substitutions(self.frequencies)
        letters = np.cumsum(corpus.text.lengths)
        most = _MOST_TARGETS_DNA if corpus.text.alphabet.is_nucleic else _MOST_TARGETS_PROTEIN
        count = min(int(np.searchsorted(letters, _MOST_TARGET_LETTERS)) + 1, most)
        self._starts, self._ends = corpus.text.starts[:count], corpus.text.ends[:count]
        usual = int(np.median(corpus.known[corpus.known >= settings.min_width]))
        least, most = min(settings.min_width, _WIDTHS[-1]), min(settings.max_width, usual)
        self._widths = sorted({min(max(width, least), most) for width in _WIDTHS})

    def propose(self) -> Iterator[np.ndarray]:
        """Yield the best few distinct matrices of each width."""
        query, owners = self._query()
        for width in self._widths:
            seeds = self._best_substrings(query, owners, width)
            kept: list[np.ndarray] = []
            for matrix in self._warm_up(seeds) if len(seeds) else ():
                if all(containment(matrix, other, self.corpus.strands) < _ALIKE for other in kept):
                    kept.append(matrix)
                if len(kept) == _KEPT_PER_WIDTH:
                    break
            yield from kept

    def _query(self) -> tuple[np.ndarray, np.ndarray]:
        """Return letters of sequences spread over the input, and the piece of each letter."""
        usable = np.flatnonzero(self.corpus.known[: len(self._starts)] >= self._widths[0])
        lengths = (self._ends - self._starts)[usable] + 1
        count = min(len(usable), math.ceil(len(usable) * _QUERY_LETTERS / max(lengths.sum(), 1)))
        rows = np.linspace(0, len(usable) - 1, count).astype(int)
        letters = self.corpus.text.take(usable[rows]).codes[PADDING:]
        size = (min(lengths[rows].sum(), 2 * _QUERY_LETTERS) // LANES + 1) * LANES
        return letters[:size], np.resize(np.repeat(usable[rows], lengths[rows]), size)

    def _best_substrings(self, query: np.ndarray, owners: np.ndarray, width: int) -> np.ndarray:
        unknown, size = self.corpus.unknown, len(query)
        scores = np.full((unknown + 1, unknown + 1), _BROKEN, np.int16)
        scores[:-1, :-1] = np.rint(np.log(self._substitutions / self.frequencies) * _UNIT).T
        mirrored = np.where(query < unknown, 3 - query, unknown)[::-1]
        strands = np.concatenate([query, mirrored][: self.corpus.strands])
        profile = np.zeros((unknown + 2, width + len(strands)), np.int16)
        profile[:-1, width:] = scores.take(strands, axis=1)
        ending = best_matches(self.corpus.text.codes, self._starts, self._ends, profile, width)
        best = np.ascontiguousarray(ending[:, width - 1 : size])
        if self.corpus.strands == 2:
            best = np.maximum(best, ending[:, size + width - 1 :][:, ::-1])
        room = np.maximum(self.corpus.room(width).by_piece[: len(best)], 1)
        offsets = np.rint(_GAIN_ORIGIN - np.log(room) * _UNIT).astype(np.int64)
        gains = sum_gains(best, offsets, owners, _GAINS)
        substrings = np.lib.stride_tricks.sliding_window_view(query, width)
        gains[np.convolve(query == unknown, np.ones(width), "valid") > 0] = -1
        chosen: list[int] = []
        while len(chosen) < LANES and gains[start := int(gains.argmax())] >= 0:
            chosen.append(start)
            gains[max(0, start - width // 4) : start + width // 4 + 1] = -1
        return substrings[chosen]

    def _warm_up(self, seeds: np.ndarray) -> list[np.ndarray]:
        """Run EM at a fixed width from all seeds at once, and return the matrices, best first."""
        corpus, width, frequencies = self.corpus, seeds.shape[1], self.frequencies[:, None]
        is_dna = corpus.text.alphabet.is_nucleic
        pseudocounts = frequencies * (_PSEUDOCOUNTS_DNA if is_dna else _PSEUDOCOUNTS_PROTEIN)
        matrices = self._substitutions[np.resize(seeds, (LANES, width))].transpose(1, 2, 0)
        priors = self._window_priors(width)
        likelihoods = np.empty((len(self._starts), LANES), np.float32)
        odds = np.empty((corpus.strands * (self._ends - self._starts).max(), LANES), np.float32)
        for _ in range(_STEPS_DNA if is_dna else _STEPS_PROTEIN):
            ratios = corpus.both_ways(np.maximum(matrices / frequencies, _LEAST_RATIO))
            by_strand = np.array(ratios, np.float32, order="C")
            counts = np.zeros_like(by_strand)
            pieces = corpus.text.codes, self._starts, self._ends
            dense_step(*pieces, priors, 1 - _OCCUPANCY, by_strand, counts, likelihoods, odds)
            weights = pseudocounts + sum(
                corpus.both_ways(part)[strand] for strand, part in enumerate(counts)
            )
            matrices = weights / weights.sum(axis=1, keepdims=True)
        order = np.argsort(-np.log(likelihoods).sum(axis=0), kind="stable")
        return [matrices[:, :, lane] for lane in order]

    def _window_priors(self, width: int) -> np.ndarray:
        """Return each window's prior, times its letter frequencies over its background."""
        corpus, end = self.corpus, self._ends[-1]
        logs = np.append(np.log(self.frequencies), 0)[corpus.text.codes[: end + width]]
        sums = np.cumsum(logs + corpus.surprisal[: end + width] / SURPRISAL_UNIT)
        factors = np.exp(sums[width:] - sums[:-width])
        room = np.maximum(corpus.room(width).by_piece[: len(self._starts)], 1)
        rooms = np.repeat(room, np.diff([0, *self._starts[1:], end]))
        priors = np.roll(factors, 1) * _OCCUPANCY / rooms
        return np.where(corpus.whole(np.arange(end), width), priors, 0).astype(np.float32)
