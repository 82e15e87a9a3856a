"""Sparse EM for one motif: site probabilities, counts, and the sites themselves."""

import math
from typing import NamedTuple

import numpy as np

from daskbio.motifs.corpus import Corpus, Windows
from daskbio.motifs.kernels.em import (
    count_columns,
    pick_sites,
    share_within_pieces,
    share_without_overlap,
)
from daskbio.motifs.settings import ANR, OOPS, ZOOPS

_SMALL_TEXT = 50_000
_LEAST_SCORE_SMALL, _LEAST_SCORE_LARGE = -1.0, 1.5
_ANY_SCORE = -900.0
_SHARE_OF_PERFECT = 0.7


class Motif(NamedTuple):
    """A matrix of letter probabilities by column, and how often it has a site."""

    matrix: np.ndarray
    model: str = ZOOPS
    occupancy: float = 0.5
    """The share of sequences with a site."""
    density: float = 1e-3
    """Sites per window."""
    evidence: float = -math.inf
    """A lower bound on the log Bayes factor against background alone."""

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.matrix)


class Tally(NamedTuple):
    """Sums over sequences, so that those of blocks add up."""

    counts: np.ndarray
    sites: float
    pieces: int
    windows: int


def candidate_windows(corpus: Corpus, motif: Motif) -> Windows:
    """Scan for the few windows that could be sites; EM looks at no others."""
    is_small = len(corpus.text.codes) < _SMALL_TEXT
    windows = corpus.likely(motif.matrix, _LEAST_SCORE_SMALL if is_small else _LEAST_SCORE_LARGE)
    if motif.model != OOPS:
        return windows
    # Exactly one site: a piece without a good window must offer its best.
    has_none = np.ones(len(corpus.known), bool)
    has_none[windows.pieces] = False
    every = corpus.likely(motif.matrix, _ANY_SCORE) if has_none.any() else windows
    every = every.take(has_none[every.pieces])
    best = every.take(pick_sites(every.pieces, 1, corpus.score(motif.matrix, every), -math.inf))
    merged = Windows(*map(np.concatenate, zip(windows, best, strict=True)))
    return merged.take(np.argsort(merged.starts, kind="stable"))


def expect(corpus: Corpus, motif: Motif, windows: Windows) -> tuple[np.ndarray, float]:
    """Return each window's chance of being a site, and the evidence of the sites' places."""
    scores, room = corpus.score(motif.matrix, windows), corpus.room(motif.width)
    weights, pieces = np.empty(len(scores)), room.pieces
    if motif.model == ANR:
        entropy = share_without_overlap(scores, windows.starts, motif.width, motif.density, weights)
        sites, mean_room = weights.sum(), max(room.windows, 1) / max(pieces, 1)
        rate = math.lgamma(sites + 1) - (sites + 1) * math.log(pieces + 1)
        return weights, entropy + rate - sites * math.log(mean_room)
    occupancy = 1.0 if motif.model == OOPS else motif.occupancy
    freedom = share_within_pieces(scores, windows.pieces, room.by_piece, occupancy, weights)
    sites = weights.sum()
    share = math.lgamma(sites + 1) + math.lgamma(pieces - sites + 1) - math.lgamma(pieces + 2)
    return weights, freedom + share


def tally(corpus: Corpus, width: int, windows: Windows, weights: np.ndarray) -> Tally:
    """Count the letters of the expected sites."""
    counts = np.zeros((corpus.strands, width, corpus.unknown))
    count_columns(corpus.text.codes, windows.starts, windows.strands, weights, counts)
    return summed(corpus, fold_strands(counts), float(weights.sum()))


def summed(corpus: Corpus, counts: np.ndarray, sites: float) -> Tally:
    """Complete a tally with the room that the corpus has for such sites."""
    room = corpus.room(len(counts))
    return Tally(counts, sites, room.pieces, room.windows)


def fold_strands(counts: np.ndarray) -> np.ndarray:
    """Add counts by strand, column and letter into the motif's own orientation."""
    return counts[0] if len(counts) == 1 else counts[0] + counts[1, ::-1, ::-1]


def maximise(motif: Motif, sums: Tally, pseudocounts: np.ndarray) -> Motif:
    """Return the motif that a tally implies."""
    weights = sums.counts + pseudocounts
    return motif._replace(
        matrix=weights / weights.sum(axis=1, keepdims=True),
        occupancy=(min(sums.sites, sums.pieces) + 0.5) / (sums.pieces + 1),
        density=(sums.sites + 0.5) / (sums.windows + 1),
    )


def call_sites(motif: Motif, windows: Windows, weights: np.ndarray) -> Windows:
    """Return the best window wherever a site is more probable than not.

    Where the motif is so faint that even a perfect match is in doubt, the bar is lowered to let
    the best matches pass.
    """
    odds = motif.density * np.prod(motif.matrix.max(axis=1) * motif.matrix.shape[1])
    if motif.model == ZOOPS:
        odds /= 1 - motif.occupancy
    least = min(0.5, _SHARE_OF_PERFECT * odds / (1 + odds))
    groups, reach = (windows.starts, motif.width) if motif.model == ANR else (windows.pieces, 1)
    return windows.take(pick_sites(groups, reach, weights, least))


def erase_sites(corpus: Corpus, motif: Motif, margin: int = 0) -> None:
    """Erase a motif's sites, and any further ones in the same sequences."""
    windows = candidate_windows(corpus, motif)
    readings = motif, motif._replace(model=ANR)
    found = [call_sites(each, windows, expect(corpus, each, windows)[0]) for each in readings]
    for sites in found:
        corpus.erase(sites, motif.width, margin)
