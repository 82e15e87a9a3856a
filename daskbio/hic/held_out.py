"""Score a structure on reads that it was not fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daskbio.core.execution import job
from daskbio.core.seeds import generator
from daskbio.hic.balance import Balanced, Bins, balance_map
from daskbio.hic.correlation import pearson, ranks, stratified_spearman
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.pairs import Pairs, all_pairs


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
    separation: np.ndarray
    """Bins between the two of each pair, or 0 across chromosomes."""

    @classmethod
    def of(cls, balanced: Balanced, placed: np.ndarray) -> "Reference":
        """Take the pairs whose bins are both among `placed`, the map's numbers for a structure."""
        row, pairs = balanced.rows_among(placed), all_pairs(balanced.matrix)
        value = pairs.value / (balanced.bias[pairs.first] * balanced.bias[pairs.second])
        pairs = pairs._replace(value=value).renumbered(row)
        chromosome = np.zeros(len(placed), int)
        chromosome[row[row >= 0]] = balanced.chromosome[row >= 0]
        is_cis = chromosome[pairs.first] == chromosome[pairs.second]
        return cls(pairs, is_cis * (placed[pairs.second] - placed[pairs.first]))

    @cached_property
    def _ranks(self) -> np.ndarray:
        return ranks(-self.pairs.value)

    def correlation(self, coordinates: np.ndarray) -> float:
        """Return the rank correlation of closeness with contact."""
        return pearson(ranks(self.pairs.distances(coordinates)), self._ranks)

    def stratified(self, coordinates: np.ndarray) -> float:
        """Return the same among pairs that are equally far apart along a chromosome."""
        is_cis = self.separation > 0
        pairs = self.pairs.where(is_cis)
        return stratified_spearman(
            pairs.distances(coordinates), -pairs.value, self.separation[is_cis]
        )


def _half(block: Block, side: int, seed: int) -> Block:
    random = generator(seed, "split", block.first_row)
    dealt = random.binomial(block.values.astype(np.int64), 0.5)
    return block.with_values(block.values - dealt if side else dealt)
