"""Aligning one motif to many, with p-values after Gupta and others' Tomtom."""

from typing import NamedTuple

import numpy as np

from daskbio.core.seeds import generator
from daskbio.motifs.kernels.alignment import (
    BINS,
    best_offsets,
    bin_similarities,
    chances_at_any_offset,
    run_tails,
)
from daskbio.motifs.kernels.layout import count_letters

_FEWEST_NULL_COLUMNS = 1_000
_TYPICAL_CONCENTRATION = 0.4


class Targets(NamedTuple):
    """The columns of all motifs, then of their reverse complements, then any for the null only."""

    by_letter: np.ndarray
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
        return cls(
            np.array(np.concatenate([*oriented, typical]).T, np.float32, order="C"), widths, strands
        )


class Alignments(NamedTuple):
    """The best alignment to each target; `offsets` is where the query starts in the target."""

    p: np.ndarray
    offsets: np.ndarray
    strands: np.ndarray


def align(query: np.ndarray, targets: Targets) -> Alignments:
    """Try every offset and strand, and find the chance that random columns would do as well."""
    bins = bin_similarities(np.array(query, float), targets.by_letter)
    histograms = np.array([count_letters(row)[:BINS] for row in bins]) / bins.shape[1]
    # A column scores against its median, which is also what a column outside the overlap gets.
    medians = (np.cumsum(histograms, axis=1) < 0.5).sum(axis=1)
    scores, offsets = best_offsets(bins, medians, targets.widths).T.reshape(2, targets.strands, -1)
    levels, level_of = np.unique(scores.max(axis=0), return_inverse=True)
    tails, strands = run_tails(histograms, medians, levels), scores.argmax(axis=0)
    p = chances_at_any_offset(tails, level_of, targets.widths[: len(strands)], targets.strands)
    return Alignments(p, offsets[strands, np.arange(len(strands))], strands)
