"""Nearby lead SNPs. Two imperfect proxies of one causal SNP look like an interacting pair."""

import math

import numpy as np

from daskbio.epistasis.filters import Panel
from daskbio.epistasis.linkage import WINDOW, coordinates
from daskbio.epistasis.logistic import Design, Samples, whitening
from daskbio.epistasis.statistics import count_tables

_LEAD_LOG_P = math.log(1e-3)
_PER_MEMBER = 12
_STRONGEST = 24
"""The strongest SNPs of all are candidates too, in case linkage reaches far or positions err."""
_LEAST_CORRELATION_STATISTIC = 15.0
_LEAST_LEAD_STATISTIC = 6.63
_MOST_LEADS = 3


def lead_candidates(panel: Panel, marginal_log_p: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Return SNPs with a signal of their own for each set, padded with its members."""
    signals = np.flatnonzero(marginal_log_p < _LEAD_LOG_P)
    if not (len(signals) and len(sets)):
        return sets[:, :0]
    places = coordinates(panel)
    signals = signals[np.argsort(places[signals], kind="stable")]

    def strongest(snps: np.ndarray, count: int) -> np.ndarray:
        return snps[np.argsort(marginal_log_p[snps], kind="stable")[:count]]

    members, rows = np.unique(sets, return_inverse=True)
    windows = np.searchsorted(places[signals], places[members, None] + [-WINDOW, WINDOW + 1])
    nearby = np.repeat(members[:, None], min(_PER_MEMBER, len(signals)), axis=1)
    for row, (start, stop) in enumerate(windows):
        best = strongest(signals[start:stop], _PER_MEMBER)
        nearby[row, : len(best)] = best
    anywhere = np.tile(strongest(signals, _STRONGEST), (len(sets), 1))
    return np.column_stack([nearby[rows.ravel()].reshape(len(sets), -1), anywhere])


def linked_rows(
    bits: np.ndarray, members: np.ndarray, candidates: np.ndarray, is_case: np.ndarray
) -> np.ndarray:
    """Return the candidates whose mean differs between a set's cells, by analysis of variance."""
    sets = np.column_stack([np.tile(members, (len(candidates), 1)), candidates])
    counts = count_tables(bits, is_case, sets).sum(axis=1).reshape(-1, 3 ** len(members), 3)
    sizes, genotypes = counts.sum(axis=2), np.arange(3.0)
    shares = counts.sum(axis=1) / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
    means = shares @ genotypes
    between = ((counts @ genotypes - sizes * means[:, None]) ** 2 / np.maximum(sizes, 1)).sum(
        axis=1
    )
    least = np.count_nonzero(sizes, axis=1) + _LEAST_CORRELATION_STATISTIC
    return candidates[between > least * (shares @ genotypes**2 - means**2)]


def choose_leads(
    candidates: np.ndarray,
    cells: np.ndarray,
    terms: np.ndarray,
    is_case: np.ndarray,
    covariates: np.ndarray,
) -> list[int]:
    """Choose rows of calls, one by one, that add to the null model of a set.

    A linear model makes the choice, and only for it does a missing call count as the mean.
    """
    rows = np.flatnonzero((cells >= 0) & ~np.isnan(covariates).any(axis=1))
    if not len(rows):
        return []
    rows = rows[np.argsort(cells[rows], kind="stable")]
    columns = np.vstack(
        [covariates[rows].T, candidates.take(rows, axis=1), is_case[rows]], dtype=float
    )
    for column in covariates.shape[1] + np.flatnonzero(candidates.min(axis=1) < 0):
        is_missing = columns[column] < 0
        called = columns[column, ~is_missing]
        columns[column, is_missing] = called.sum() / max(len(called), 1)
    samples = Samples(cells[rows], columns[-1], np.ones(len(rows)), columns.T)
    gram, known = Design(terms, samples).gram(samples.sizes), terms.shape[1] + covariates.shape[1]
    explained = gram[known:, :known] @ whitening(gram[:known, :known])
    rest, chosen = gram[known:, known:] - explained @ explained.T, []
    for _ in range(_MOST_LEADS):
        spreads = np.maximum(np.diag(rest), 1e-3)
        statistics = len(samples.cells) * rest[-1, :-1] ** 2 / (spreads[:-1] * spreads[-1])
        best = int(statistics.argmax())
        if statistics[best] < _LEAST_LEAD_STATISTIC:
            break
        chosen.append(best)
        rest = rest - np.outer(rest[best], rest[best]) / spreads[best]
    return chosen


def lead_columns(calls: np.ndarray) -> np.ndarray:
    """Return the additive and dominance terms of some leads by sample, NaN where uncalled."""
    return np.where(np.tile(calls < 0, (2, 1)), np.nan, np.vstack([calls, calls == 1])).T
