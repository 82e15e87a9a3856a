"""Regions: maximal allelic common subsequences (MACS) of groups of samples."""

import math
from itertools import combinations
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import LimitError, check_number
from daskbio.core.execution import RunOptions, memory_budget, operation
from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.epistasis.calls import BLOCK_CALLS, Source, snp_blocks
from daskbio.epistasis.formats.spill import source_of
from daskbio.epistasis.pacoifs.tuning import MOST_REGIONS
from daskbio.epistasis.reading import StudyLike, as_dataset


@operation
def macs_regions(
    genotypes: StudyLike,
    *,
    regions: int = 1000,
    samples: int = 2,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find, for random groups of samples, the SNPs at which a whole group has one genotype.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes. It needs no phenotype.
    regions
        Groups to draw. If the study has no more than this, all are taken.
    samples
        Samples in a group (the paper's sigma).
    seed
        Fixes the groups.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``holds`` (dimensions ``region`` and ``variant``), and the ids of each region's samples
        in ``group``.
    """
    study = as_dataset(genotypes)
    holds, groups = find_regions(source_of(study), regions, samples, seed)
    return xr.Dataset(
        {
            "holds": (("region", "variant"), holds),
            "group": (("region", "member"), study["sample_id"].to_numpy()[groups]),
        },
        {"variant_id": study["variant_id"].variable},
        {"options": {"regions": regions, "samples": samples, "seed": seed}},
    )


def find_regions(
    source: Source, regions: int, samples: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return which SNPs each region holds, and the samples that define it."""
    snps, total = source.shape
    check_number("regions", regions, 1, MOST_REGIONS, whole=True)
    check_number("samples", samples, 2, min(total, 1000), whole=True)
    if 3 * regions * snps > memory_budget():
        raise LimitError(
            f"{regions:,} regions of {snps:,} SNPs need {3 * regions * snps / 1e9:.1f} GB. "
            "Ask for fewer regions, or raise the memory limit."
        )
    if math.comb(total, samples) <= regions:
        groups = np.array(list(combinations(range(total), samples)))
    else:
        random = generator(seed, "macs")
        groups = np.array([random.choice(total, samples, replace=False) for _ in range(regions)])
    blocks = snp_blocks((snps, max(total, groups.size)))
    parts = collect_tasks(_agreement, blocks, source, groups, task_bytes=4 * BLOCK_CALLS)
    return np.concatenate(parts, axis=1), groups


def _agreement(snps: slice, source: Source, groups: np.ndarray) -> np.ndarray:
    calls = source.read(snps, groups.T.ravel()).reshape(-1, *groups.T.shape)
    return ((calls == calls[:, :1]).all(axis=1) & (calls[:, 0] >= 0)).T
