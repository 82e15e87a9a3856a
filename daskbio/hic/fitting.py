"""Fit either model to a balanced map, and choose between them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from daskbio.core.errors import InputError, check_choice, check_number
from daskbio.core.execution import job
from daskbio.hic.balance import BALANCES, Balanced, Beads, Bins
from daskbio.hic.count_model import CountFit, fit_counts
from daskbio.hic.distance_model import DistanceFit, Settings, fit_distances
from daskbio.hic.held_out import Reference, split_map
from daskbio.hic.matrix import Matrix
from daskbio.hic.optimizers import LEARNING_RATES, OPTIMIZERS

METHODS = ("auto", "counts", "3dmax")
_DENSE_FILL = 0.9
_CONTESTED_FILL = 0.8


@dataclass(frozen=True)
class Recipe:
    """The options of a fit; `daskbio.hic.reconstruct` explains them."""

    method: str = "auto"
    optimizer: str | None = None
    factor: float | None = None
    learning_rate: float | None = None
    max_steps: int = 2000
    balance: str = "auto"
    min_coverage: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("balance", self.balance, BALANCES)
        check_number("max_steps", self.max_steps, 1, 10**6, whole=True)
        check_number("seed", self.seed, 0, whole=True)
        if self.optimizer is not None:
            check_choice("optimizer", self.optimizer, OPTIMIZERS)
        if self.factor is not None:
            check_number("factor", self.factor, 0.01, 4)
        if self.min_coverage is not None:
            check_number("min_coverage", self.min_coverage, 0, 1)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate, 0, 1000, exclusive=True)
            if self.optimizer not in LEARNING_RATES:
                raise InputError("learning_rate needs the optimizer adagrad, nadam or xnadam.")
        if self.method == "counts" and (self.factor or self.optimizer not in (None, "lbfgs")):
            raise InputError("factor and the paper's optimizers belong to the method 3dmax.")


class Fit(NamedTuple):
    """A structure, and the state of the model that gave it."""

    coordinates: np.ndarray
    model: CountFit | DistanceFit


def fit_map(matrix: Matrix, beads: Beads, is_raw: bool, recipe: Recipe) -> Fit:
    """Fit the model that a recipe names."""
    optimizer, start = recipe.optimizer or "lbfgs", None
    if optimizer == "lbfgs":
        counts = matrix.run(fit_counts, beads, is_raw, recipe.seed)
        if recipe.method == "counts":
            return Fit(counts.coordinates, counts)
        start = counts.coordinates
    rate = recipe.learning_rate or LEARNING_RATES.get(optimizer, 0.0)
    settings = Settings(optimizer, rate, recipe.max_steps, recipe.seed)
    distances = fit_distances(matrix, beads, start, recipe.factor, settings)
    coordinates = distances.descent.position.reshape(-1, 3)
    return Fit(coordinates - coordinates.mean(axis=0), distances)


def choose_method(whole: Matrix, bins: Bins, balanced: Balanced, recipe: Recipe) -> tuple[str, str]:
    """Return the method to run, and the reason in words."""
    if recipe.method != "auto":
        return recipe.method, "it was asked for"
    if recipe.factor is not None or recipe.optimizer not in (None, "lbfgs"):
        return "3dmax", "a factor or one of its optimizers was given"
    fill = f"{balanced.fill:.0%} of pairs have a contact"
    if balanced.is_raw and balanced.fill >= _CONTESTED_FILL:
        try:
            scores = _held_out_scores(whole, bins, recipe)
        except InputError:
            pass  # Half the reads leave too few bins, so the fill decides.
        else:
            winner, loser = sorted(scores, key=scores.__getitem__, reverse=True)
            margin = f"{scores[winner]:.3f} against {scores[loser]:.3f} for {loser}"
            return winner, f"{fill}, and its held-out correlation is {margin}"
    return "3dmax" if balanced.fill >= _DENSE_FILL else "counts", fill


def _held_out_scores(whole: Matrix, bins: Bins, recipe: Recipe) -> dict[str, Any]:
    with job("choosing the method"):
        half, other = split_map(whole, bins, recipe.balance, recipe.min_coverage, recipe.seed)
        counts = fit_map(half.matrix, half.beads, True, replace(recipe, method="counts"))
        settings = Settings("lbfgs", 0.0, recipe.max_steps, recipe.seed)
        distances = fit_distances(half.matrix, half.beads, counts.coordinates, None, settings)
    reference = Reference.of(other, half.kept)
    return {
        "counts": reference.correlation(counts.coordinates),
        "3dmax": reference.correlation(distances.descent.position.reshape(-1, 3)),
    }
