"""Fit either model to a balanced map, and choose between them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daskbio.core.errors import InputError, check_choice, check_number
from daskbio.core.execution import job
from daskbio.hic.balance import BALANCES, MIN_COVERAGE, Balanced, Beads, Bins
from daskbio.hic.count_model import CountFit, fit_counts
from daskbio.hic.distance_model import DistanceFit, Settings, fit_distances
from daskbio.hic.held_out import HeldOut, Reference, split_map
from daskbio.hic.matrix import Matrix
from daskbio.hic.optimizers import LEARNING_RATES, OPTIMIZERS

METHODS = ("auto", "counts", "3dmax")
QUICK_PAIRS = 2**17
"""A sample of pairs that gives a correlation to two decimals."""

_DENSE_FILL = 0.9
_CONTESTED_FILL = 0.8
_POISSON_DISPERSION = 0.002


@dataclass(frozen=True)
class Recipe:
    """The options of a fit; `daskbio.hic.reconstruct` explains them."""

    method: str = "auto"
    optimizer: str | None = None
    factor: float | None = None
    learning_rate: float | None = None
    max_steps: int = 2000
    balance: str = "auto"
    min_coverage: float = MIN_COVERAGE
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


class Choice(NamedTuple):
    """The method to run, the reason in words, and its held-out scores if they decided."""

    method: str
    reason: str
    held_out: HeldOut | None = None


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


def fit_half(whole: Matrix, bins: Bins, recipe: Recipe, pairs: int) -> HeldOut:
    """Fit half the reads, and score that structure on so many pairs of the other half."""
    with job("half the reads"):
        half, other = split_map(whole, bins, recipe.balance, recipe.min_coverage, recipe.seed)
        fit = fit_map(half.matrix, half.beads, True, recipe)
        return Reference.of(other, half.kept, pairs).held_out(fit.coordinates)


def choose_method(whole: Matrix, bins: Bins, balanced: Balanced, recipe: Recipe) -> Choice:
    """Settle the method of a recipe."""
    if recipe.method != "auto":
        return Choice(recipe.method, "it was asked for")
    if recipe.factor is not None or recipe.optimizer not in (None, "lbfgs"):
        return Choice("3dmax", "a factor or one of its optimizers was given")
    fill = f"{balanced.fill:.0%} of pairs have a contact"
    if balanced.is_raw and balanced.fill >= _CONTESTED_FILL:
        # Half the reads may leave too few bins; then the fill decides.
        with suppress(InputError), job("choosing the method"):
            choice = _contest(whole, bins, recipe)
            return choice._replace(reason=f"{fill}, and {choice.reason}")
    return Choice("3dmax" if balanced.fill >= _DENSE_FILL else "counts", fill)


def _contest(whole: Matrix, bins: Bins, recipe: Recipe) -> Choice:
    """Fit both models to half the reads, and score them on the other half."""
    half, other = split_map(whole, bins, recipe.balance, recipe.min_coverage, recipe.seed)
    counts = half.matrix.run(fit_counts, half.beads, True, recipe.seed)
    reference = Reference.of(other, half.kept, QUICK_PAIRS)
    scores = {"counts": reference.held_out(counts.coordinates)}
    if 1 / counts.law.shape < _POISSON_DISPERSION:
        # The other half's balancing would then be the only error left to score.
        return Choice("counts", "it explains them down to sampling noise", scores["counts"])
    settings = Settings("lbfgs", 0.0, recipe.max_steps, recipe.seed)
    distances = fit_distances(half.matrix, half.beads, counts.coordinates, None, settings)
    scores["3dmax"] = reference.held_out(distances.descent.position.reshape(-1, 3))
    winner, loser = sorted(scores, key=lambda name: -scores[name].held_out_scc)
    reason = f"the other model scores lower on held-out reads ({scores[loser].held_out_scc:.2f})"
    return Choice(winner, reason, scores[winner])
