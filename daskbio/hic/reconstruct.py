"""From a contact map to a structure."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from daskbio.core.errors import InputError, check_number
from daskbio.core.execution import RunOptions, operation
from daskbio.core.files import PathLike
from daskbio.hic.balance import Balanced, Bins, balance_map
from daskbio.hic.count_model import CountFit
from daskbio.hic.distance_model import DistanceFit
from daskbio.hic.ensemble import MOST_REPLICATES, check_resampling, uncertainty
from daskbio.hic.fitting import QUICK_PAIRS, Recipe, choose_method, fit_half, fit_map
from daskbio.hic.levels import neighbour_distance
from daskbio.hic.matrix import load_matrix
from daskbio.hic.reading import as_contacts
from daskbio.hic.scores import paper_scores
from daskbio.hic.structures import new_structure, on_all_bins
from daskbio.hic.targets import FACTORS

_BOND_LENGTH = 3.8
"""That of a protein's alpha carbons, which molecular viewers draw as a chain."""
_MOST_TILES = 300
_FEW_PARTNERS = 30
_WEAK_DECAY = 0.05
_WIDEST_GAP = 3.0
"""Between the centres of chromosomes that touch, in their radii of gyration."""


@operation
def reconstruct(
    contacts: xr.Dataset | PathLike,
    *,
    region: str | None = None,
    resolution: int | None = None,
    method: str = "auto",
    optimizer: str | None = None,
    factor: float | None = None,
    learning_rate: float | None = None,
    max_steps: int = 2000,
    balance: str = "auto",
    min_coverage: float = 0.2,
    validate: bool = True,
    replicates: int = 0,
    seed: int = 0,
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Fit a 3D structure to a contact map.

    Parameters
    ----------
    contacts
        A Dataset from `read`, or anything that it takes.
    region, resolution
        As for `read`.
    method
        ``"counts"`` models the reads of all pairs. ``"3dmax"`` fits target distances of the
        observed pairs, and suits only dense maps. ``"auto"`` chooses from the data.
    optimizer
        For 3dmax: ``"lbfgs"`` (the default), ``"adagrad"``, ``"nadam"`` or ``"xnadam"``.
    factor
        For 3dmax, the exponent in ``distance = contact^-factor``. By default 0.1 to 2 are tried.
    learning_rate
        By default 1 for AdaGrad, and 0.1 for Nadam and XNadam.
    max_steps
        The most steps of one 3dmax fit.
    balance
        ``"stored"`` weights, ``"ice"`` or ``"none"``. ``"auto"`` takes stored weights if there
        are any, and otherwise runs ICE on whole numbers and leaves other maps alone.
    min_coverage
        Drop bins under this share of the median coverage.
    validate
        Also fit half the reads and score that on the other half, which about doubles the time.
        This is done for raw maps that are fitted in one task; `evaluate` does it at any size.
    replicates
        Refit this many resamples of the reads, for each bin's ``uncertainty``.
    seed
        Seed of the starts and resamples.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        ``x``, ``y`` and ``z`` for each bin, NaN where it was dropped. The attributes ``method``
        and ``reason`` say which model ran and why; ``dscc``, ``dpcc`` and ``drmse`` give its fit,
        and ``held_out_scc`` says how far to trust it.

    Examples
    --------
    >>> from daskbio import hic
    >>> hic.reconstruct(hic.simulate(bins=300)).attrs["method"]
    'counts'
    """
    recipe = Recipe(
        method, optimizer, factor, learning_rate, max_steps, balance, min_coverage, seed
    )
    check_number("replicates", replicates, 0, MOST_REPLICATES, whole=True)
    contacts = as_contacts(contacts, region, resolution)
    matrix, bins = load_matrix(contacts), Bins.of(contacts)
    balanced = balance_map(matrix, bins, balance, min_coverage)
    if replicates:
        check_resampling(balanced)
    chosen, reason, held_out = choose_method(matrix, bins, balanced, recipe)
    fingerprint = matrix.fingerprint()
    to_split = matrix if validate and balanced.is_raw and len(matrix.blocks) == 1 else None
    del matrix
    coordinates, model = fit_map(
        balanced.matrix, balanced.beads, balanced.is_raw, replace(recipe, method=chosen)
    )
    if isinstance(model, CountFit):
        coordinates, variables, facts = _count_results(model, balanced)
    else:
        variables, facts = _distance_results(model, balanced)
    scores, line = paper_scores(balanced, coordinates, balanced.kept, facts["factor"])
    repeat = replace(recipe, method=chosen, factor=facts["factor"] if chosen == "3dmax" else None)
    if to_split is not None and held_out is None:
        # Half the reads may leave too few bins; the verdict then says that none were held out.
        with suppress(InputError):
            held_out = fit_half(to_split, bins, repeat, QUICK_PAIRS)
    if replicates:
        spread = uncertainty(balanced, coordinates, slice(None), repeat, replicates)
        variables["uncertainty"] = ("bin", on_all_bins(spread, balanced.kept, len(bins.start)))
    attributes = {
        "method": chosen,
        "reason": reason,
        **facts,
        **scores,
        "dscc_straight_line": line["dscc"],
        **(held_out._asdict() if held_out else {}),
        "fingerprint": fingerprint,
        "fill": balanced.fill,
        "balance": balanced.balance,
        "resolution": contacts.attrs.get("resolution"),
        "options": {**asdict(recipe), "validate": validate, "replicates": replicates},
        "dropped": {**contacts.attrs.get("dropped", {}), **balanced.dropped},
    }
    attributes["notes"] = [
        *contacts.attrs.get("notes", []),
        *balanced.notes,
        *_cautions(balanced, coordinates, attributes),
    ]
    variables.update(_picture(balanced, len(bins.start)))
    return new_structure(contacts, balanced.kept, coordinates, variables, attributes)


def _count_results(
    model: CountFit, balanced: Balanced
) -> tuple[np.ndarray, dict[str, Any], dict[str, Any]]:
    size = _BOND_LENGTH / neighbour_distance(model.coordinates, balanced.beads.linked)
    law = model.law._replace(
        centre=model.law.centre + 2 * np.log(size), softening=model.law.softening * size**2
    )
    exponent = float(-2 * law.slope)
    facts = {
        "exponent": exponent,
        "dispersion": float(1 / law.shape),
        "factor": float(1 / np.clip(exponent, 1 / FACTORS[-1], 1 / FACTORS[0])),
        "law": [float(term) for term in law],
    }
    variables = {"loss": ("step", model.losses), "level": ("step", model.bins)}
    return size * (model.coordinates - model.coordinates.mean(axis=0)), variables, facts


def _distance_results(
    model: DistanceFit, balanced: Balanced
) -> tuple[dict[str, Any], dict[str, Any]]:
    losses = np.array(model.descent.losses)
    variables = {
        "loss": ("step", (losses - losses.min()) / balanced.matrix.size),
        "level": ("step", np.full(len(losses), balanced.matrix.size)),
    }
    if model.search:
        variables["tried_factor"] = ("trial", np.array(FACTORS))
        variables["tried_dscc"] = ("trial", np.array(model.search))
    facts = {
        "factor": model.factor,
        "steps": len(losses) - 1,
        "converged": model.descent.converged,
        "log_likelihood": float(-losses[-1]),
    }
    return variables, facts


def _picture(balanced: Balanced, bins: int) -> dict[str, Any]:
    """Return the balanced map averaged over tiles of bins, and the tile of each bin."""
    size = balanced.matrix.size
    tile = np.arange(size) // -(-size // _MOST_TILES)
    bias = np.bincount(tile, balanced.bias)
    observed = balanced.matrix.merged(tile).dense() / np.outer(bias, bias)
    return {
        "tile": ("bin", on_all_bins(tile, balanced.kept, bins, -1)),
        "observed": (("tile1", "tile2"), observed.astype(np.float32)),
    }


def _cautions(balanced: Balanced, coordinates: np.ndarray, found: dict[str, Any]) -> list[str]:
    partners = 2 * balanced.matrix.pixels / balanced.matrix.size
    cautions = {
        "The fit stopped at its step limit before it converged.": not found.get("converged", True),
        f"3dmax ignores the {1 - balanced.fill:.0%} of pairs without a contact, so it can fit "
        "noise and still score a high DSCC. Check it with evaluate, or use the method counts.": (
            found["method"] == "3dmax" and balanced.fill < 0.8
        ),
        f"A bin has contacts with only {partners:.0f} others on average, so the fine detail is "
        "mostly noise. Larger bins would be more reliable.": (
            partners < _FEW_PARTNERS and balanced.fill < 0.5
        ),
        "The observed contacts hardly fall with distance along the chromosome. The map may hold "
        "no signal; check it with evaluate.": found["dscc_straight_line"] < _WEAK_DECAY,
        "The chromosomes come out small and far apart, as contacts between them are much rarer "
        "than within them. Do not read their sizes or the gaps as real; --region fits the shape "
        "of one.": _are_scattered(coordinates, balanced.chromosome),
    }
    return [words for words, applies in cautions.items() if applies]


def _are_scattered(coordinates: np.ndarray, chromosome: np.ndarray) -> bool:
    """Tell whether a typical one of the longest chromosomes is out of touch with the rest."""
    if chromosome[0] == chromosome[-1]:
        return False
    groups = pd.DataFrame(coordinates).groupby(chromosome)
    longest = groups.size().nlargest(100).loc[lambda size: size >= size.max() / 10].index
    centres = groups.mean().loc[longest].to_numpy()
    radii = np.sqrt(groups.var(ddof=0).loc[longest].sum(axis=1))
    gaps = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2))[:, 1:2]
    return gaps.size > 0 and bool(np.median(gaps) > _WIDEST_GAP * np.median(radii) > 0)
