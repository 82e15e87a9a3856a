"""Whether a motif's sites are more frequent in one corpus than in its controls."""

import math

import numpy as np
from scipy.special import gammaln

from daskbio.motifs.corpus import Corpus
from daskbio.motifs.text import Text, divide

_LEAST_SCORE = 1.5
_FEWEST_COUNTED, _GROWTH = 6, 2
_RATES = np.geomspace(1e-6, 2, 48)
"""Matches for each window, from too rare to matter to one in every stretch."""

_Ranges = tuple[np.ndarray, np.ndarray]


def log_p_of_enrichment(matrix: np.ndarray, corpus: Corpus, control: Corpus) -> float:
    """Test the stretches with the best matches for lying in the corpus beyond its share.

    Several cut-offs are tried and paid for. They come from the pooled scores, blind to the
    origin of each, so the test holds for any matrix that was fitted to other sequences.
    """
    if not (corpus.room(len(matrix)).windows and control.room(len(matrix)).windows):
        return 0.0
    stretches = _alike_in_size([_window_starts(c.text, len(matrix)) for c in (corpus, control)])
    sides = list(zip((corpus, control), stretches, strict=True))
    own, other = (_best_by_stretch(matrix, part, starts) for part, (starts, _) in sides)
    if not len(own):
        return 0.0
    pooled = np.sort(np.concatenate([own, other]))[::-1]
    steps = max(0, math.ceil(math.log(len(pooled) / _FEWEST_COUNTED, _GROWTH)))
    ranks = np.minimum(_FEWEST_COUNTED * _GROWTH ** np.arange(steps + 1), len(pooled))
    cutoffs = np.unique(pooled[ranks - 1])[:, None]
    successes, trials = (own >= cutoffs).sum(axis=1), (pooled >= cutoffs).sum(axis=1)
    known = [_whole_windows(part.text, ranges, len(matrix)) for part, ranges in sides]
    # Erasing one motif's sites must not make another, equally common in both, look denser.
    unerased = [ends - starts for starts, ends in stretches]
    shares = np.maximum(_chance_shares(trials, known), _chance_shares(trials, unerased))
    tails = list(map(log_binomial_tail, successes.tolist(), trials.tolist(), shares.tolist()))
    return min(0.0, min(tails) + math.log(len(tails)))


def log_binomial_tail(successes: int, trials: int, chance: float) -> float:
    """Return ln P(X >= successes), also where the probability itself would underflow."""
    hits = np.arange(successes, trials + 1)
    choices = gammaln(trials + 1) - gammaln(hits + 1) - gammaln(trials - hits + 1)
    terms = choices + hits * math.log(chance) + (trials - hits) * math.log1p(-chance)
    return float(terms.max() + np.log(np.exp(terms - terms.max()).sum()))


def _window_starts(text: Text, width: int) -> _Ranges:
    """Return the part of each segment in which a window can start."""
    starts, ends = text.segments()
    pieces = np.searchsorted(text.starts, starts, side="right") - 1
    ends = np.minimum(ends, text.ends[pieces] - (width - 1))
    return starts[ends > starts], ends[ends > starts]


def _whole_windows(text: Text, ranges: _Ranges, width: int) -> np.ndarray:
    """Count the windows that start in each range and hold no unknown letter."""
    is_known = text.codes != text.alphabet.unknown
    firsts, ends = (np.flatnonzero(is_known[1:] != is_known[:-1]) + 1).reshape(-1, 2).T
    counts = np.maximum(ends - firsts - (width - 1), 0)
    totals = np.cumsum(counts)
    corners = np.column_stack([firsts, firsts + counts]).ravel()
    before, through = np.interp(ranges, corners, np.column_stack([totals - counts, totals]).ravel())
    return np.rint(through - before).astype(np.int64)


def _alike_in_size(sides: list[_Ranges]) -> list[_Ranges]:
    """Cut the side with longer ranges finer, since one counts once however many sites it has."""
    sizes = [float((ends - starts).mean()) for starts, ends in sides]
    return [
        divide(starts, ends, np.full(len(starts), round(size / min(sizes))))
        for (starts, ends), size in zip(sides, sizes, strict=True)
    ]


def _chance_shares(matched: np.ndarray, sizes: list[np.ndarray]) -> np.ndarray:
    """Return the first side's share of so many matched stretches, if all windows are alike.

    That is its share of the windows while matches are rare, and of the stretches once most match.
    """
    expected = []
    for counts in map(np.bincount, sizes):
        distinct = np.flatnonzero(counts)
        expected.append(-np.expm1(-np.outer(_RATES, distinct)) @ counts[distinct] + 1e-12)
    total = expected[0] + expected[1]
    return np.interp(matched, total, expected[0] / total)


def _best_by_stretch(matrix: np.ndarray, corpus: Corpus, starts: np.ndarray) -> np.ndarray:
    windows = corpus.likely(matrix, _LEAST_SCORE)
    stretches = np.searchsorted(starts, windows.starts, side="right")
    firsts = np.flatnonzero(np.diff(stretches, prepend=-1))
    return np.maximum.reduceat(corpus.score(matrix, windows), firsts)
