"""Look for interacting sets where there are too many to test them all."""

import dataclasses
import math
from functools import partial
from typing import TYPE_CHECKING, Unpack

import xarray as xr

from daskbio.core.errors import InputError, check_choice, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.epistasis.correction import Settings
from daskbio.epistasis.dataset import with_losses
from daskbio.epistasis.foraging import forage
from daskbio.epistasis.reading import StudyLike, as_dataset
from daskbio.epistasis.scan import check_cost, checked_panel, scan_study
from daskbio.epistasis.study import Study, prepare
from daskbio.epistasis.verdict import judge_sweeps

if TYPE_CHECKING:
    from daskbio.epistasis.pacoifs.tuning import Tuning


@operation
def search(
    genotypes: StudyLike,
    *,
    order: int,
    method: str = "auto",
    budget: float = 2_000_000_000,
    phenotype: PathLike | None = None,
    covariates: PathLike | None = None,
    alpha: float = 0.05,
    top: int = 1000,
    components: int | None = None,
    min_maf: float = 0.05,
    min_call_rate: float = 0.8,
    all_chromosomes: bool = False,
    permutations: int = 0,
    pacoifs: "Tuning | None" = None,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find interacting sets of `order` SNPs within a budget, corrected for all possible sets.

    Parameters
    ----------
    genotypes
        A study, or files that `read` takes.
    order
        SNPs in a set, from 2 to 5.
    method
        ``"auto"`` tests every set if the budget allows, and otherwise sends ants out from the
        best sets of lower order. ``"pacoifs"`` is the paper's framework.
    budget
        The number of sets to test, those of lower order included.
    phenotype, covariates, alpha, top, components, min_maf, min_call_rate, all_chromosomes
        As for `scan`.
    permutations
        As for `scan`. Each one tests every set, whatever the budget.
    pacoifs
        Settings for the stages of that method.
    seed
        Seeds the ants too.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        As for `scan`. ``attrs["coverage"]`` is the fraction of all sets that was tested.
    """
    settings = Settings(order, alpha, top, components, seed, permutations)
    check_choice("method", method, ("auto", "pacoifs"))
    check_number("budget", budget, 1)
    budget = int(budget)
    if pacoifs is not None and method != "pacoifs":
        raise InputError("The settings of PACOIFS apply only with --method pacoifs.")
    filters = {
        "min_maf": min_maf,
        "min_call_rate": min_call_rate,
        "all_chromosomes": all_chromosomes,
    }
    dataset = as_dataset(genotypes, phenotype=phenotype, covariates=covariates)
    panel = checked_panel(dataset, settings, filters)
    options = {"method": method, "budget": budget, **filters}
    if method == "auto":
        snps = len(panel.counts)
        if budget < (least := min(snps, math.comb(snps, order))):
            raise InputError(
                f"A budget of {budget:,} sets is too small: one sweep of the SNPs needs {least:,}."
            )
        check_cost(panel, settings, min(budget, math.comb(snps, order)))
    with prepare(panel) as study:
        if method == "auto":
            result = _search_study(study, settings, budget)
        else:
            from daskbio.epistasis.pacoifs.framework import run_pacoifs

            result = run_pacoifs(study, settings, budget=budget, tuning=pacoifs)
            options |= dataclasses.asdict(pacoifs) if pacoifs else {}
    return result.assign_attrs(options=result.attrs["options"] | options)


def _search_study(study: Study, settings: Settings, budget: int) -> xr.Dataset:
    if math.comb(study.n_variants, settings.order) <= budget:
        return scan_study(study, settings)
    ants = partial(forage, study, budget=budget, seed=settings.seed)
    result = judge_sweeps(study, settings, ants, method="ants")
    note = (
        f"The search tested about {100 * result.attrs['coverage']:.2g}% of the "
        f"{result.attrs['sets_total']:.3g} sets, and corrects for all of them. It follows "
        "lower-order signal, so it finds a set that has none only about that often."
    )
    return with_losses(result, notes=[note])
