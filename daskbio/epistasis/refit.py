"""Test hits again by logistic regression, with what a genotype table leaves out."""

import functools
from typing import NamedTuple

import numpy as np

from daskbio.epistasis.adjustment import Adjustment
from daskbio.epistasis.calls import BLOCK_CALLS
from daskbio.epistasis.leads import choose_leads, lead_candidates, lead_columns, linked_rows
from daskbio.epistasis.logistic import Fit, Samples, fit_logistic, gather
from daskbio.epistasis.statistics import PAIR_SCORES, cell_genotypes, log_chi2_tail
from daskbio.epistasis.study import Study, unpack

_SAMPLES_PER_TASK = 2**20
_BYTES_PER_SAMPLE = 2000
"""Choosing among a few dozen leads takes the most."""


class Refit(NamedTuple):
    """The likelihood-ratio tests of one set's interaction."""

    log_p: float
    trend_log_p: float
    leads: list[int]


def refit_interactions(
    study: Study, sets: np.ndarray, marginal_log_p: np.ndarray, adjustment: Adjustment
) -> list[Refit]:
    """Test each set's interaction given the covariates and any lead SNPs linked to it."""
    with_leads = np.column_stack([sets, lead_candidates(study.panel, marginal_log_p, sets)])
    parts = study.map_sets(
        _refit_interactions,
        with_leads,
        sets.shape[1],
        study.is_case,
        adjustment.covariates,
        adjustment.ancestry,
        step="refit interactions",
        label="Refitting interactions",
        **_task_size(study, sets.shape[1], adjustment.covariates),
    )
    return [refit for part in parts for refit in part]


def refit_associations(
    study: Study, sets: np.ndarray, scores: np.ndarray, covariates: np.ndarray
) -> np.ndarray:
    """Return the log p of each set's score (-1 is its whole table), given the covariates."""
    log_p = np.empty(len(sets))
    for score in map(int, np.unique(scores)):
        parts = study.map_sets(
            _refit_associations,
            sets[scores == score],
            score,
            study.is_case,
            covariates,
            step=("refit associations", score),
            label="Refitting associations",
            **_task_size(study, sets.shape[1], covariates),
        )
        log_p[scores == score] = np.concatenate(parts)
    return log_p


def _task_size(study: Study, order: int, covariates: np.ndarray) -> dict[str, int]:
    return {
        "most": max(1, _SAMPLES_PER_TASK // max(study.n_samples, 9**order)),
        "task_bytes": 2 * BLOCK_CALLS + _BYTES_PER_SAMPLE * study.n_samples + 4 * covariates.nbytes,
    }


@functools.cache
def _lower_order_terms(order: int) -> np.ndarray:
    """Return, by cell, the indicators of every genotype combination short of all members."""
    terms = functools.reduce(np.kron, [np.array([[1.0, 0, 0], [1, 1, 0], [1, 0, 1]])] * order)
    return terms[:, ~cell_genotypes(order).all(axis=1)]


def _cells(calls: np.ndarray) -> np.ndarray:
    cells = np.zeros(calls.shape[1], np.int16)
    for member in calls:
        cells = 3 * cells + member
    return np.where((calls < 0).any(axis=0), -1, cells)


def _with_leads(
    calls: np.ndarray, order: int, is_case: np.ndarray, covariates: np.ndarray
) -> Samples:
    """Arrange the samples of a set, whose calls are followed by those of its leads."""
    if covariates.shape[1]:
        columns = np.column_stack([covariates, lead_columns(calls[order:])])
        return gather(_cells(calls[:order]), is_case, columns)
    # Samples that agree in every call make one row.
    groups = gather(_cells(calls), is_case, covariates)
    columns = lead_columns(cell_genotypes(len(calls))[groups.cells, order:].T)
    return groups._replace(cells=groups.cells // 3 ** (len(calls) - order), covariates=columns)


def _log_p(terms: np.ndarray, samples: Samples, null: Fit) -> float:
    full = fit_logistic(terms, samples, null)
    return float(log_chi2_tail(null.deviance - full.deviance, full.rank - null.rank))


def _refit_interactions(
    bits: np.ndarray,
    rows: np.ndarray,
    snps: np.ndarray,
    order: int,
    is_case: np.ndarray,
    covariates: np.ndarray,
    ancestry: np.ndarray,
) -> list[Refit]:
    terms, refits = _lower_order_terms(order), []
    with_trend = np.column_stack([terms, cell_genotypes(order).prod(axis=1)])
    for row in rows:
        members, leads = row[:order], row[:0]
        if len(linked := linked_rows(bits, members, np.setdiff1d(row[order:], members), is_case)):
            calls = unpack(bits[np.r_[members, linked]], len(is_case))
            cells = _cells(calls[:order])
            leads = linked[choose_leads(calls[order:], cells, terms, is_case, covariates)]
        calls = unpack(bits[np.r_[members, leads]], len(is_case))
        # A SNP whose effect differs between populations seems to interact with their markers.
        varying = [member[:, None] * ancestry for member in calls[:order]]
        samples = _with_leads(calls, order, is_case, np.hstack([covariates, *varying]))
        null = fit_logistic(terms, samples)
        log_p = _log_p(np.eye(3**order), samples, null)
        trend_log_p = _log_p(with_trend, samples, null) if order == 2 else 0.0
        refits.append(Refit(log_p, trend_log_p, snps[leads].tolist()))
    return refits


def _refit_associations(
    bits: np.ndarray,
    rows: np.ndarray,
    _: np.ndarray,
    score: int,
    is_case: np.ndarray,
    covariates: np.ndarray,
) -> np.ndarray:
    intercept = np.ones((3 ** rows.shape[1], 1))
    terms = np.eye(len(intercept)) if score < 0 else np.c_[intercept, PAIR_SCORES[score].values]
    log_p = []
    for row in rows:
        samples = gather(_cells(unpack(bits[row], len(is_case))), is_case, covariates)
        log_p.append(_log_p(terms, samples, fit_logistic(intercept, samples)))
    return np.array(log_p)
