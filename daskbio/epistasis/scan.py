"""Test every set of SNPs of one order."""

import math
import warnings
from typing import Any, Unpack

import xarray as xr

from daskbio.core.context import current
from daskbio.core.errors import LimitError
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.progress import announce, duration
from daskbio.epistasis.adjustment import given_covariates
from daskbio.epistasis.correction import Correction, Settings
from daskbio.epistasis.exhaustive import seconds_per_set, sweep_all
from daskbio.epistasis.filters import Panel, apply_filters
from daskbio.epistasis.reading import StudyLike, as_dataset
from daskbio.epistasis.shortlist import Quota, Shortlist
from daskbio.epistasis.study import Study, prepare
from daskbio.epistasis.verdict import judge_sweeps

_LONG_SECONDS = 3 * 3600
_MOST_SECONDS = 10 * 365 * 86_400


@operation
def scan(
    genotypes: StudyLike,
    *,
    phenotype: PathLike | None = None,
    covariates: PathLike | None = None,
    order: int = 2,
    alpha: float = 0.05,
    top: int = 1000,
    components: int | None = None,
    min_maf: float = 0.05,
    min_call_rate: float = 0.8,
    all_chromosomes: bool = False,
    permutations: int = 0,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Test every set of `order` SNPs for an interaction, and for a joint association.

    A set interacts only if it adds to all its subsets on the logit scale. Hits are refitted with
    the covariates, nearby lead SNPs and, in a structured sample, genotype components.

    Parameters
    ----------
    genotypes
        A study, or files that `read` takes.
    phenotype, covariates
        As for `read`.
    order
        SNPs in a set, from 2 to 5.
    alpha
        The accepted chance of any false interaction; likewise of any false association.
    top
        Sets to list beyond the significant ones.
    components
        Leading genotype components in the refit. By default, those that show structure.
    min_maf, min_call_rate
        SNPs below either are dropped.
    all_chromosomes
        Keep the SNPs on X, Y and mitochondria.
    permutations
        If not 0, correct the associations by this many Westfall-Young label permutations.
    seed
        Seeds the components, the permutations and the calibration sample.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        One row per set along ``interaction`` and along ``association``, best first:
        ``interaction_snp``, ``interaction_p_adjusted``, ``interaction_significant`` and so on.
        The SNPs that passed the filters lie along ``variant``.

    Examples
    --------
    >>> from daskbio import epistasis
    >>> result = epistasis.scan(epistasis.simulate(2, snps=200, effect=1.0))
    >>> bool(result.interaction_significant[0])
    True
    """
    settings = Settings(order, alpha, top, components, seed, permutations)
    filters = {
        "min_maf": min_maf,
        "min_call_rate": min_call_rate,
        "all_chromosomes": all_chromosomes,
    }
    dataset = as_dataset(genotypes, phenotype=phenotype, covariates=covariates)
    panel = checked_panel(dataset, settings, filters)
    check_cost(panel, settings, math.comb(len(panel.counts), order))
    with prepare(panel) as study:
        result = scan_study(study, settings)
    return result.assign_attrs(options=result.attrs["options"] | filters)


def scan_study(study: Study, settings: Settings) -> xr.Dataset:
    """Return the verdict on all sets of a prepared study."""

    def sweep(_: Correction, quota: Quota) -> tuple[Shortlist, float]:
        shortlist = sweep_all(study, quota, "scan", "Testing sets")
        return shortlist, math.comb(study.n_variants, settings.order)

    return judge_sweeps(study, settings, sweep, method="exhaustive")


def checked_panel(dataset: xr.Dataset, settings: Settings, filters: dict[str, Any]) -> Panel:
    """Filter a study, and refuse now whatever would make the verdict fail after the sweep."""
    panel = apply_filters(dataset, **filters)
    settings.check_panel(panel)
    given_covariates(panel)
    return panel


def check_cost(panel: Panel, settings: Settings, sets: float) -> None:
    """Say if testing so many sets takes hours or more, and refuse what would take decades."""
    sets += settings.permutations * math.comb(len(panel.counts), settings.order)
    seconds = sets * seconds_per_set(settings.order, len(panel.is_case))
    estimate = f"Testing {sets:.3g} sets takes about {duration(seconds)} of one core's time."
    advice = "`search` tests the most promising sets within a --budget."
    if settings.permutations:
        advice = "Each permutation tests every set again; use fewer, or none."
    if seconds > _MOST_SECONDS:
        raise LimitError(f"{estimate} The limit is {duration(_MOST_SECONDS)}. {advice}")
    if seconds > _LONG_SECONDS and current().progress:
        announce(f"{estimate} {advice}")
    elif seconds > _LONG_SECONDS:
        warnings.warn(f"{estimate} {advice}", stacklevel=4)
