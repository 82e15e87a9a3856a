"""Whether a motif's sites are more frequent in one corpus than in its controls."""

import math

import numpy as np
from scipy.special import gammaln

from daskbio.motifs.corpus import Corpus

_LEAST_SCORE = 1.5
_FEWEST_COUNTED, _GROWTH = 6, 2


def log_p_of_enrichment(matrix: np.ndarray, corpus: Corpus, control: Corpus) -> float:
    """Test the segments with the best matches for lying in the corpus beyond its share.

    Several cut-offs are tried and paid for. They come from the pooled scores, blind to the
    origin of each, so the test holds for any matrix that was fitted to other sequences.
    """
    own, other = (_best_by_segment(matrix, part) for part in (corpus, control))
    own_room, other_room = (part.room(len(matrix)).windows for part in (corpus, control))
    if not (len(own) and other_room):
        return 0.0
    pooled = np.sort(np.concatenate([own, other]))[::-1]
    steps = max(0, math.ceil(math.log(len(pooled) / _FEWEST_COUNTED, _GROWTH)))
    ranks = np.minimum(_FEWEST_COUNTED * _GROWTH ** np.arange(steps + 1), len(pooled))
    # Erasing one motif's sites must not make another, equally common in both, look denser.
    own_letters, other_letters = (part.text.lengths.sum() for part in (corpus, control))
    share = max(own_room / (own_room + other_room), own_letters / (own_letters + other_letters))
    tails = [
        log_binomial_tail(int((own >= cutoff).sum()), int((pooled >= cutoff).sum()), share)
        for cutoff in np.unique(pooled[ranks - 1])
    ]
    return min(0.0, min(tails) + math.log(len(tails)))


def log_binomial_tail(successes: int, trials: int, chance: float) -> float:
    """Return ln P(X >= successes), also where the probability itself would underflow."""
    hits = np.arange(successes, trials + 1)
    choices = gammaln(trials + 1) - gammaln(hits + 1) - gammaln(trials - hits + 1)
    terms = choices + hits * math.log(chance) + (trials - hits) * math.log1p(-chance)
    return float(terms.max() + np.log(np.exp(terms - terms.max()).sum()))


def _best_by_segment(matrix: np.ndarray, corpus: Corpus) -> np.ndarray:
    windows = corpus.likely(matrix, _LEAST_SCORE)
    segments = np.searchsorted(corpus.text.segments()[0], windows.starts, side="right")
    firsts = np.flatnonzero(np.diff(segments, prepend=-1))
    return np.maximum.reduceat(corpus.score(matrix, windows), firsts)
