"""The median string of each group."""

from dataclasses import asdict
from typing import Any, Unpack

import xarray as xr

from daskbio.core.execution import RunOptions, operation
from daskbio.strings.centers import find_centers, orient
from daskbio.strings.grouping import group_pool
from daskbio.strings.pool import Strings, open_pool
from daskbio.strings.result import label_result
from daskbio.strings.soft import Descent
from daskbio.strings.solvers import Solver


@operation
def median(
    strings: Strings,
    *,
    group_by: Any = None,
    weights: Any = None,
    method: str = "auto",
    either_strand: bool = False,
    tau: float = -4.0,
    step_size: float = 0.5,
    steps: int = 100,
    batch_size: int = 32,
    lengths: int | None = None,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find the string with the least total edit distance to the members of each group.

    Parameters
    ----------
    strings
        A list of strings, a Dataset from `read`, or the path of a file or store.
    group_by
        The name of a column, one label for each string, or a result of `cluster`. By default
        all strings are one group.
    weights
        The name of a column, or one number for each string. They act like repeats.
    method
        ``"auto"`` for local search, ``"soft"`` for the paper's descent on the soft edit distance,
        or one of the baselines ``"greedy"`` and ``"medoid"``.
    either_strand
        Turn reads of DNA or RNA to one strand first.
    tau, step_size, steps, batch_size
        For the soft method: the softness, and the descent's step, steps and minibatch.
    lengths
        For the soft method: try only this many lengths, those nearest the members' first.
    seed
        Fixes the random choices.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``sequence``, ``members`` and ``total_distance`` by ``cluster``, and each string's
        ``distance``.

    Examples
    --------
    >>> median(["kitten", "sitten", "kittin", "kitteen"]).sequence.item()
    'kitten'
    """
    solver = Solver(method, seed, descent=Descent(tau, step_size, steps, batch_size, lengths))
    pool = open_pool(strings, weights, group_by)
    grouping, labels, dropped = group_pool(pool, group_by)
    if either_strand:
        grouping = orient(pool, grouping)
    centers, sampled = find_centers(pool, grouping, solver, "medians")
    options = {"method": method, "either_strand": bool(len(grouping.complements)), "seed": seed}
    options |= asdict(solver.descent) if method == "soft" else {}
    notes = [f"{sampled:,} very large groups were solved on a sample."] if sampled else []
    attrs = {"analysis": "median", "options": options, "dropped": dropped, "notes": notes}
    return label_result(pool, grouping, labels, centers.strings, centers.distances, attrs)
