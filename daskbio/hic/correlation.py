"""Rank correlations. Importing scipy.stats for them would take longer than a small fit."""

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """Rank from 0, giving tied values their mean rank."""
    # Single precision sorts faster, and lets values that differ only by rounding tie.
    return _ranks(values.astype(np.float32))


def ranks_within(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Rank values that are not negative within each stratum, about a mean of 0."""
    # The bits of such numbers sort as the numbers do.
    overall = _ranks(strata.astype(np.int64) << 32 | values.astype(np.float32).view(np.int32))
    sizes = np.bincount(strata)
    return overall - (np.cumsum(sizes) - (sizes + 1) / 2)[strata]


def _ranks(values: np.ndarray) -> np.ndarray:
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


def correlations_by(first: np.ndarray, second: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the correlation within each group, of values that have a mean of 0 there."""
    spread = np.sqrt(np.bincount(groups, first * first) * np.bincount(groups, second * second))
    return np.bincount(groups, first * second) / np.where(spread > 0, spread, 1)
