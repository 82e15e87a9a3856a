"""Score a structure on reads that it was not fitted to."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from daskbio.core.execution import job
from daskbio.core.seeds import generator
from daskbio.hic.balance import Balanced, Bins, balance_map
from daskbio.hic.correlation import correlations_by, pearson, ranks, ranks_within
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.pairs import MOST_PAIRS, Pairs, all_pairs
from daskbio.hic.scores import straight_line

_STANDARD_ERRORS = 3
_MARGIN_FOR_ENDS = 1.2
"""Their effect is estimated for one rate of decay, and without gaps."""


class HeldOut(NamedTuple):
    """How well a structure predicts unseen contacts; these are attributes of a result."""

    held_out_scc: float
    held_out_scc_straight_line: float
    held_out_stratified_scc: float
    stratified_without_folding: float
    """How much of the stratified score chance and the ends of chromosomes can explain."""


def split_map(
    matrix: Matrix, bins: Bins, balance: str, min_coverage: float, seed: int
) -> list[Balanced]:
    """Deal each read to one of two halves at random, and balance each half by itself."""
    halves = []
    for side in range(2):
        with job("half", side):
            half = matrix.transform(_half, side, seed)
            # Stored weights have seen both halves.
            halves.append(
                balance_map(half, bins, "none" if balance == "none" else "ice", min_coverage)
            )
    return halves


@dataclass(frozen=True)
class Reference:
    """The balanced values of all pairs of a map, zeros included, numbered as a structure's bins."""

    pairs: Pairs
    placed: np.ndarray
    """The map's number for each bin of the structure."""
    chromosome: np.ndarray
    """Of each bin of the structure, or -1 if the map cannot use it."""
    stride: int
    """One in this many pairs is held."""

    @classmethod
    def of(cls, balanced: Balanced, placed: np.ndarray, most: int = 2 * MOST_PAIRS) -> "Reference":
        """Take up to `most` of the pairs whose bins are both among `placed`."""
        size, row = balanced.matrix.size, balanced.rows_among(placed)
        stride = -(-size * (size - 1) // (2 * most))
        pairs = all_pairs(balanced.matrix, stride)
        value = pairs.value / (balanced.bias[pairs.first] * balanced.bias[pairs.second])
        chromosome = np.full(len(placed), -1)
        chromosome[row[row >= 0]] = balanced.chromosome[row >= 0]
        return cls(pairs._replace(value=value).renumbered(row), placed, chromosome, stride)

    def correlation(self, coordinates: np.ndarray) -> float:
        """Return the rank correlation of closeness with contact."""
        return pearson(ranks(self.pairs.distances(coordinates)), self._ranks)

    def stratified(self, coordinates: np.ndarray) -> tuple[float, float]:
        """Return the same within diagonals, and how high that could be without any folding."""
        first, second, _ = self.pairs
        pairs = self.pairs.where(self.chromosome[first] == self.chromosome[second])
        diagonal = self.placed[pairs.second] - self.placed[pairs.first]
        # Balancing raises the contacts near a chromosome's ends, which lack neighbours. A
        # structure can predict that much without knowing of any fold.
        bins = pd.Series(self.placed).groupby(self.chromosome)
        before, after = self.placed - bins.transform("min"), bins.transform("max") - self.placed
        neighbours = np.log1p(before.to_numpy()) + np.log1p(after.to_numpy())
        inner = ranks_within(neighbours[pairs.first] + neighbours[pairs.second], diagonal)
        far = ranks_within(pairs.distances(coordinates), diagonal)
        weak = -ranks_within(pairs.value, diagonal)
        # A sample leaves few contacts in each diagonal, so neighbouring ones pool their sums.
        band, count = diagonal // self.stride, max(len(diagonal), 1)
        share = np.bincount(band) / count
        by_ends = share @ (correlations_by(far, inner, band) * correlations_by(inner, weak, band))
        bar = _MARGIN_FOR_ENDS * max(by_ends, 0) + _STANDARD_ERRORS / count**0.5
        return float(share @ correlations_by(far, weak, band)), float(bar)

    def held_out(self, coordinates: np.ndarray) -> HeldOut:
        """Score a structure that has not seen these contacts."""
        line = self.correlation(straight_line(self.placed))
        return HeldOut(self.correlation(coordinates), line, *self.stratified(coordinates))

    @cached_property
    def _ranks(self) -> np.ndarray:
        return ranks(-self.pairs.value)


def _half(block: Block, side: int, seed: int) -> Block:
    random = generator(seed, "split", block.first_row)
    dealt = random.binomial(block.values.astype(np.int64), 0.5)
    return block.with_values(block.values - dealt if side else dealt)
