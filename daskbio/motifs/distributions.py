"""Exact distributions of sums of whole-numbered scores, and q-values."""

import numpy as np


def add_column(chances: np.ndarray, scores: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return the distribution of a sum after one more score, none of which is negative."""
    summed = np.zeros(len(chances) + scores.max())
    for score, probability in zip(scores.tolist(), probabilities.tolist(), strict=True):
        summed[score : score + len(chances)] += probability * chances
    return summed


def upper_tail(chances: np.ndarray) -> np.ndarray:
    """Return the chance of each value or a higher one."""
    return np.minimum(np.cumsum(chances[::-1])[::-1], 1.0)


def q_values(p: np.ndarray, tests: int) -> np.ndarray:
    """Return Benjamini and Hochberg's q-values for the lowest p-values among `tests`."""
    order, q = np.argsort(p, kind="stable")[::-1], np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * tests / np.arange(len(p), 0, -1))
    return np.minimum(q, 1.0)
