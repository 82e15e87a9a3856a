"""The whole of PACOIFS: filters, threshold, regions and ants, then the usual verdict."""

import dataclasses
import math

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, listing
from daskbio.epistasis.correction import Correction, Settings
from daskbio.epistasis.filters import Panel
from daskbio.epistasis.pacoifs.ants import Rules
from daskbio.epistasis.pacoifs.blocks import filter_blocks
from daskbio.epistasis.pacoifs.colony import run_colony
from daskbio.epistasis.pacoifs.common import Candidates, bonferroni
from daskbio.epistasis.pacoifs.elimination import needed_members
from daskbio.epistasis.pacoifs.fastwy import least_support, permute_patterns
from daskbio.epistasis.pacoifs.grdc import choose_regions, coverage
from daskbio.epistasis.pacoifs.loci import filter_loci
from daskbio.epistasis.pacoifs.macs import find_regions
from daskbio.epistasis.pacoifs.patterns import best_patterns, pattern_names
from daskbio.epistasis.pacoifs.tuning import Tuning
from daskbio.epistasis.statistics import association_tests
from daskbio.epistasis.study import Study
from daskbio.epistasis.verdict import judge_sets

_GROUP_SAMPLES = 2
"""Samples behind a region. At FastWY's least support, regions hold almost no set."""


def run_pacoifs(
    study: Study, settings: Settings, *, budget: int, tuning: Tuning | None = None
) -> xr.Dataset:
    """Search a prepared study, and judge the finds against the whole space of sets."""
    tuning, order, snps = tuning or Tuning(), settings.order, study.n_variants
    notes: list[str] = []
    minima, log_threshold = None, bonferroni(settings.alpha, snps, order)
    if settings.permutations:
        minima, log_threshold = permute_patterns(
            study, order, settings.alpha, settings.permutations, settings.seed
        )
        notes.append(
            f"FastWY: a pattern is significant below p = {math.exp(log_threshold):.2g}, which "
            f"takes at least {least_support(study.panel, log_threshold):,} samples."
        )

    kept, pairs = np.arange(snps), Candidates.none(2)
    is_filtered = math.comb(snps, 2) <= budget // 2
    if is_filtered:
        kept, pairs = _filter(study.panel, tuning, settings)
        budget -= math.comb(snps, 2)
    else:
        notes.append("The block and locus filters test all pairs, which the budget does not allow.")
    panel = study.panel.take(kept)
    holds = _regions(panel, tuning, settings)
    tuning = _within_budget(tuning, budget // len(holds), order, notes)
    rules = Rules.of(tuning, order, log_threshold, minima is not None, settings.seed)
    main_threshold = bonferroni(settings.alpha, snps, 1)
    colony = run_colony(panel, list(map(np.flatnonzero, holds)), rules, tuning, main_threshold)
    sets = kept[colony.found.sets]
    notes += _reductions(study, sets, rules.order, settings.alpha)

    held = coverage(holds, order)
    notes.append(
        f"PACOIFS kept {len(kept):,} of {snps:,} SNPs, and its ants searched {len(holds):,} "
        f"region{'s' * (len(holds) > 1)} that hold{'s' * (len(holds) == 1)} {held:.0%} of their "
        "sets. Sets that they did not meet may interact too; the correction is for all."
    )
    if order == 2 and is_filtered:
        notes.append("All pairs had the block filter's table test, and its best were judged too.")
        sets = np.unique(np.vstack([sets, pairs.sets]), axis=0)
    tested = _sets_met(held * math.comb(len(kept), order), holds, tuning, order)
    result = judge_sets(study, sets, settings, method="pacoifs", tested=tested)
    if minima is not None:
        result = _with_patterns(result, Correction.of(study.panel, settings, minima))
    return result.assign_attrs(notes=[*result.attrs["notes"], *notes])


def _filter(panel: Panel, tuning: Tuning, settings: Settings) -> tuple[np.ndarray, Candidates]:
    """Return the SNPs that pass both filters, and the significant pairs that the first met."""
    dense, pairs = filter_blocks(panel, tuning.block_size, settings.alpha)
    kept = dense[filter_loci(panel.take(dense))]
    return kept if len(kept) >= settings.order else np.arange(len(panel.counts)), pairs


def _regions(panel: Panel, tuning: Tuning, settings: Settings) -> np.ndarray:
    holds, _ = find_regions(panel.genotypes, tuning.regions, _GROUP_SAMPLES, settings.seed)
    chosen = choose_regions(holds, tuning.similarity, settings.order)
    return holds[chosen] if len(chosen) else np.ones((1, holds.shape[1]), bool)


def _within_budget(tuning: Tuning, budget: int, order: int, notes: list[str]) -> Tuning:
    """Cut the iterations to the sets that one region may test."""
    per_iteration = tuning.ants * (1 + order * tuning.swaps)
    if budget < per_iteration:
        raise InputError(
            f"The budget leaves {budget:,} sets for each region, but one iteration of its ants "
            f"tests {per_iteration:,}. Raise --budget, or lower --ants or --swaps."
        )
    iterations = min(tuning.iterations, budget // per_iteration)
    if iterations < tuning.iterations:
        notes.append(f"The budget allowed {iterations:,} of {tuning.iterations:,} iterations.")
    return dataclasses.replace(tuning, iterations=iterations)


def _sets_met(reachable: float, holds: np.ndarray, tuning: Tuning, order: int) -> float:
    """Estimate the different sets that the ants tested, as if they drew them at random."""
    swaps = np.minimum(holds.sum(axis=1) - order, tuning.swaps)
    trials = tuning.iterations * tuning.ants * float((1 + order * swaps).sum())
    return round(-reachable * math.expm1(-trials / reachable)) if reachable else 1


def _reductions(study: Study, sets: np.ndarray, order: int, alpha: float) -> list[str]:
    """Name the smaller sets to which backward elimination cuts the significant ones."""
    tables = study.tables(sets)
    passes = association_tests(tables).log_p <= bonferroni(alpha, study.n_variants, order)
    is_needed = needed_members(tables[passes], order, bonferroni(alpha, study.n_variants, 1))
    cores = {
        " x ".join(study.panel.variant_id[members[needed]]): None
        for members, needed in zip(sets[passes], is_needed, strict=True)
        if not needed.all()
    }
    if not cores:
        return []
    return [f"Backward elimination cut significant sets down to: {listing(cores)}."]


def _with_patterns(result: xr.Dataset, correction: Correction) -> xr.Dataset:
    """Add each association's best pattern, corrected by the minima of FastWY."""
    best = best_patterns(result["association_table"].to_numpy())
    columns = {
        "pattern": pattern_names(best.cell, correction.order),
        "pattern_p": np.exp(best.log_p),
        "pattern_p_adjusted": np.exp(correction.adjust_associations(best.log_p)),
    }
    return result.assign(
        {
            f"association_{name}": xr.Variable("association", column, fastpath=True)
            for name, column in columns.items()
        }
    )
