"""How far a structure can be trusted."""

from dataclasses import fields, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError, check_number
from daskbio.core.execution import RunOptions, job, operation
from daskbio.core.files import PathLike
from daskbio.hic.balance import Balanced, Bins, balance_map
from daskbio.hic.ensemble import MOST_REPLICATES, uncertainty
from daskbio.hic.fitting import Recipe, choose_method, fit_map
from daskbio.hic.held_out import Reference, split_map
from daskbio.hic.matrix import Matrix, load_matrix
from daskbio.hic.reading import as_contacts, cut
from daskbio.hic.reconstruct import reconstruct
from daskbio.hic.scores import paper_scores, straight_line
from daskbio.hic.structures import AXES, as_structure, match_bins, on_all_bins, positions

_USUAL_REPLICATES = 8
_Scores = dict[str, tuple[float, float]]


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
        An independent map of the same bins, on which the structure is scored. Without one, the
        structure's method is fitted to half the reads and scored on the other half.
    region, resolution
        As for `read`, for both maps.
    method, balance
        As for `reconstruct`; by default those of the structure, or ``"auto"``.
    factor
        The factor of DPCC and DRMSE; by default the structure's, or the one with the best DPCC.
    replicates
        Resamples for each bin's ``uncertainty``: by default 8, or none on a normalised map.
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
            seed=seed,
        )
    structure = as_structure(structure)
    contacts = _within_span(contacts, structure)
    recipe = _recipe(structure, method, balance, seed)
    matrix, bins = load_matrix(contacts), Bins.of(contacts)
    balanced = balance_map(matrix, bins, recipe.balance, recipe.min_coverage)
    notes = [*structure.attrs.get("notes", []), *contacts.attrs.get("notes", []), *balanced.notes]
    if method is not None:
        recipe = replace(recipe, method=choose_method(matrix, bins, balanced, recipe)[0])
    obstacle = _why_no_refit(balanced, recipe)

    own, placed = match_bins(structure, contacts)
    coordinates, factor = positions(structure)[own], factor or structure.attrs.get("factor")
    found, line = paper_scores(balanced, coordinates, placed, factor)
    scores = {name: (found[name], line[name]) for name in line}
    scores |= _correlations("all_pairs", balanced, coordinates, placed)
    if other is not None:
        scores |= _on_second_map(structure, other, balance or "auto", recipe.min_coverage)
    elif obstacle is None:
        scores |= _on_split_reads(matrix, bins, recipe, notes)
    else:
        notes.append(f"{obstacle} A second map can be given as --held-out.")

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
    options = {"method": recipe.method, "replicates": replicates, "seed": seed}
    return result.assign_attrs(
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


def _recipe(structure: xr.Dataset, method: str | None, balance: str | None, seed: int) -> Recipe:
    """Return the options that made a structure, as far as they are known and not overridden."""
    known, made_by = structure.attrs.get("options", {}), structure.attrs.get("method", "auto")
    options: dict[str, Any] = {f.name: known[f.name] for f in fields(Recipe) if f.name in known}
    if method not in (None, made_by):
        options = {name: options[name] for name in ("balance", "min_coverage") if name in options}
    elif made_by == "3dmax":
        options["factor"] = structure.attrs["factor"]
    options.update(method=method or made_by, balance=balance or options.get("balance", "auto"))
    return Recipe(**{**options, "seed": seed})


def _why_no_refit(balanced: Balanced, recipe: Recipe) -> str | None:
    if not balanced.is_raw:
        return "A normalised map has no reads to hold out or resample."
    if recipe.method == "auto":
        return "The structure's method is unknown; give its result folder, or --method."
    return None


def _on_second_map(
    structure: xr.Dataset, contacts: xr.Dataset, balance: str, min_coverage: float
) -> _Scores:
    with job("held-out map"):
        contacts = _within_span(contacts, structure)
        balanced = balance_map(load_matrix(contacts), Bins.of(contacts), balance, min_coverage)
    own, placed = match_bins(structure, contacts)
    return _correlations("held_out", balanced, positions(structure)[own], placed)


def _on_split_reads(matrix: Matrix, bins: Bins, recipe: Recipe, notes: list[str]) -> _Scores:
    try:
        half, rest = split_map(matrix, bins, recipe.balance, recipe.min_coverage, recipe.seed)
        fit = fit_map(half.matrix, half.beads, True, recipe)
        return _correlations("held_out", rest, fit.coordinates, half.kept)
    except InputError as error:
        notes.append(f"Half the reads are too few for a held-out score. {error}")
        return {}


def _correlations(
    name: str, balanced: Balanced, coordinates: np.ndarray, placed: np.ndarray
) -> _Scores:
    reference = Reference.of(balanced, placed)
    line = reference.correlation(straight_line(placed))
    return {
        f"{name}_scc": (reference.correlation(coordinates), line),
        # Along a diagonal the line's distances are all equal.
        f"{name}_stratified_scc": (reference.stratified(coordinates), 0.0),
    }
