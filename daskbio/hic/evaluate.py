"""How far a structure can be trusted."""

import math
from dataclasses import fields
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError, check_number
from daskbio.core.execution import RunOptions, job, operation
from daskbio.core.files import PathLike
from daskbio.hic.balance import Balanced, Bins, balance_map
from daskbio.hic.ensemble import MOST_REPLICATES, uncertainty
from daskbio.hic.fitting import Recipe, fit_half
from daskbio.hic.held_out import HeldOut, Reference
from daskbio.hic.matrix import Matrix, load_matrix
from daskbio.hic.pairs import MOST_PAIRS
from daskbio.hic.reading import as_contacts, cut
from daskbio.hic.reconstruct import reconstruct
from daskbio.hic.scores import paper_scores, straight_line
from daskbio.hic.structures import AXES, as_structure, match_bins, on_all_bins, positions

_USUAL_REPLICATES = 8


@operation
def evaluate(
    contacts: xr.Dataset | PathLike,
    structure: xr.Dataset | PathLike | None = None,
    *,
    held_out: xr.Dataset | PathLike | None = None,
    region: str | None = None,
    resolution: int | None = None,
    method: str | None = None,
    factor: float | None = None,
    balance: str | None = None,
    replicates: int | None = None,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Score a structure against contacts, beside a straight line.

    Parameters
    ----------
    contacts
        A Dataset from `read`, or anything that it takes.
    structure
        A result of `reconstruct`, or anything that `read_structure` takes. By default one is
        fitted to the contacts.
    held_out
        An independent map of the same bins, on which the structure is scored. Without one, a
        structure that `reconstruct` fitted to `contacts` is fitted again to half the reads, and
        scored on the other half.
    region, resolution
        As for `read`, for both maps.
    method
        As for `reconstruct`, when no structure is given.
    balance
        As for `reconstruct`; by default that of the structure, or ``"auto"``.
    factor
        The factor of DPCC and DRMSE; by default the structure's, or the one with the best DPCC.
    replicates
        Resamples for each bin's ``uncertainty``: by default 8 where a refit is possible.
    seed
        Seed of the split, the resamples and the fits.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        The structure, with ``value`` and ``straight_line`` for each ``metric``.
    """
    if replicates is not None:
        check_number("replicates", replicates, 0, MOST_REPLICATES, whole=True)
    if factor is not None:
        check_number("factor", factor, 0.01, 4)
    contacts = as_contacts(contacts, region, resolution)
    other = None if held_out is None else as_contacts(held_out, region, resolution)
    if structure is None:
        structure = reconstruct(
            contacts,
            method=method or "auto",
            factor=factor if method == "3dmax" else None,
            balance=balance or "auto",
            validate=False,
            seed=seed,
        )
    structure = as_structure(structure)
    if method not in (None, "auto", structure.attrs.get("method")):
        raise InputError(
            f"The structure was not fitted by the method {method}. To fit and score that method, "
            "give no structure."
        )
    contacts = _within_span(contacts, structure)
    recipe = _recipe(structure, balance, seed)
    matrix, bins = load_matrix(contacts), Bins.of(contacts)
    balanced = balance_map(matrix, bins, recipe.balance, recipe.min_coverage)
    notes = [*structure.attrs.get("notes", []), *contacts.attrs.get("notes", []), *balanced.notes]
    obstacle = _why_no_refit(structure, matrix, balanced)

    own, placed = match_bins(structure, contacts)
    coordinates, factor = positions(structure)[own], factor or structure.attrs.get("factor")
    found, line = paper_scores(balanced, coordinates, placed, factor)
    scores = {name: (found[name], line[name]) for name in line}
    scores |= _on_all_pairs(balanced, coordinates, placed)
    unseen = None
    if other is not None:
        unseen = _on_second_map(structure, other, balance or "auto", recipe.min_coverage)
    elif obstacle is None:
        try:
            unseen = fit_half(matrix, bins, recipe, 2 * MOST_PAIRS)
        except InputError as error:
            notes.append(f"Half the reads are too few for a held-out score. {error}")
    else:
        notes.append(f"{obstacle} A map that it has not seen can be given as --held-out.")
    if unseen is not None:
        scores["held_out_scc"] = (unseen.held_out_scc, unseen.held_out_scc_straight_line)
        scores["held_out_stratified_scc"] = (unseen.held_out_stratified_scc, 0.0)

    if replicates is None:
        replicates = 0 if obstacle or "uncertainty" in structure else _USUAL_REPLICATES
    if replicates:
        if obstacle:
            raise InputError(f"Replicates need a refit. {obstacle}")
        row = balanced.rows_among(placed)
        spread = uncertainty(balanced, coordinates[row[row >= 0]], row >= 0, recipe, replicates)
        spread = on_all_bins(spread, own[row[row >= 0]], structure.sizes["bin"])
        structure = structure.assign(uncertainty=("bin", spread))
    result = structure.drop_dims("metric", errors="ignore").assign(
        metric=np.array(list(scores), object),
        value=("metric", [value for value, _ in scores.values()]),
        straight_line=("metric", [baseline for _, baseline in scores.values()]),
    )
    result.attrs = {k: v for k, v in structure.attrs.items() if k not in HeldOut._fields}
    options = {"method": recipe.method, "replicates": replicates, "seed": seed}
    return result.assign_attrs(
        unseen._asdict() if unseen else {},
        result="evaluation",
        held_out="split reads" if other is None else "second map",
        factor=found["factor"],
        options={**structure.attrs.get("options", {}), **options},
        dropped={**contacts.attrs.get("dropped", {}), **balanced.dropped},
        notes=list(dict.fromkeys(notes)),
    )


def _within_span(contacts: xr.Dataset, structure: xr.Dataset) -> xr.Dataset:
    """Cut a larger map down to the structure's region, so that refits are of that region."""
    size = contacts.sizes["bin"]
    if structure.sizes["bin"] == size or not structure.attrs.get("bins_named", True):
        return contacts
    is_shared, chromosome = np.zeros(size, bool), Bins.of(contacts).chromosome
    is_shared[match_bins(structure.drop_vars(AXES), contacts)[1]] = True
    follows = pd.Series(is_shared).groupby(chromosome).cummax().to_numpy()
    precedes = pd.Series(is_shared[::-1]).groupby(chromosome[::-1]).cummax().to_numpy()[::-1]
    return cut(contacts, follows & precedes)


def _recipe(structure: xr.Dataset, balance: str | None, seed: int) -> Recipe:
    """Return the options that made a structure, as far as they are known and not overridden."""
    known, method = structure.attrs.get("options", {}), structure.attrs.get("method", "auto")
    options: dict[str, Any] = {f.name: known[f.name] for f in fields(Recipe) if f.name in known}
    if method == "3dmax":
        options["factor"] = structure.attrs["factor"]
    options.update(method=method, balance=balance or options.get("balance", "auto"), seed=seed)
    return Recipe(**options)


def _was_fitted_to(structure: xr.Dataset, matrix: Matrix) -> bool:
    return math.isclose(structure.attrs.get("fingerprint", math.nan), matrix.fingerprint())


def _why_no_refit(structure: xr.Dataset, matrix: Matrix, balanced: Balanced) -> str | None:
    if not balanced.is_raw:
        return "The structure cannot be fitted again, as a normalised map has no reads to hold out."
    if not _was_fitted_to(structure, matrix):
        return (
            "The structure is not daskbio's fit to this map and region, so fitting the map again "
            "would say nothing about it."
        )
    return None


def _on_all_pairs(
    balanced: Balanced, coordinates: np.ndarray, placed: np.ndarray
) -> dict[str, tuple[float, float]]:
    reference = Reference.of(balanced, placed)
    line = reference.correlation(straight_line(placed))
    return {
        "all_pairs_scc": (reference.correlation(coordinates), line),
        # Along a diagonal the line's distances are all equal.
        "all_pairs_stratified_scc": (reference.stratified(coordinates)[0], 0.0),
    }


def _on_second_map(
    structure: xr.Dataset, contacts: xr.Dataset, balance: str, min_coverage: float
) -> HeldOut:
    with job("held-out map"):
        contacts = _within_span(contacts, structure)
        matrix = load_matrix(contacts)
        if _was_fitted_to(structure, matrix):
            raise InputError("The held-out map is the one that the structure was fitted to.")
        balanced = balance_map(matrix, Bins.of(contacts), balance, min_coverage)
    own, placed = match_bins(structure, contacts)
    return Reference.of(balanced, placed).held_out(positions(structure)[own])
