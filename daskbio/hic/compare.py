"""Superpose two structures."""

from typing import Unpack

import numpy as np
import xarray as xr

from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.core.seeds import generator
from daskbio.hic.correlation import pearson, spearman
from daskbio.hic.pairs import MOST_PAIRS, Pairs
from daskbio.hic.structures import AXES, as_structure, match_bins, new_structure, positions
from daskbio.hic.superpose import superpose


@operation
def compare(
    structure: xr.Dataset | PathLike,
    reference: xr.Dataset | PathLike,
    *,
    mirror: bool = True,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Lay a structure on a reference by translation, rotation, scaling and reflection.

    Parameters
    ----------
    structure, reference
        Results of `reconstruct` or `simulate`, or anything that `read_structure` takes. Bins are
        matched by chromosome and start.
    mirror
        Allow the mirror image, which contacts cannot tell from the original.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The shared bins, with the moved ``x``, ``y`` and ``z``, ``reference_x`` and so on, and
        each one's ``deviation``. ``value`` holds each ``metric``; ``error`` is the RMSD over the
        reference's radius of gyration.
    """
    structure, reference = as_structure(structure), as_structure(reference)
    own, other = match_bins(structure, reference)
    fixed = positions(reference)[other]
    fit = superpose(positions(structure)[own], fixed, mirror)
    if len(own) ** 2 <= 2 * MOST_PAIRS:
        first, second = np.triu_indices(len(own), 1)
    else:
        first, second = generator(0, "pairs").integers(len(own), size=(2, MOST_PAIRS))
    pairs = Pairs(first, second, first).where(first != second)
    distances = pairs.distances(fit.moved), pairs.distances(fixed)
    metrics = {
        "error": fit.error,
        "rmsd": fit.error * np.sqrt(fixed.var(axis=0).sum()),
        "distance_spearman": spearman(*distances),
        "distance_pearson": pearson(*distances),
        "scale": fit.scale,
        "mirrored": float(fit.mirrored),
        "bins": len(own),
    }
    variables = {
        **{f"reference_{axis}": ("bin", along) for axis, along in zip(AXES, fixed.T, strict=True)},
        "deviation": ("bin", fit.deviation),
        "metric": np.array(list(metrics), object),
        "value": ("metric", np.array(list(metrics.values()), float)),
    }
    placed = [int(np.isfinite(each["x"].to_numpy()).sum()) for each in (structure, reference)]
    attributes = {
        "result": "comparison",
        "options": {"mirror": mirror},
        "dropped": {"bins that only one structure has": sum(placed) - 2 * len(own)},
        "notes": [],
    }
    shared = structure[list(AXES)].isel(bin=own)
    return new_structure(shared, np.arange(len(own)), fit.moved, variables, attributes)
