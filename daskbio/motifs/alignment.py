"""Aligning one motif to many, with p-values after Gupta and others' Tomtom."""

from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.motifs.distributions import upper_tail

_BINS = 64
_FEWEST_NULL_COLUMNS = 1_000
_TYPICAL_CONCENTRATION = 0.4


class Targets(NamedTuple):
    """The columns of all motifs, then of their reverse complements, then any for the null only."""

    columns: np.ndarray
    widths: np.ndarray
    strands: int

    @classmethod
    def of(cls, matrices: list[np.ndarray], strands: int) -> "Targets":
        """Pool matrices. Too few columns are topped up with typical ones, to give a usable null."""
        oriented = [*matrices, *(matrix[::-1, ::-1] for matrix in matrices if strands == 2)]
        widths = np.array([len(matrix) for matrix in oriented])
        concentrations = np.full(matrices[0].shape[1], _TYPICAL_CONCENTRATION)
        lacking = max(0, _FEWEST_NULL_COLUMNS - widths.sum())
        typical = generator(0, "columns").dirichlet(concentrations, lacking)
        return cls(np.concatenate([*oriented, typical]), widths, strands)


class Alignments(NamedTuple):
    """The best alignment to each target; `offsets` is where the query starts in the target."""

    p: np.ndarray
    offsets: np.ndarray
    strands: np.ndarray


def align(query: np.ndarray, targets: Targets) -> Alignments:
    """Try every offset and strand, and find the chance that random columns would do as well."""
    bins, widths, width = _binned_similarities(query, targets.columns), targets.widths, len(query)
    histograms = np.array([np.bincount(row, minlength=_BINS) for row in bins]) / bins.shape[1]
    # A column scores against its median, which is also what a column outside the overlap gets.
    medians = (np.cumsum(histograms, axis=1) < 0.5).sum(axis=1)
    counts = widths + width - 1
    firsts, owners = np.cumsum(counts) - counts, np.repeat(np.arange(len(widths)), counts)
    places = np.arange(widths.sum()) + np.repeat(np.arange(1, len(widths) + 1), widths) * (
        width - 1
    )
    scores = np.zeros(counts.sum(), np.int64)
    for column in range(width):
        scores[places - column] += bins[column, : len(places)] - medians[column]
    offsets = np.arange(len(scores)) - firsts[owners] - (width - 1)
    by_strand = np.maximum.reduceat(scores, firsts).reshape(targets.strands, -1)
    strands, best, motifs = by_strand.argmax(axis=0), by_strand.max(axis=0), by_strand.shape[1]
    levels, level_of = np.unique(best, return_inverse=True)
    forward = slice(len(scores) // targets.strands)
    first, end = np.maximum(-offsets, 0), np.minimum(widths[owners] - offsets, width)
    tails = _tails(histograms, medians, levels)
    chances = tails[first[forward], end[forward], level_of[owners[forward]]]
    misses = np.bincount(owners[forward], np.log1p(-np.minimum(chances, 1 - 1e-16)))
    winners = np.flatnonzero(scores == by_strand.ravel()[owners])
    winners = winners[np.flatnonzero(np.diff(owners[winners], prepend=-1))]
    chosen = winners[strands * motifs + np.arange(motifs)]
    return Alignments(-np.expm1(targets.strands * misses), offsets[chosen], strands)


def _binned_similarities(query: np.ndarray, columns: np.ndarray) -> np.ndarray:
    squares = (query**2).sum(axis=1)[:, None] - 2 * query @ columns.T + (columns**2).sum(axis=1)
    distances = np.sqrt(np.maximum(squares, 0) / 2)
    return np.rint((1 - distances) * (_BINS - 1)).astype(np.int64)


def _tails(histograms: np.ndarray, medians: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return the chance that the query's columns from `first` to `end` reach each level."""
    width = len(histograms)
    tails = np.zeros((width, width + 1, len(levels)))
    for first in range(width):
        chances, lowest = np.ones(1), 0
        for last in range(first, width):
            chances, lowest = np.convolve(chances, histograms[last]), lowest - medians[last]
            tails[first, last + 1] = np.append(upper_tail(chances), 0).take(
                levels - lowest, mode="clip"
            )
    return tails
