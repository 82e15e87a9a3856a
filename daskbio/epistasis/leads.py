"""Nearby lead SNPs. Two imperfect proxies of one causal SNP look like an interacting pair."""

import math

import numpy as np

from daskbio.epistasis.filters import Panel
from daskbio.epistasis.linkage import WINDOW, coordinates
from daskbio.epistasis.logistic import Design, gather, whitening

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


def choose_leads(
    candidates: np.ndarray,
    cells: np.ndarray,
    terms: np.ndarray,
    is_case: np.ndarray,
    covariates: np.ndarray,
) -> list[int]:
    """Choose rows of calls, one by one, that are linked to a set and add to its null model.

    A linear model makes the choice, and only for it does a missing call count as the mean.
    """
    is_called = candidates >= 0
    means = np.maximum(candidates, 0).sum(axis=1) / is_called.sum(axis=1)
    centred = (candidates - means[:, None].astype(np.float32)) * is_called
    linked = np.flatnonzero(_is_linked(centred, cells))
    if not len(linked):
        return []
    samples = gather(cells, is_case, np.column_stack([covariates, centred[linked].T, is_case]))
    if not len(samples.cells):
        return []
    gram, known = Design(terms, samples).gram(samples.sizes), terms.shape[1] + covariates.shape[1]
    explained = gram[known:, :known] @ whitening(gram[:known, :known])
    rest, chosen = gram[known:, known:] - explained @ explained.T, []
    for _ in range(_MOST_LEADS):
        spreads = np.maximum(np.diag(rest), 1e-3)
        statistics = len(samples.cells) * rest[-1, :-1] ** 2 / (spreads[:-1] * spreads[-1])
        best = int(statistics.argmax())
        if statistics[best] < _LEAST_LEAD_STATISTIC:
            break
        chosen.append(int(linked[best]))
        rest = rest - np.outer(rest[best], rest[best]) / spreads[best]
    return chosen


def lead_columns(calls: np.ndarray) -> np.ndarray:
    """Return the additive and dominance terms of some leads by sample, NaN where uncalled."""
    return np.where(np.tile(calls < 0, (2, 1)), np.nan, np.vstack([calls, calls == 1])).T


def _is_linked(centred: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Mark the rows whose mean differs between the cells, by a one-way analysis of variance."""
    sizes = np.bincount(cells + 1)[1:]
    sums = np.array([np.bincount(cells + 1, row)[1:] for row in centred])
    between = (sums**2 / np.maximum(sizes, 1)).sum(axis=1)
    variances = np.einsum("ij,ij->i", centred, centred) / len(cells)
    return between > variances * (np.count_nonzero(sizes) + _LEAST_CORRELATION_STATISTIC)
