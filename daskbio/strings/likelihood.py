"""Polishing medians into the most likely strands, and learning the error model from them."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from daskbio.sequences.ragged import Ragged, offsets_of
from daskbio.strings.distances import to_centers
from daskbio.strings.error_model import ErrorModel
from daskbio.strings.kernels.polish import Reads, find_contexts, polish, weigh
from daskbio.strings.length_prior import NO_PRIOR, LengthPrior
from daskbio.strings.members import Members
from daskbio.strings.solvers import Centers, Solver

MOST_READS = 60
"""Distinct reads of a group that are weighed; more change nothing."""
OUTLIER = 0.4
"""Reads further than this share of the length from their median are not of that strand."""

_DISTRUST = 0.3


@dataclass(frozen=True)
class Polisher(Solver):
    """The solver that starts from the median, and ends at the most likely strand."""

    model: ErrorModel = field(kw_only=True)
    prior: LengthPrior = NO_PRIOR

    def solve(self, members: Members, starts: Ragged) -> Centers:
        """Return the strands, with their posterior probabilities."""
        batch = Batch.of(members, super().solve(members, starts), self.model)
        strands, confidence = batch.polished(batch.medians, self.model, self.prior)
        letters = self.model.symbols[np.concatenate(strands)]
        centers = Ragged(letters, offsets_of(np.array(list(map(len, strands)))))
        return Centers(centers, to_centers(members.strings, centers, members.groups), confidence)


@dataclass(frozen=True)
class Batch:
    """The usable reads of some groups, and their medians, in the model's codes."""

    reads: Reads
    spans: list[tuple[int, int]]
    medians: list[np.ndarray]

    @classmethod
    def of(cls, members: Members, medians: Centers, model: ErrorModel) -> "Batch":
        """Choose the reads: no outliers, and the heaviest of a deep group."""
        groups = members.groups
        longer = np.maximum(members.strings.lengths, medians.strings.lengths[groups])
        is_outlier = medians.distances > OUTLIER * longer + 1
        order = np.lexsort((members.hashes, -members.weights, is_outlier, groups))
        is_used = (np.arange(len(order)) - members.bounds[groups] < MOST_READS) & ~is_outlier[order]
        rows = np.sort(order[is_used])
        used = members.only(rows)
        code_of = np.zeros(model.symbols.max() + 1, np.uint32)
        code_of[model.symbols] = np.arange(len(model.symbols))
        codes, offsets = code_of[used.strings.letters], used.strings.offsets
        contexts = find_contexts(
            codes, offsets, np.array(model.classes), np.array(model.neighbours)
        )
        distances = medians.distances[rows]
        reads = Reads(codes, offsets, contexts, used.weights * _trust(used, distances), distances)
        starts = np.split(code_of[medians.strings.letters], medians.strings.offsets[1:-1])
        return cls(reads, list(pairwise(used.bounds.tolist())), starts)

    def polished(
        self, starts: list[np.ndarray], model: ErrorModel, prior: LengthPrior
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the most likely strands near the starts, and their probabilities."""
        settings = np.array(model.table), np.log(model.shares), prior.length
        strands, chances = list(starts), np.zeros(len(starts))
        for group, (first, end) in enumerate(self.spans):
            if first == end:
                continue
            strand, arguments = strands[group], (self.reads, first, end, *settings)
            # A learned penalty is that of the length which the reads alone call for.
            is_free = not prior.is_known and len(strand) != prior.length
            if is_free:
                strand, chances[group] = polish(strand, *arguments, 0.0)
            penalty = prior.penalty(len(strand), self.reads.weights[first:end].sum())
            if penalty or not is_free:
                strand, chances[group] = polish(strand, *arguments, penalty)
            strands[group] = strand
        return strands, chances

    def only(self, groups: list[int]) -> "Batch":
        """Return these groups."""
        return Batch(self.reads, [self.spans[g] for g in groups], [self.medians[g] for g in groups])

    def step_counts(self, strands: list[np.ndarray], model: ErrorModel) -> np.ndarray:
        """Return the expected steps of the reads, if these are their strands."""
        counts = np.zeros_like(model.table)
        settings = np.array(model.table), np.log(model.shares), counts
        for strand, (first, end) in zip(strands, self.spans, strict=True):
            weigh(strand, self.reads, first, end, *settings)
        return counts


def _trust(reads: Members, distances: np.ndarray) -> np.ndarray:
    """Give less say to reads with more errors than their group's mean: quality varies by read."""
    groups = reads.groups
    totals, weights = (np.bincount(groups, reads.weights * x)[groups] for x in (distances, 1))
    usual = totals / weights + 1
    return (2 * usual / (usual + distances + 1)) ** _DISTRUST
