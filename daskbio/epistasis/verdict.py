"""From a shortlist to the rows of a result: exact tests, corrections, refits and clumps."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from daskbio.epistasis.adjustment import Adjustment, full_adjustment
from daskbio.epistasis.correction import Correction, Settings, evidence
from daskbio.epistasis.exhaustive import sweep_all
from daskbio.epistasis.linkage import are_linked, label_clumps
from daskbio.epistasis.refit import refit_associations, refit_interactions
from daskbio.epistasis.result import Rows, build_result, result_notes
from daskbio.epistasis.shortlist import Quota, Shortlist, most_hits
from daskbio.epistasis.statistics import (
    PAIR_SCORES,
    association_tests,
    interaction_tests,
    joint_log_p,
    least_expected,
    member_tables,
)
from daskbio.epistasis.study import Study

_TEST_NAMES = np.array([*(score.model for score in PAIR_SCORES), "table"], object)


def judge_sweeps(
    study: Study,
    settings: Settings,
    sweep: Callable[[Correction, Quota], tuple[Shortlist, float]],
    *,
    method: str,
) -> xr.Dataset:
    """Return the result of a method that gives a shortlist and the number of sets tested."""
    correction = _correction(study, settings)
    early_hits = _small_tier_hits(study, correction)
    # A hit of a small tier may take the place of one of the best others.
    quota = Quota.of(correction, settings.top + len(early_hits) * (settings.top > 0), settings.top)
    shortlist, tested = sweep(correction, quota)
    return _judge(study, settings, correction, shortlist, early_hits, method, tested)


def judge_sets(
    study: Study, sets: np.ndarray, settings: Settings, *, method: str, tested: float
) -> xr.Dataset:
    """Return the result for candidates found by any means, corrected for the whole space."""
    correction, tables = _correction(study, settings), study.tables(sets)
    quota = Quota.of(correction, settings.top, settings.top)
    log_p = evidence(interaction_tests(tables), settings.order)
    passes = correction.adjust_interactions(sets, log_p) <= correction.log_alpha
    early_hits = np.sort(sets[passes & (log_p > quota.threshold)], axis=1)
    quota = dataclasses.replace(quota, others=quota.others + len(early_hits))
    shortlist = quota.shortlist_of(sets, tables)
    return _judge(study, settings, correction, shortlist, early_hits, method, tested)


def _correction(study: Study, settings: Settings) -> Correction:
    minima = None
    if settings.permutations:
        from daskbio.epistasis.permutations import permutation_minima

        minima = permutation_minima(study, settings.order, settings.permutations, settings.seed)
    return Correction.of(study.panel, settings, minima)


def _small_tier_hits(study: Study, correction: Correction) -> np.ndarray:
    """Return the pairs that pass the looser threshold of a tier of strong SNPs."""
    hits = [np.empty((0, correction.order), np.int64)]
    for tier, size in enumerate(correction.tiers[:-1]):
        snps = np.flatnonzero(correction.standing < size)
        threshold = correction.log_alpha - float(correction.log_factor(tier))
        quota = Quota(2, threshold, -math.inf, 0, 0, 0 * snps, 0, correction.is_balanced[snps])
        hits.append(snps[sweep_all(study.subset(snps), quota, ("tier", size)).hits.sets])
    return np.unique(np.concatenate(hits), axis=0)


def _judge(
    study: Study,
    settings: Settings,
    correction: Correction,
    shortlist: Shortlist,
    early_hits: np.ndarray,
    method: str,
    tested: float,
) -> xr.Dataset:
    adjustment = full_adjustment(study, settings)
    sets = np.unique(np.vstack([early_hits, shortlist.hits.sets, shortlist.others.sets]), axis=0)
    interactions = _interaction_rows(study, sets, correction, adjustment)
    sets = np.unique(np.vstack([shortlist.joint_hits.sets, shortlist.joint_others.sets]), axis=0)
    associations = _association_rows(study, sets, correction, adjustment.covariates)
    notes = result_notes(study, correction, shortlist, most_hits(settings.top), interactions)
    return build_result(
        study,
        settings,
        correction,
        {
            "interaction": _finished(study, interactions, "log10_p", settings.top),
            "association": _finished(study, associations, "log10_p_test", settings.top),
        },
        method=method,
        tested=tested,
        adjustment=adjustment._replace(notes=[*adjustment.notes, *notes]),
    )


def _interaction_rows(
    study: Study, sets: np.ndarray, correction: Correction, adjustment: Adjustment
) -> Rows:
    tables = study.tables(sets)
    tests = interaction_tests(tables)
    log_p = evidence(tests, correction.order)
    refitted = np.flatnonzero(correction.adjust_interactions(sets, log_p) < 0)
    refits = refit_interactions(study, sets[refitted], correction.marginal_log_p, adjustment)
    refit_log_p, leads = np.full(len(sets), np.nan), np.full(len(sets), "", object)
    for row, refit in zip(refitted, refits, strict=True):
        # A test counts only as far as both the table and the refit bear it out.
        whole = max(tests.calibrated_log_p[row], refit.log_p)
        log_p[row] = min(whole, max(tests.trend_log_p[row], refit.trend_log_p))
        refit_log_p[row] = min(refit.log_p, refit.trend_log_p)
        leads[row] = ",".join(study.panel.variant_id[refit.leads])
    adjusted = correction.adjust_interactions(sets, log_p)
    return {
        **_common_columns(sets, tables, tests.statistic, tests.df, tests.log_p),
        **_verdict_columns(adjusted, refit_log_p, correction),
        "p_trend": np.exp(tests.trend_log_p)
        if correction.order == 2
        else np.full(len(sets), np.nan),
        "tier": np.array(correction.tiers)[correction.tier_of(sets)],
        "leads": leads,
    }


def _association_rows(
    study: Study, sets: np.ndarray, correction: Correction, covariates: np.ndarray
) -> Rows:
    tables = study.tables(sets)
    table = association_tests(tables)
    log_p, scores = joint_log_p(tables, correction.is_balanced[sets])
    refitted = correction.adjust_associations(log_p) < math.log(1 - 1e-9)
    refit_log_p = np.full(len(sets), np.nan)
    refit_log_p[refitted] = refit_associations(study, sets[refitted], scores[refitted], covariates)
    adjusted = correction.adjust_associations(np.fmax(log_p, refit_log_p))
    best_alone = np.max([association_tests(single).g for single in member_tables(tables)], axis=0)
    return {
        **_common_columns(sets, tables, np.minimum(table.x2, table.g), table.df, table.log_p),
        **_verdict_columns(adjusted, refit_log_p, correction),
        "test": _TEST_NAMES[scores],
        "p_test": np.exp(log_p),
        "log10_p_test": log_p / math.log(10),
        "gain": np.maximum(table.g - best_alone, 0),
    }


def _common_columns(
    sets: np.ndarray, tables: np.ndarray, statistic: np.ndarray, df: np.ndarray, log_p: np.ndarray
) -> Rows:
    return {
        "variant": sets,
        "table": tables,
        "n": tables.sum(axis=(1, 2)),
        "statistic": statistic,
        "df": df,
        "p": np.exp(log_p),
        "log10_p": log_p / math.log(10),
    }


def _verdict_columns(adjusted: np.ndarray, refit_log_p: np.ndarray, correction: Correction) -> Rows:
    return {
        "p_adjusted": np.exp(adjusted),
        "significant": adjusted <= correction.log_alpha + 1e-12,
        "p_refit": np.exp(refit_log_p),
    }


def _finished(study: Study, rows: Rows, merit: str, top: int) -> Rows:
    """Keep the significant rows and the `top` others by `merit`; order and label them."""
    others = np.flatnonzero(~rows["significant"])
    best_others = others[np.argsort(rows[merit][others], kind="stable")[:top]]
    kept = np.sort(np.r_[np.flatnonzero(rows["significant"]), best_others])
    kept = kept[np.lexsort((rows["log10_p"][kept], rows["p_adjusted"][kept]))]
    finished: dict[str, Any] = {name: column[kept] for name, column in rows.items()}
    sets, tables, is_hit = finished["variant"], finished["table"], finished["significant"]
    clumps = np.zeros(len(sets), np.int64)
    clumps[is_hit] = label_clumps(study, sets[is_hit])
    return {
        **finished,
        "clump": clumps,
        "linked": are_linked(study.panel, sets, tables),
        "least_expected": least_expected(tables),
    }
