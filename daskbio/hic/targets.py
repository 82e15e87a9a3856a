"""3DMax's target distances, and its three measures of how well a structure meets them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daskbio.hic.balance import Beads
from daskbio.hic.correlation import pearson, ranks
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.pairs import Pairs

FACTORS = tuple(round(0.1 * step, 1) for step in range(1, 21))
_MEAN_TARGET = 10.0
_WIDEST_RATIO = 1e8
"""Of a frequency to the mean; powers of more would overflow single precision."""


def floored_frequencies(matrix: Matrix, beads: Beads) -> tuple[Matrix, Matrix]:
    """Return the balanced map with mean 1, then with neighbours raised to their mean."""
    mean = (1 / beads.bias) @ matrix.times(1 / beads.bias) / (2 * matrix.pixels)
    plain = matrix.transform(_balanced, beads.bias * np.sqrt(mean))
    neighbours = np.concatenate(list(plain.map(_neighbour_values)))
    is_linked = np.append(beads.linked, False)
    observed = neighbours[is_linked & (neighbours > 0)]
    floor = np.maximum(neighbours, is_linked * (observed.mean() if len(observed) else 0))
    return plain, plain.transform(_with_neighbours, floor.astype(np.float32))


def target_scales(plain: Matrix, factors: tuple[float, ...]) -> np.ndarray:
    """Return for each factor the ``scale`` of the targets ``scale * frequency^-factor``."""
    return _MEAN_TARGET * plain.pixels / np.sum(list(plain.map(_power_sums, factors)), axis=0)


@dataclass(frozen=True)
class Targets:
    """Pairs with their floored frequencies."""

    pairs: Pairs

    @cached_property
    def _ranks(self) -> np.ndarray:
        return ranks(-self.pairs.value)

    def dscc(self, distances: np.ndarray) -> float:
        """Return the Spearman correlation with the targets, which no factor changes."""
        return pearson(ranks(distances), self._ranks)

    def scores(self, distances: np.ndarray, factor: float, scale: float) -> dict[str, float]:
        """Return DSCC, DPCC and DRMSE, the last at the structure's best scale."""
        targets = scale * (self.pairs.value ** np.float32(-factor)).astype(float)
        scaled = distances * (distances @ targets) / max(distances @ distances, 1e-300)
        return {
            "dscc": self.dscc(distances),
            "dpcc": pearson(distances, targets),
            "drmse": float(np.sqrt(np.mean((scaled - targets) ** 2))),
        }


def _balanced(block: Block, bias: np.ndarray) -> Block:
    values = block.values / (bias.take(block.rows()) * bias.take(block.columns))
    return block._replace(values=values.clip(1 / _WIDEST_RATIO, _WIDEST_RATIO).astype(np.float32))


def _neighbour_values(block: Block) -> np.ndarray:
    rows, values = block.rows(), np.zeros(len(block.offsets) - 1)
    found = np.flatnonzero(block.columns == rows + 1)
    values[rows[found] - block.first_row] = block.values[found]
    return values


def _with_neighbours(block: Block, floor: np.ndarray) -> Block:
    rows, values = block.rows(), block.values.copy()
    found = np.flatnonzero(block.columns == rows + 1)
    values[found] = floor[rows[found]]
    own = block.first_row + np.arange(len(block.offsets) - 1)
    is_missing = (floor[own] > 0) & ~np.isin(own, rows[found])
    starts, missing = block.offsets[:-1][is_missing], own[is_missing]
    return Block.of(
        block.first_row,
        np.diff(block.offsets) + is_missing,
        np.insert(block.columns, starts, missing + 1),
        np.insert(values, starts, floor[missing]),
    )


def _power_sums(block: Block, factors: tuple[float, ...]) -> np.ndarray:
    logs = np.log(block.values)
    return np.array([np.exp(logs * np.float32(-a)).sum(dtype=np.float64) for a in factors])
