"""The count model: negative binomial counts that fall with distance, fitted coarse to fine."""

from typing import NamedTuple

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.progress import progress
from daskbio.core.seeds import generator
from daskbio.hic.balance import Beads
from daskbio.hic.count_loss import CountLoss, Law
from daskbio.hic.kernels.counts import EXCESS_VARIANCE, INFORMATION, LOSS, SCORE, SQUARED_MEAN
from daskbio.hic.levels import coarsen, interpolate, neighbour_distance, shortest_path_layout
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.optimizers import lbfgs

_COEFFICIENTS = 3
_FIRST_LAW = Law(level=0.0, slope=-1.5, bend=0.0, centre=0.0, shape=10.0, softening=0.01)
_STARTS, _START_SPREAD, _START_STEPS = 4, 0.3, 100
_ROUNDS, _STEPS, _JITTER = 2, 15, 0.1
_LOSS_TOLERANCE_PER_BIN = 0.01
_MOST_BEND = 0.05
"""As a share of the slope; more would make counts rise again at distances that occur."""
_LEAST_DISPERSION, _MOST_DISPERSION = 1e-4, 1.0


class CountFit(NamedTuple):
    """The state of a fit."""

    coordinates: np.ndarray
    law: Law
    losses: list[float]
    """After each step of every round so far, per bin and above the round's last."""
    bins: list[int]
    """The size of the level at each of those steps."""
    loss: float = np.nan


def fit_counts(matrix: Matrix, beads: Beads, is_raw: bool, seed: int) -> CountFit:
    """Fit the coordinates and the law of a map."""
    if not is_raw:
        matrix = _as_counts(matrix)
    levels = coarsen(matrix, beads)
    rounds = [(level, turn) for level in range(len(levels)) for turn in range(_ROUNDS)]
    costs = [levels[level][0].pixels for level, _ in rounds]
    checkpoint = Checkpoint("count model")
    done, fit = checkpoint.load() or (0, levels[0][0].run(_best_start, levels[0][1], seed))
    with progress("Fitting", sum(costs), sum(costs[:done])) as advance:
        for number, (level, turn) in enumerate(rounds[done:], done):
            level_matrix, level_beads = levels[level]
            if level and not turn:
                placed = interpolate(fit.coordinates, levels[level - 1][1], level_beads)
                spread = _JITTER * neighbour_distance(placed, level_beads.linked)
                jitter = generator(seed, "jitter", level).normal(0, spread, placed.shape)
                fit = fit._replace(coordinates=placed + jitter)
            fit = level_matrix.run(_refine, level_beads, fit, _STEPS, True)
            checkpoint.save((number + 1, fit), final=number + 1 == len(rounds))
            advance(costs[number])
    return fit


def _best_start(matrix: Matrix, beads: Beads, seed: int) -> CountFit:
    layout = shortest_path_layout(matrix, beads, 1 / 3)
    layout /= neighbour_distance(layout, beads.linked)
    rate = np.max(matrix.dense() / np.outer(beads.bias, beads.bias), axis=1).mean()
    law = _FIRST_LAW._replace(level=np.log(rate))
    spreads = [0.01] + [_START_SPREAD * np.sqrt(layout.var(axis=0).sum())] * (_STARTS - 1)
    fits = []
    for start, spread in enumerate(spreads):
        noise = generator(seed, "start", start).normal(0, spread, layout.shape)
        fit = CountFit(layout + noise, law, [], [])
        for _ in range(_ROUNDS):
            # The dispersion is held, so that the losses can be compared.
            fit = _refine(matrix, beads, fit, _START_STEPS, False)
        fits.append(fit)
    return min(fits, key=lambda fit: fit.loss)


def _refine(
    matrix: Matrix, beads: Beads, fit: CountFit, steps: int, update_dispersion: bool
) -> CountFit:
    """Run one round of L-BFGS over the coordinates and the coefficients of the law."""
    unit = neighbour_distance(fit.coordinates, beads.linked)
    start = (fit.coordinates - fit.coordinates.mean(axis=0)) / unit
    law = fit.law._replace(centre=fit.law.centre - 2 * np.log(unit))
    law = law._replace(bend=min(law.bend, _MOST_BEND * abs(law.slope)))
    loss = CountLoss(matrix, beads.bias, start, law)
    law, sums, stiffness = _with_fitted_level(loss, start, law)
    powers = np.arange(_COEFFICIENTS)
    covariance = np.linalg.pinv(sums[INFORMATION + powers + powers[:, None]], hermitian=True)
    solve = loss.preconditioner(start, law, stiffness)

    def split(position: np.ndarray) -> tuple[np.ndarray, Law]:
        coefficients = position[:_COEFFICIENTS].tolist()
        return position[_COEFFICIENTS:].reshape(-1, 3), Law(*coefficients, *law[_COEFFICIENTS:])

    def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
        sums, forces = loss.sums(*split(position))
        return sums[LOSS], np.concatenate([sums[SCORE:INFORMATION], forces[:, :3].ravel()])

    def precondition(gradient: np.ndarray) -> np.ndarray:
        moves = solve(gradient[_COEFFICIENTS:].reshape(-1, 3))
        return np.concatenate([covariance @ gradient[:_COEFFICIENTS], moves.ravel()])

    descent = lbfgs(
        objective,
        np.concatenate([law[:_COEFFICIENTS], start.ravel()]),
        steps=steps,
        tolerance=_LOSS_TOLERANCE_PER_BIN * matrix.size,
        precondition=precondition,
    )
    coordinates, law = split(descent.position)
    sums, _ = loss.sums(coordinates, law, survey=True)
    law = law.about(law.centre + sums[INFORMATION + 1] / sums[INFORMATION])
    if update_dispersion:
        dispersion = sums[EXCESS_VARIANCE] / sums[SQUARED_MEAN]
        law = law._replace(shape=1 / np.clip(dispersion, _LEAST_DISPERSION, _MOST_DISPERSION))
    excess = (np.array(descent.losses) - descent.losses[-1]) / matrix.size
    history = fit.losses + excess.tolist(), fit.bins + [matrix.size] * len(excess)
    return CountFit(coordinates, law, *history, descent.losses[-1])


def _with_fitted_level(
    loss: CountLoss, coordinates: np.ndarray, law: Law
) -> tuple[Law, np.ndarray, np.ndarray]:
    """Match the expected total to the observed; also return the sums and the stiffness."""
    for _ in range(10):
        sums, forces = loss.sums(coordinates, law, survey=True)
        step = np.log(max(1 - sums[SCORE] / sums[INFORMATION], 0.01))
        if abs(step) < 0.1:
            break
        law = law._replace(level=law.level + step)
    return law, sums, forces[:, 3]


def _as_counts(matrix: Matrix) -> Matrix:
    """Scale a normalised map so that the weakest contact of a typical row is one read."""
    unit = np.median(np.concatenate(list(matrix.map(_row_minima))))
    return matrix.transform(_divided, unit)


def _row_minima(block: Block) -> np.ndarray:
    return np.minimum.reduceat(block.values, block.offsets[:-1][np.diff(block.offsets) > 0])


def _divided(block: Block, unit: float) -> Block:
    return block._replace(values=block.values / np.float32(unit))
