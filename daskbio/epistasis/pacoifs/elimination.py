"""Backward elimination: drop the members that add nothing to a set."""

import numpy as np

from daskbio.epistasis.statistics import association_tests, log_chi2_tail


def needed_members(tables: np.ndarray, order: int, log_threshold: float) -> np.ndarray:
    """Mark the members that are left when the least useful is dropped until all are needed.

    A member is needed if the rise in G that it brings passes the threshold. Smaller sets use
    the margins of the full table, so every comparison is on the same samples.
    """
    cubes = tables.reshape(len(tables), 2, *(3,) * order).copy()
    is_needed, rows = np.ones((len(tables), order), bool), np.arange(len(tables))
    for _ in range(order - 1):
        whole = association_tests(cubes.reshape(tables.shape))
        margins = [_without(cubes, member) for member in range(order)]
        log_p = np.empty(is_needed.shape)
        for member, margin in enumerate(margins):
            rest = association_tests(margin.reshape(tables.shape))
            gain, df = np.maximum(whole.g - rest.g, 0), np.maximum(whole.df - rest.df, 1)
            log_p[:, member] = np.where(is_needed[:, member], log_chi2_tail(gain, df), -np.inf)
        weakest = log_p.argmax(axis=1)
        for member, margin in enumerate(margins):
            drops = (weakest == member) & (log_p[rows, weakest] > log_threshold)
            cubes[drops], is_needed[drops, member] = margin[drops], False
    return is_needed


def _without(cubes: np.ndarray, member: int) -> np.ndarray:
    """Pool a member's genotypes into its first, which keeps the shape of the tables."""
    pooled = np.zeros_like(cubes)
    np.moveaxis(pooled, 2 + member, 0)[0] = cubes.sum(axis=2 + member)
    return pooled
