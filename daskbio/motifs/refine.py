"""Improving a motif: EM steps between choices of its width and phase by evidence."""

import numpy as np

from daskbio.motifs.corpus import Corpus, Windows
from daskbio.motifs.em import (
    Motif,
    candidate_windows,
    expect,
    fold_strands,
    maximise,
    summed,
    tally,
)
from daskbio.motifs.kernels.em import count_with_flanks
from daskbio.motifs.kernels.evidence import best_run
from daskbio.motifs.kernels.hits import SURPRISAL_UNIT
from daskbio.motifs.priors import Prior
from daskbio.motifs.settings import ANR, Settings

_FLANK = 12
_COST_PER_COLUMN, _COST_WITH_MANY_SITES, _MANY_SITES = 0.05, 0.02, 100
"""Nats for each of the first sites and for each further one, so that faint flanks are dropped."""
_COST_OF_LOST_SITE = 3.0
_STEPS_PER_SHAPE = 3
_LEAST_INFORMATION, _FEWEST_SITES = 3.0, 1.8
_SETTLED, _SETTLED_SHARE = 0.3, 0.005


def column_evidence(
    corpus: Corpus, prior: Prior, windows: Windows, weights: np.ndarray, width: int, flank: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the counts, evidence and pseudocounts of the sites' columns and their flanks."""
    counts = np.zeros((corpus.strands, width + 2 * flank, corpus.unknown + 1))
    surprisals = np.zeros(counts.shape[:2])
    count_with_flanks(
        corpus.text.codes, corpus.surprisal, *windows[:2], weights, flank, counts, surprisals
    )
    letters = fold_strands(counts[..., :-1])
    marginals, pseudocounts = prior.weigh(letters)
    background = fold_strands(surprisals[..., None])[:, 0] / SURPRISAL_UNIT
    return letters, marginals + background, pseudocounts


class Refiner:
    """Fits motifs to one corpus."""

    def __init__(self, corpus: Corpus, prior: Prior, settings: Settings) -> None:
        self.corpus, self.prior, self.settings = corpus, prior, settings

    def climb(self, motif: Motif, windows: Windows, shapes: int) -> Motif:
        """Run EM on these windows alone, and choose the columns anew `shapes` times."""
        pseudocounts = None
        for _ in range(shapes):
            for _ in range(_STEPS_PER_SHAPE - 1):
                weights, _ = expect(self.corpus, motif, windows)
                sums = tally(self.corpus, motif.width, windows, weights)
                if pseudocounts is None:
                    pseudocounts = self.prior.weigh(sums.counts)[1]
                motif = maximise(motif, sums, pseudocounts)
            motif, windows, pseudocounts = self._reshape(motif, windows)
        return motif

    def refine(self, motif: Motif, scans: int) -> Motif:
        """Scan and climb in turn, until the evidence settles or the scans are spent."""
        for _ in range(scans):
            before = motif
            motif = self.climb(motif, candidate_windows(self.corpus, motif), 2)
            if not self.is_formed(motif):
                return before
            gain = motif.evidence - before.evidence
            if motif.width == before.width and gain < _SETTLED + _SETTLED_SHARE * motif.evidence:
                break
        return motif

    def is_formed(self, motif: Motif) -> bool:
        """Tell a fitted motif from one that has faded into the background or lost its sites."""
        information = (motif.matrix * np.log(motif.matrix / self.prior.frequencies)).sum()
        sites = motif.density * self.corpus.room(motif.width).windows
        return (
            information >= _LEAST_INFORMATION
            and sites >= _FEWEST_SITES
            and motif.evidence > -np.inf
        )

    def _reshape(self, motif: Motif, windows: Windows) -> tuple[Motif, Windows, np.ndarray]:
        corpus, settings = self.corpus, self.settings
        weights, placement = expect(corpus, motif, windows)
        flank, sites = max(_FLANK, settings.min_width - motif.width), float(weights.sum())
        counts, evidence, pseudocounts = column_evidence(
            corpus, self.prior, windows, weights, motif.width, flank
        )
        lost = np.maximum(sites - counts.sum(axis=1), 0)
        cost = _COST_PER_COLUMN * min(sites, _MANY_SITES)
        cost += _COST_WITH_MANY_SITES * max(sites - _MANY_SITES, 0)
        gains, end_costs = evidence - cost, _COST_OF_LOST_SITE * lost
        first, end = best_run(gains, end_costs, settings.min_width, settings.max_width)
        total = evidence[first:end].sum() + placement - end_costs[first] - end_costs[end - 1]
        left, right = first - flank, flank + motif.width - end
        if left or right:
            starts = windows.starts + np.where(windows.strands, right, left)
            inside = corpus.whole(starts, end - first)
            inside &= starts >= corpus.text.starts[windows.pieces]
            inside &= starts < corpus.text.ends[windows.pieces]
            windows = windows._replace(starts=starts).take(inside)
            if motif.model == ANR:
                windows = windows.take(np.argsort(windows.starts, kind="stable"))
        sums, pseudocounts = summed(corpus, counts[first:end], sites), pseudocounts[first:end]
        return maximise(motif, sums, pseudocounts)._replace(evidence=total), windows, pseudocounts
