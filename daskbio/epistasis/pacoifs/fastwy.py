"""FastWY: the family-wise threshold for patterns, from permutations of the classes."""

import math
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.epistasis.filters import Panel
from daskbio.epistasis.kernels.tails import least_statistics
from daskbio.epistasis.pacoifs.common import testable
from daskbio.epistasis.pacoifs.patterns import best_patterns, minimum_p_value
from daskbio.epistasis.permutations import scan_permutations
from daskbio.epistasis.reading import StudyLike
from daskbio.epistasis.study import Study, prepare
from daskbio.epistasis.sweeping import Partners, Sweep, all_prefixes


@operation
def fastwy_threshold(
    genotypes: StudyLike,
    *,
    order: int = 2,
    alpha: float = 0.01,
    permutations: int = 1000,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find the p-value below which any pattern falls in only `alpha` of null studies.

    Every permutation tests every pattern of every set, and shuffles within strata. Run it
    before any filter that uses the phenotype.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes.
    order
        SNPs in a pattern, from 2 to 5.
    alpha
        Family-wise error rate.
    permutations
        How many; at least ``1 / alpha``.
    seed
        Fixes the permutations.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``threshold`` (the paper's delta); ``least_support``, the fewest samples with which a
        pattern can reach it (its sigma); and the ``least_p`` of each permutation.
    """
    check_number("order", order, 2, 5, whole=True)
    _, panel = testable(genotypes, order)
    with prepare(panel) as study:
        minima, log_threshold = permute_patterns(study, order, alpha, permutations, seed)
    return xr.Dataset(
        {
            "threshold": math.exp(log_threshold),
            "least_support": least_support(panel, log_threshold),
            "least_p": ("permutation", np.exp(minima)),
        },
        attrs={
            "options": {"order": order, "alpha": alpha, "permutations": permutations, "seed": seed}
        },
    )


def permute_patterns(
    study: Study, order: int, alpha: float, permutations: int, seed: int
) -> tuple[np.ndarray, float]:
    """Return the least pattern log p of each permutation, and the log of the threshold."""
    check_number("alpha", alpha, 0, 1, exclusive=True)
    check_number("permutations", permutations, 1, whole=True)
    allowed = math.floor(alpha * permutations + 1e-9)
    if not allowed:
        raise InputError(f"alpha {alpha:g} needs at least {math.ceil(1 / alpha):,} permutations.")
    minima = scan_permutations(_least_patterns, study, order, permutations, seed)
    # Just short of the first minimum that would be one too many.
    return minima, float(np.sort(minima)[min(allowed, permutations - 1)]) - 1e-8


def least_support(panel: Panel, log_threshold: float) -> int:
    """Return the least support that can reach a threshold; above the cases if none can."""
    cases = int(panel.is_case.sum())
    attainable = minimum_p_value(np.arange(cases + 1), cases, len(panel.is_case) - cases)
    return int((attainable > math.exp(log_threshold)).sum())


def _least_patterns(bits: np.ndarray, classes: np.ndarray, order: int) -> np.ndarray:
    partners, prefixes = Partners(bits, classes.shape[1]), all_prefixes(bits, order)
    minima, cases = np.zeros(len(classes)), int(classes[0].sum())
    fewest = classes.shape[1] - order * int(np.bitwise_count(bits[:, 0] & bits[:, 1]).sum(1).max())
    larger_share = min(1.0, max(cases, classes.shape[1] - cases) / max(fewest, 1))
    for at, is_case in enumerate(classes):
        sweep = Sweep(partners, is_case, prefixes)
        sweep.keep_x2(0.0)
        for found in sweep.batches():
            minima[at] = best_patterns(found.tables, minima[at]).log_p.min(initial=minima[at])
            sweep.keep_x2(_least_x2(minima[at], larger_share))
    return minima


def _least_x2(log_p: float, larger_share: float) -> float:
    """Return an X2 that any table with a cell of this one-sided log p must reach.

    The exact tail is at least the normal tail of the cell's G. G counts a term of X2 at most
    once if it is a surplus and twice if a deficit, and the deficits make up no more of X2 than
    the larger class does of the samples. A table's X2 is at least that of a cell against the rest.
    """
    two_sided, statistic = log_p + math.log(2), np.zeros(1)
    if two_sided < 0:
        least_statistics(two_sided, statistic)
    return float(statistic[0]) / (1 + larger_share)
