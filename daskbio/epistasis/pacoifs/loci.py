"""The locus filter: cut the single-SNP statistics at their largest gap, and rescue pairs."""

from itertools import product
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.execution import RunOptions, operation
from daskbio.core.tasks import collect_tasks
from daskbio.epistasis.calls import Genotypes
from daskbio.epistasis.dataset import with_losses
from daskbio.epistasis.filters import Panel, panel_as_study
from daskbio.epistasis.pacoifs.common import single_tests, testable, tile_bytes, tiles
from daskbio.epistasis.reading import StudyLike
from daskbio.epistasis.study import pack
from daskbio.epistasis.sweeping import Partners, replacement_scores


@operation
def locus_filter(genotypes: StudyLike, **run: Unpack[RunOptions]) -> xr.Dataset:
    """Keep the SNPs above the largest gap in X2, and any pair below it that outdoes the rest.

    A pair is rescued if its X2 exceeds that of the first SNP below the gap. Most do, as their
    table has more degrees of freedom.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The study of the SNPs kept.
    """
    study, panel = testable(genotypes, 2)
    kept = filter_loci(panel)
    dropped = {"SNPs that the locus filter cut": len(panel.variant_id) - len(kept)}
    return with_losses(panel_as_study(study, panel.take(kept)), dropped)


def filter_loci(panel: Panel) -> np.ndarray:
    """Return the SNPs to keep."""
    x2 = single_tests(panel)[0]
    ranked = np.argsort(-x2, kind="stable")
    tail = ranked[np.argmax(-np.diff(x2[ranked])) + 1 :]
    is_kept = np.ones(len(x2), bool)
    is_kept[tail] = False
    # A partner cannot lower X2, so the first SNP of the tail rescues nearly all in one sweep.
    is_kept[_rescued(panel, tail[:1], np.sort(tail), x2[tail[0]], "first")] = True
    is_kept[_rescued(panel, np.flatnonzero(~is_kept), np.sort(tail), x2[tail[0]], "rest")] = True
    return np.flatnonzero(is_kept)


def _rescued(
    panel: Panel, firsts: np.ndarray, seconds: np.ndarray, threshold: float, step: str
) -> np.ndarray:
    samples = len(panel.is_case)
    parts = ([snps[tile] for tile in tiles(len(snps), samples)] for snps in (firsts, seconds))
    found = collect_tasks(
        _members_above,
        list(product(*parts)),
        panel.genotypes,
        panel.is_case.astype(np.uint8),
        threshold,
        step=("locus filter", step),
        task_bytes=tile_bytes(samples),
    )
    return np.concatenate([np.empty(0, np.int64), *found])


def _members_above(
    firsts: np.ndarray,
    seconds: np.ndarray,
    genotypes: Genotypes,
    is_case: np.ndarray,
    threshold: float,
) -> np.ndarray:
    partners = Partners(pack(genotypes.read(seconds)), len(is_case))
    prefixes = np.arange(len(firsts))[:, None]
    x2, _ = replacement_scores(partners, is_case, pack(genotypes.read(firsts)), prefixes)
    exceeds = (x2 > threshold) & (firsts[:, None] != seconds)
    return np.concatenate([firsts[exceeds.any(axis=1)], seconds[exceeds.any(axis=0)]])
