"""GRDC: choose few regions, unlike each other and like all the others."""

import math
import operator
from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.errors import check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.seeds import generator
from daskbio.core.tasks import reduce_tasks
from daskbio.epistasis.calls import BLOCK_CALLS, snp_blocks

_SAMPLED_SETS = 20_000


@operation
def select_regions(
    regions: xr.Dataset, *, similarity: float = 0.35, order: int = 2, **run: Unpack[RunOptions]
) -> xr.Dataset:
    """Choose an independent dominating set of the graph of similar regions.

    The region with most neighbours is taken, and leaves the graph with them, until none is left.

    Parameters
    ----------
    regions
        From `macs_regions`.
    similarity
        Jaccard similarity above which two regions are neighbours.
    order
        Size of the sets to be searched. Smaller regions are left out.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The chosen regions. The attribute ``coverage`` is the share of all sets that lie within
        one of them, estimated from a sample of sets.
    """
    check_number("order", order, 1, min(5, regions.sizes["variant"]), whole=True)
    holds = regions["holds"].to_numpy()
    chosen = choose_regions(holds, similarity, order)
    return regions.isel(region=chosen).assign_attrs(coverage=coverage(holds[chosen], order))


def choose_regions(holds: np.ndarray, similarity: float, order: int) -> np.ndarray:
    """Return the numbers of the chosen regions, in the order of choice."""
    check_number("similarity", similarity, 0, 1)
    shared = reduce_tasks(
        _shared_snps,
        [holds[:, snps] for snps in snp_blocks(holds.shape[::-1])],
        combine=operator.iadd,
        initial=np.zeros((len(holds),) * 2, np.float32),
        task_bytes=4 * (BLOCK_CALLS + len(holds) ** 2),
    )
    sizes = shared.diagonal()
    is_left = sizes >= order
    is_alike = (shared > similarity * (sizes[:, None] + sizes - shared)) & is_left
    np.fill_diagonal(is_alike, is_left)
    degrees, chosen = is_alike.sum(axis=1), []
    while is_left.any():
        chosen.append(np.where(is_left, degrees, -1).argmax())
        leaving = is_alike[chosen[-1]] & is_left
        is_left &= ~leaving
        degrees -= is_alike[:, leaving].sum(axis=1)
    return np.array(chosen, np.int64)


def coverage(holds: np.ndarray, order: int) -> float:
    """Estimate the share of all sets that lie within some region."""
    if len(holds) == 1:
        return math.comb(int(holds.sum()), order) / math.comb(holds.shape[1], order)
    sets = np.sort(generator(0, "coverage").integers(holds.shape[1], size=(_SAMPLED_SETS, order)))
    sets = sets[(np.diff(sets) > 0).all(axis=1)]
    homes = np.packbits(holds, axis=0).T
    return float(np.bitwise_and.reduce(homes[sets], axis=1).any(axis=1).mean())


def _shared_snps(holds: np.ndarray) -> np.ndarray:
    # Whole numbers below 2 ** 24 are exact in float32, so the order of summing does not matter.
    indicators = holds.astype(np.float32)
    return indicators @ indicators.T
