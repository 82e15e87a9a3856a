"""Rank correlations. Importing scipy.stats for them would take longer than a small fit."""

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """Rank from 0, giving tied values their mean rank."""
    # Single precision sorts faster, and lets values that differ only by rounding tie.
    values = values.astype(np.float32)
    order = np.argsort(values)
    in_order = values[order]
    edges = np.flatnonzero(np.concatenate([[True], in_order[1:] != in_order[:-1], [True]]))
    result = np.empty(len(values))
    result[order] = ((edges[:-1] + edges[1:] - 1) / 2).repeat(np.diff(edges))
    return result


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    """Return the correlation, or 0 where either side is constant."""
    if len(first) < 2:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    spread = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread > 0 else 0.0


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Return the rank correlation."""
    return pearson(ranks(first), ranks(second))


def stratified_spearman(first: np.ndarray, second: np.ndarray, strata: np.ndarray) -> float:
    """Return the mean rank correlation within strata, weighted by their sizes."""
    order = np.argsort(strata, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)
    total = sum(len(group) * spearman(first[group], second[group]) for group in groups)
    return total / max(len(strata), 1)
