"""Rank SNPs and sets by how strongly they hint at a larger set, and share a budget among them."""

import numpy as np

from daskbio.epistasis.shortlist import Ranked
from daskbio.epistasis.statistics import cell_genotypes, interaction_tests, order_of

_MOST_FOCUSED_SHARE = 0.6


def rank_clues(sets: np.ndarray, tables: np.ndarray) -> Ranked:
    """Order sets by their own term: in full, as a trend, or between carriers and the rest."""
    order = order_of(tables)
    carrier_cells = np.minimum(cell_genotypes(order), 1) @ 3 ** np.arange(order)[::-1]
    carriers = tables @ np.eye(3**order, dtype=np.float32)[carrier_cells]
    whole, merged = (interaction_tests(counts, -np.inf) for counts in (tables, carriers))
    log_p = np.min([whole.log_p, whole.trend_log_p, merged.log_p], axis=0)
    return Ranked(sets, log_p).select(np.argsort(log_p, kind="stable"))


def focal_snps(singles: np.ndarray, pairs: Ranked, sweeps: int) -> np.ndarray:
    """Return the SNPs that are worth testing with every pair of others, out of so many sweeps.

    With L SNPs that costs L / 2 times the one sweep that completes a pair, but there are also
    L / 2 times as many pairs as SNPs. So a SNP and a pair with equal p-values are equally good
    buys, and the sweeps go to both in one order.
    """
    snps = rank_clues(np.arange(len(singles)), singles)
    costs = np.arange(1, len(singles) + 1) * (len(singles) - 1) / 2
    better_pairs = np.searchsorted(pairs.log_p, snps.log_p)
    return snps.sets[(costs + better_pairs <= sweeps) & (costs <= _MOST_FOCUSED_SHARE * sweeps)]
