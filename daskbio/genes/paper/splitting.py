"""Proximal forward-backward splitting for inductive matrix completion with an elastic net."""

from typing import NamedTuple

import numpy as np

from daskbio.core.checkpoint import Checkpoint

_POWER_ITERATIONS = 30
_NORM_MARGIN = 1.05


class Problem(NamedTuple):
    """Least squares of X Z Y' against R, with weight 1 on links and `unlabelled` elsewhere."""

    gene_gram: np.ndarray
    disease_gram: np.ndarray
    linked_genes: np.ndarray
    """The row of X of each link; `linked_diseases` likewise."""
    linked_diseases: np.ndarray
    target: np.ndarray
    """X' (w * R) Y."""
    unlabelled: float

    def curvature(self, core: np.ndarray) -> np.ndarray:
        """Apply the Hessian."""
        everywhere = self.unlabelled * (self.gene_gram @ core @ self.disease_gram)
        fitted = np.einsum("ij,ij->i", self.linked_genes @ core, self.linked_diseases)
        at_links = (self.linked_genes.T * fitted) @ self.linked_diseases
        return everywhere + (1 - self.unlabelled) * at_links

    def curvature_norm(self) -> float:
        """Estimate the Hessian's norm from below, by power iteration."""
        direction = np.ones_like(self.target) / np.sqrt(self.target.size)
        norm = 0.0
        for _ in range(_POWER_ITERATIONS):
            direction = self.curvature(direction)
            norm = float(np.linalg.norm(direction))
            direction /= max(norm, 1e-300)
        return norm


def threshold_singular_values(matrix: np.ndarray, threshold: float) -> np.ndarray:
    """Apply the proximal operator of the nuclear norm."""
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    return (left * np.maximum(values - threshold, 0)) @ right


def solve_closed(target: np.ndarray, nuclear: float, ridge: float) -> np.ndarray:
    """Return the solution for orthonormal features and equal weights."""
    return threshold_singular_values(target, nuclear) / (1 + ridge)


def solve_iteratively(
    problem: Problem,
    nuclear: float,
    ridge: float,
    curvature_norm: float,
    *,
    iterations: int,
    tolerance: float,
    checkpoint: Checkpoint,
) -> tuple[np.ndarray, bool]:
    """Return Z and whether it converged. The step is one over the Lipschitz constant."""
    lipschitz = _NORM_MARGIN * curvature_norm + ridge
    done, core = checkpoint.load() or (0, np.zeros_like(problem.target))
    for iteration in range(done, iterations):
        gradient = problem.curvature(core) + ridge * core - problem.target
        previous = core
        core = threshold_singular_values(core - gradient / lipschitz, nuclear / lipschitz)
        if np.linalg.norm(core - previous) <= tolerance * np.linalg.norm(core):
            return core, True
        checkpoint.save((iteration + 1, core))
    return core, False
