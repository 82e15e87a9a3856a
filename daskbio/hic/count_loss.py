"""The count model's loss over the blocks of a map, and its preconditioner."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbtrf, dpbtrs

from daskbio.hic import matrix as blocks
from daskbio.hic.kernels import counts
from daskbio.hic.kernels.far_field import add_far_field
from daskbio.hic.kernels.panel import new_panel
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.tree import Tree, build_tree

_BANDS = 16


class Law(NamedTuple):
    """How counts follow distance: ``ln(mu / biases) = level + slope l + bend l^2``.

    Here ``l = ln(d^2 + softening) - centre``, and the variance is ``mu + mu^2 / shape``.
    """

    level: float
    slope: float
    bend: float
    centre: float
    shape: float
    softening: float

    def log_rate(self, squared_distance: np.ndarray) -> np.ndarray:
        """Return the log of the expected count of two bins without bias."""
        span = np.log(squared_distance + self.softening) - self.centre
        return self.level + (self.slope + self.bend * span) * span

    def about(self, centre: float) -> "Law":
        """Return the same law, written about another centre."""
        shift = centre - self.centre
        level = self.level + (self.slope + self.bend * shift) * shift
        return self._replace(level=level, slope=self.slope + 2 * self.bend * shift, centre=centre)


class CountLoss:
    """The loss near some coordinates, which fix the cells of a large map's far field."""

    def __init__(self, matrix: Matrix, bias: np.ndarray, near: np.ndarray, law: Law) -> None:
        self.matrix, self.bias = matrix, bias
        self.points = np.column_stack([near, np.log(bias)]).astype(np.float32)
        self.tree = build_tree(near, bias) if matrix.size > blocks.MOST_EXACT_BINS else None
        # The mean of d^-a over a ball exceeds its value at the centre by a (a - 1) s^2 / 6 d^2.
        self.size_effect = 2 * law.slope * (2 * law.slope + 1) / 6

    def sums(
        self, coordinates: np.ndarray, law: Law, survey: int = counts.NO_SURVEY
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the sums that `daskbio.hic.kernels.counts` lists, and the forces on each bin."""
        self.points[:, :3] = coordinates
        terms = np.array(law, np.float32)
        terms[counts.LEVEL] = law.level - np.log(law.shape)
        if self.tree is None:
            parts = self.matrix.map(_exact, self.points, terms, survey)
        else:
            edges = np.linspace(1, 2, len(self.matrix.blocks) + 1) * self.tree.leaves
            leaves = list(pairwise(edges.astype(int).tolist()))
            points = self.tree.with_cells(self.points)
            common = (self.tree, self.size_effect, points, terms, survey)
            parts = self.matrix.map_with(_hierarchical, leaves, *common)
        sums, first_forces = next(parts)
        forces = first_forces.astype(np.float64)
        for more_sums, more_forces in parts:
            sums = sums + more_sums
            forces += more_forces
        return sums, forces if self.tree is None else self.tree.onto_bins(forces)

    def preconditioner(
        self, coordinates: np.ndarray, law: Law, stiffness: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Return a solver for the Fisher information of the coordinates, cut to a band."""
        size = len(coordinates)
        own = np.arange(size)
        partner = own + np.arange(1, min(_BANDS, size - 1) + 1)[:, None]
        is_inside, partner = partner < size, np.minimum(partner, size - 1)
        squared = np.sum([(axis[partner] - axis) ** 2 for axis in coordinates.T], axis=0)
        mean = self.bias * self.bias[partner] * np.exp(np.minimum(law.log_rate(squared), 40))
        softened = squared + law.softening
        tangent = 2 * (law.slope + 2 * law.bend * (np.log(softened) - law.centre))
        springs = is_inside * mean / (1 + mean / law.shape) * tangent**2 / (3 * softened)
        banded = springs.sum(axis=0) + np.bincount(partner.ravel(), springs.ravel(), size)
        diagonal = 1.001 * np.maximum(stiffness, banded) + 1e-6 * stiffness.mean() + 1e-12
        factor, _ = dpbtrf(np.vstack([diagonal, -springs]), lower=1)
        return lambda forces: dpbtrs(factor, forces, lower=1)[0]


def _exact(
    block: Block, points: np.ndarray, terms: np.ndarray, survey: int
) -> tuple[np.ndarray, np.ndarray]:
    sums, forces = np.zeros(counts.SUMS), np.zeros(points.shape, np.float32)
    counts.add_all_pairs(*block, new_panel(len(points)), points, terms, survey, forces, sums)
    return sums, forces


def _hierarchical(
    block: Block,
    first_leaf: int,
    last_leaf: int,
    tree: Tree,
    size_effect: float,
    points: np.ndarray,
    terms: np.ndarray,
    survey: int,
) -> tuple[np.ndarray, np.ndarray]:
    sums, forces = np.zeros(counts.SUMS), np.zeros(points.shape, np.float32)
    shared: tuple[Any, ...] = (new_panel(len(points)), points, terms, survey, forces, sums)
    counts.add_pixels(*block, *shared)
    cells = (tree.order, tree.ranges, tree.spheres, size_effect)
    add_far_field(first_leaf, last_leaf, *cells, *shared)
    return sums, forces
