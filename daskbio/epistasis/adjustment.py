"""The covariates that every refit includes: the user's, the strata and genotype components."""

from typing import NamedTuple

import numpy as np

from daskbio.core.errors import InputError, listing
from daskbio.epistasis.correction import Settings
from daskbio.epistasis.filters import Panel
from daskbio.epistasis.structure import find_ancestry
from daskbio.epistasis.study import Study

_REDUNDANT = 1e-6
_LEAST_UNEXPLAINED = 1e-6
_CURVED_COMPONENTS = 3
_OUTLYING = 4.0
_MOST_VARYING_STRATA = 12


class Adjustment(NamedTuple):
    """Covariates by sample, NaN where one is missing, and what the user should know of them."""

    covariates: np.ndarray
    ancestry: np.ndarray
    """Strata and leading components, along which a SNP's own effect may vary."""
    components: int
    dropped: dict[str, int]
    notes: list[str]


def given_covariates(panel: Panel) -> Adjustment:
    """Return the independent covariates and strata, or say why no refit could use them."""
    values = np.column_stack([panel.covariates, panel.strata])
    is_complete = ~np.isnan(values).any(axis=1)
    status = panel.is_case[is_complete]
    if status.all() or not status.any():
        gaps = np.isnan(panel.covariates).any(axis=0)
        raise InputError(
            "The samples that have every covariate are not of both classes. These have missing "
            f"values: {listing(np.array(panel.covariate_names)[gaps])}."
        )
    basis = np.full((len(status), 1), len(status) ** -0.5)
    kept: list[int] = []
    for column, complete in enumerate(values[is_complete].T):
        complete = complete - complete[0]
        rest = _residual(complete, basis)
        if (size := np.linalg.norm(rest)) > _REDUNDANT * np.linalg.norm(complete):
            basis, kept = np.column_stack([basis, rest / size]), [*kept, column]
    if np.linalg.norm(_residual(status * 1.0, basis)) < _LEAST_UNEXPLAINED:
        raise InputError(
            "The covariates and strata determine the phenotype exactly, so no SNP can add to "
            "them. Leave out whichever restates the phenotype."
        )
    covariates = np.full((len(values), len(kept)), np.nan)
    covariates[is_complete] = basis[:, 1:] * np.sqrt(len(status))

    notes, dropped = [], {}
    if redundant := [name for at, name in enumerate(panel.covariate_names) if at not in kept]:
        dropped["covariates that are constant or follow from others"] = len(redundant)
        notes.append(
            f"These covariates are constant or follow from the others, so they add nothing to "
            f"the refit: {listing(redundant)}."
        )
    if not kept:
        covariates, is_complete = np.empty((len(values), 0)), np.ones(len(values), bool)
    if not is_complete.all():
        dropped["samples without every covariate (in refits only)"] = int((~is_complete).sum())
    strata = panel.strata
    largest = np.argsort(-strata.sum(axis=0), kind="stable")[:_MOST_VARYING_STRATA]
    return Adjustment(covariates, strata[:, largest], 0, dropped, notes)


def full_adjustment(study: Study, settings: Settings) -> Adjustment:
    """Add genotype components to the given covariates."""
    given = given_covariates(study.panel)
    components, memberships = find_ancestry(study, settings.components, settings.seed)
    count, notes = components.shape[1], given.notes
    if count and settings.components is None:
        notes = [
            *notes,
            f"The sample is structured. Hits were refitted with {count} "
            f"genotype component{'s' * (count > 1)}; the plain p-values are not adjusted for that.",
        ]
    # Risk is a step between populations, and a straight line through their scatter misses that.
    curved = np.clip(components[:, :_CURVED_COMPONENTS], -_OUTLYING, _OUTLYING)
    covariates = np.column_stack([given.covariates, components, curved**2, curved**3, memberships])
    return Adjustment(
        covariates, np.column_stack([given.ancestry, curved]), count, given.dropped, notes
    )


def _residual(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    # Twice, since once leaves rounding error along a nearly collinear basis.
    for _ in range(2):
        values = values - basis @ (values @ basis)
    return values
