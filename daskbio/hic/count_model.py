"""The count model: negative binomial counts that fall with distance, fitted coarse to fine."""

from typing import NamedTuple

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.progress import progress
from daskbio.core.seeds import generator
from daskbio.hic.balance import Beads
from daskbio.hic.count_loss import CountLoss, Law
from daskbio.hic.kernels.counts import (
    EXCESS_VARIANCE,
    EXPECTED,
    INFORMATION,
    LOSS,
    OBSERVED,
    SCORE,
    SQUARED_MEAN,
    STIFFNESS,
)
from daskbio.hic.levels import coarsen, interpolate, neighbour_distance, shortest_path_layout
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.optimizers import lbfgs

_COEFFICIENTS = 3
_FIRST_LAW = Law(level=0.0, slope=-1.5, bend=0.0, centre=0.0, shape=10.0, softening=0.01)
_STARTS, _START_SPREAD, _START_STEPS = 4, 0.3, 100
_ROUNDS, _STEPS, _JITTER = 2, 15, 0.1
_LOSS_TOLERANCE_PER_BIN = 0.01
_LOWEST, _HIGHEST = np.array([[-np.inf, -4.0, -0.04], [np.inf, -0.5, 0.0]])
"""Bounds of the coefficients. A flatter law would shrink the chromosomes of a genome to points."""
_LEAST_DISPERSION, _MOST_DISPERSION = 1e-4, 1.0
_MOST_EXTRA_ROUNDS, _WORTHWHILE_GAIN = 8, 1.15
"""The finest level goes on while each round divides the dispersion by this much."""
_DISPERSION_MARGIN = 2.0
"""Where real maps depart from the model, they do so in patches, which the moments understate."""
_BIAS_STEP = 0.7
"""Balancing takes a crowded bin for a biased one. A round mends this share of the difference."""


class CountFit(NamedTuple):
    """The state of a fit."""

    coordinates: np.ndarray
    bias: np.ndarray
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
    rounds += [(len(levels) - 1, _ROUNDS)] * _MOST_EXTRA_ROUNDS
    checkpoint = Checkpoint("count model")
    done, fit = checkpoint.load() or (0, levels[0][0].run(_best_start, levels[0][1], seed))
    with progress("Fitting", sum(costs), sum(costs[:done])) as advance:
        for number, (level, turn) in enumerate(rounds[done:], done):
            level_matrix, level_beads = levels[level]
            if level and not turn:
                placed = interpolate(fit.coordinates, levels[level - 1][1], level_beads)
                spread = _JITTER * neighbour_distance(placed, level_beads.linked)
                jitter = generator(seed, "jitter", level).normal(0, spread, placed.shape)
                fit = fit._replace(coordinates=placed + jitter, bias=level_beads.bias)
            is_finest = level + 1 == len(levels)
            earlier, fit = (
                fit,
                level_matrix.run(_refine, level_beads, fit, _STEPS, is_finest or not turn),
            )
            if number + 1 >= len(costs) and fit.law.shape < _WORTHWHILE_GAIN * earlier.law.shape:
                break
            checkpoint.save((number + 1, fit))
            advance(costs[number] if number < len(costs) else 0)
    checkpoint.save((len(rounds), fit), final=True)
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
        fit = CountFit(layout + noise, beads.bias, law, [], [])
        for _ in range(_ROUNDS):
            # Dispersion and biases are held, so that the losses can be compared.
            fit = _refine(matrix, beads, fit, _START_STEPS, False)
        fits.append(fit)
    return min(fits, key=lambda fit: fit.loss)


def _refine(matrix: Matrix, beads: Beads, fit: CountFit, steps: int, adapt: bool) -> CountFit:
    """Run one round of L-BFGS over the coordinates and the coefficients of the law."""
    unit = neighbour_distance(fit.coordinates, beads.linked)
    start = (fit.coordinates - fit.coordinates.mean(axis=0)) / unit
    law = fit.law._replace(centre=fit.law.centre - 2 * np.log(unit))
    law = _bounded(np.array(law[:_COEFFICIENTS]), law)
    loss = CountLoss(matrix, fit.bias, start, law)
    law, sums, stiffness = _with_fitted_level(loss, start, law)
    covariance = _covariance(law, sums)
    solve = loss.preconditioner(start, law, stiffness)

    def split(position: np.ndarray) -> tuple[np.ndarray, Law]:
        return position[_COEFFICIENTS:].reshape(-1, 3), _bounded(position[:_COEFFICIENTS], law)

    def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
        coordinates, tried = split(position)
        sums, forces = loss.sums(coordinates, tried)
        is_free = position[:_COEFFICIENTS] == tried[:_COEFFICIENTS]
        is_free &= covariance.diagonal() > 0
        return sums[LOSS], np.concatenate(
            [sums[SCORE:INFORMATION] * is_free, forces[:, :3].ravel()]
        )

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
    excess = (np.array(descent.losses) - descent.losses[-1]) / matrix.size
    history = fit.losses + excess.tolist(), fit.bins + [matrix.size] * len(excess)
    fit = CountFit(coordinates, fit.bias, law, *history, descent.losses[-1])
    return _adapted(fit, loss) if adapt else fit


def _adapted(fit: CountFit, loss: CountLoss) -> CountFit:
    """Update what a round holds fixed: the law's centre, the dispersion and the biases."""
    sums, expected = loss.sums(fit.coordinates, fit.law, EXPECTED)
    _, observed = loss.sums(fit.coordinates, fit.law, OBSERVED)
    law = fit.law.about(fit.law.centre + sums[INFORMATION + 1] / sums[INFORMATION])
    dispersion = _DISPERSION_MARGIN * sums[EXCESS_VARIANCE] / sums[SQUARED_MEAN]
    law = law._replace(shape=1 / np.clip(dispersion, _LEAST_DISPERSION, _MOST_DISPERSION))
    surplus = np.clip((observed[:, 3] + 1) / (expected[:, 3] + 1), 1 / 3, 3)
    return fit._replace(law=law, bias=fit.bias * surplus**_BIAS_STEP)


def _bounded(coefficients: np.ndarray, law: Law) -> Law:
    inside = np.minimum(np.maximum(coefficients, _LOWEST), _HIGHEST)
    return Law(*inside.tolist(), *law[_COEFFICIENTS:])


def _covariance(law: Law, sums: np.ndarray) -> np.ndarray:
    """Invert the coefficients' information, holding any that press against their bound."""
    coefficients, score = np.array(law[:_COEFFICIENTS]), sums[SCORE:INFORMATION]
    free = np.flatnonzero(np.where(score > 0, coefficients > _LOWEST, coefficients < _HIGHEST))
    covariance = np.zeros((_COEFFICIENTS, _COEFFICIENTS))
    information = sums[INFORMATION + free + free[:, None]]
    covariance[np.ix_(free, free)] = np.linalg.pinv(information, hermitian=True)
    return covariance


def _with_fitted_level(
    loss: CountLoss, coordinates: np.ndarray, law: Law
) -> tuple[Law, np.ndarray, np.ndarray]:
    """Match the expected total to the observed; also return the sums and the stiffness."""
    for _ in range(10):
        sums, forces = loss.sums(coordinates, law, STIFFNESS)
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
