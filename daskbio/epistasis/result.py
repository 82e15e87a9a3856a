"""The Dataset that a scan or a search returns."""

import dataclasses
import math

import numpy as np
import xarray as xr

from daskbio.core.seeds import generator
from daskbio.epistasis.adjustment import Adjustment
from daskbio.epistasis.correction import Correction, Settings
from daskbio.epistasis.shortlist import MOST_PARTNERS, Shortlist
from daskbio.epistasis.statistics import interaction_tests
from daskbio.epistasis.study import Study

Rows = dict[str, np.ndarray]
"""Columns by name, with one entry for each set."""

_FIRST_COLUMNS = ("n", "statistic", "df", "p", "p_adjusted", "significant", "clump", "linked")
_MORE_DIMENSIONS = {"variant": ("member",), "snp": ("member",), "table": ("status", "cell")}
_CALIBRATION_DRAWS = 2000
_WELL_FILLED = 5


def build_result(
    study: Study,
    settings: Settings,
    correction: Correction,
    findings: dict[str, Rows],
    *,
    method: str,
    tested: float,
    adjustment: Adjustment,
) -> xr.Dataset:
    """Label the finished rows, and add the SNPs, a calibration sample and the attributes."""
    panel, variables = study.panel, {}
    for kind, rows in findings.items():
        columns = {name: rows[name] for name in _FIRST_COLUMNS} | rows
        for name, column in {"snp": panel.variant_id[rows["variant"]], **columns}.items():
            variables[f"{kind}_{name}"] = (kind, *_MORE_DIMENSIONS.get(name, ())), column
    sizes = study.singles.sum(axis=1)
    draws = interaction_tests(study.tables(_random_sets(study.n_variants, settings)))
    variables |= {
        "variant_id": (("variant",), panel.variant_id),
        "chrom": (("variant",), panel.chrom),
        "position": (("variant",), panel.position),
        "minor_allele": (("variant",), panel.minor_allele),
        "major_allele": (("variant",), panel.major_allele),
        "maf": (("variant",), sizes @ np.arange(3) / (panel.ploidy * sizes.sum(axis=1))),
        "flipped": (("variant",), panel.genotypes.is_flipped),
        "marginal_p": (("variant",), np.exp(correction.marginal_log_p)),
        "calibration_p": (("draw",), np.exp(draws.log_p[draws.df > 0])),
        "calibration_p_calibrated": (("draw",), np.exp(draws.calibrated_log_p[draws.df > 0])),
    }
    total, cases = float(math.comb(study.n_variants, settings.order)), int(panel.is_case.sum())
    notes = [*panel.notes, *adjustment.notes]
    if not draws.df.any() and not len(findings["interaction"]["n"]):
        notes.append("The tables are too sparse to test: empty cells leave no interaction to fit.")
    attributes = {
        "order": settings.order,
        "method": method,
        "samples": study.n_samples,
        "cases": cases,
        "controls": study.n_samples - cases,
        "sets_total": total,
        "sets_tested": float(tested),
        "coverage": min(1.0, tested / total),
        "components": adjustment.components,
        "dropped": panel.dropped | adjustment.dropped,
        "notes": notes,
        "options": dataclasses.asdict(settings),
    }
    # The fast path keeps arrays of strings away from pandas, which would change their type.
    labelled = {name: xr.Variable(*parts, fastpath=True) for name, parts in variables.items()}
    return xr.Dataset(labelled, attrs=attributes).set_coords("variant_id")


def result_notes(
    study: Study, correction: Correction, shortlist: Shortlist, room: int, rows: Rows
) -> list[str]:
    """Say what was cut short or overturned, given the interactions before the choice of rows."""
    notes = []
    rarer = min(study.is_case.sum(), (study.is_case == 0).sum())
    if rarer < _WELL_FILLED * (cells := (study.panel.ploidy + 1) ** correction.order):
        notes.append(
            f"The tables are sparse: the smaller class has {rarer:,} samples for {cells} cells, "
            "so only very strong effects can be significant."
        )
    if shortlist.passing > (listed := len(shortlist.hits.sets)) >= room:
        notes.append(
            f"Up to {shortlist.passing:,} sets passed the interaction threshold. Only {listed:,} "
            f"were refitted and listed: the best {room:,}, and the best set of further SNPs. "
            "Raise --top, or thin the SNPs by linkage, to see more."
        )
    if len(shortlist.joint_hits.sets) == room:
        notes.append(f"Only the best {room:,} joint associations were refitted and listed.")
    log_p = math.log(10) * rows["log10_p"]
    passed = correction.adjust_interactions(rows["variant"], log_p) <= correction.log_alpha
    if overturned := int((passed & ~rows["significant"]).sum()):
        notes.append(
            f"{overturned:,} of the sets with a low plain p did not hold up to the allowance for "
            "small cells, covariates and nearby lead SNPs."
        )
    if correction.anchors:
        notes.append(
            f"{correction.anchors:,} of the SNPs {'is' if correction.anchors == 1 else 'are'} "
            f"significant alone. The joint associations list at most {MOST_PARTNERS} sets for "
            "each; their gain shows what the other members add."
        )
    return notes


def _random_sets(snps: int, settings: Settings) -> np.ndarray:
    draws = generator(settings.seed, "calibration").integers(
        snps, size=(_CALIBRATION_DRAWS, settings.order)
    )
    sets = np.unique(np.sort(draws, axis=1), axis=0)
    return sets[(np.diff(sets, axis=1) > 0).all(axis=1)]
