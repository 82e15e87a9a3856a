"""Logistic regression on terms of a genotype table plus covariates.

The table's terms are sums over its cells, so their number adds no work per sample.
"""

from typing import NamedTuple

import numpy as np

_MOST_STEPS = 200
_LONGEST_STEP = 8.0
_TOLERANCE = 1e-7
_COLLINEAR = 1e-9


class Samples(NamedTuple):
    """Rows that are sorted by cell: single samples, or whole cells if there are no covariates."""

    cells: np.ndarray
    cases: np.ndarray
    sizes: np.ndarray
    covariates: np.ndarray


class Fit(NamedTuple):
    """Twice the negative log likelihood at its minimum, and the number of free parameters."""

    deviance: float
    rank: int
    logits: np.ndarray


def gather(cells: np.ndarray, is_case: np.ndarray, covariates: np.ndarray) -> Samples:
    """Arrange the samples that have a cell, which is not negative, and every covariate."""
    rows = np.flatnonzero((cells >= 0) & ~np.isnan(covariates).any(axis=1))
    if covariates.shape[1]:
        rows = rows[np.argsort(cells[rows], kind="stable")]
        columns = np.asfortranarray(covariates[rows])
        return Samples(cells[rows], is_case[rows] * 1.0, np.ones(len(rows)), columns)
    sizes, cases = np.bincount(cells[rows]), np.bincount(cells[rows], is_case[rows])
    occupied = np.flatnonzero(sizes)
    return Samples(occupied, cases[occupied], sizes[occupied] * 1.0, np.empty((len(occupied), 0)))


class Design:
    """The columns ``[terms[cell], covariates]`` of some samples, never built in full."""

    def __init__(self, terms: np.ndarray, samples: Samples) -> None:
        lengths = np.bincount(samples.cells)
        occupied = np.flatnonzero(lengths)
        self._lengths = lengths[occupied]
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._terms, self._covariates = terms[occupied], samples.covariates

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the design times a vector."""
        count = self._terms.shape[1]
        by_cell = np.repeat(self._terms @ coefficients[:count], self._lengths)
        return by_cell + self._covariates @ coefficients[count:]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Return the transposed design times a vector or matrix."""
        by_cell = np.add.reduceat(values, self._starts)
        return np.concatenate([self._terms.T @ by_cell, self._covariates.T @ values])

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """Return the weighted products of every two columns."""
        count = self._terms.shape[1]
        right = self.sums(self._covariates * weights[:, None])
        corner = (self._terms.T * np.add.reduceat(weights, self._starts)) @ self._terms
        return np.hstack([np.vstack([corner, right[:count].T]), right])


def whitening(gram: np.ndarray) -> np.ndarray:
    """Return coefficients that make orthonormal columns out of possibly collinear ones."""
    scale = 1 / np.sqrt(np.maximum(np.diag(gram), _COLLINEAR))
    values, vectors = np.linalg.eigh(gram * np.outer(scale, scale))
    is_free = values > _COLLINEAR
    return scale[:, None] * vectors[:, is_free] / np.sqrt(values[is_free])


def fit_logistic(terms: np.ndarray, samples: Samples, nested: Fit | None = None) -> Fit:
    """Fit by damped Newton steps, starting from the fit of a `nested` model if there is one.

    Empty cells, separation and collinear columns are all fine.
    """
    if not len(samples.cells):
        return Fit(0.0, 0, np.empty(0))
    design, cases, sizes = Design(terms, samples), samples.cases, samples.sizes
    basis = whitening(design.gram(sizes))
    ridge = 1e-12 * np.eye(basis.shape[1])
    overall = np.log((cases.sum() + 0.5) / ((sizes - cases).sum() + 0.5))
    logits = np.full(len(cases), overall) if nested is None else nested.logits
    deviance, risks = _evaluate(logits, cases, sizes)
    for _ in range(_MOST_STEPS):
        slope = design.sums(cases - sizes * risks) @ basis
        curvature = basis.T @ design.gram(sizes * risks * (1 - risks)) @ basis
        step = np.linalg.solve(curvature + ridge, slope)
        if slope @ step < _TOLERANCE:
            break
        change = design.times(basis @ step)
        change /= max(1.0, np.abs(change).max() / _LONGEST_STEP)
        while (trial := _evaluate(logits + change, cases, sizes))[0] > deviance + _TOLERANCE:
            change /= 2
        logits, (deviance, risks) = logits + change, trial
    return Fit(deviance, basis.shape[1], logits)


def _evaluate(logits: np.ndarray, cases: np.ndarray, sizes: np.ndarray) -> tuple[float, np.ndarray]:
    small = np.exp(-np.abs(logits))
    misfit = sizes @ (np.log1p(small) + np.maximum(logits, 0)) - cases @ logits
    return 2 * float(misfit), np.where(logits > 0, 1, small) / (1 + small)
