"""Minimisers: preconditioned L-BFGS, and the paper's AdaGrad, Nadam and XNadam."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.hic.kernels.quasi_newton import apply_history

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""Gives the loss and its gradient at a flat position."""

LEARNING_RATES = {"adagrad": 1.0, "nadam": 0.1, "xnadam": 0.1}
OPTIMIZERS = ("lbfgs", *LEARNING_RATES)

_MEMORY = 8
_MOST_BACKTRACKS = 12
_SUFFICIENT_DECREASE = 1e-4
_STEPS_TO_JUDGE = 3
_EPSILON = 1e-6
_LEAST_RATE_SHARE = 1e-4
_GRADIENT_TOLERANCE = 1e-5


class Descent(NamedTuple):
    """Where a minimiser ended, and its loss at the start and after each step."""

    position: np.ndarray
    losses: list[float]
    converged: bool


def lbfgs(
    objective: Objective,
    position: np.ndarray,
    *,
    steps: int,
    tolerance: float,
    precondition: Callable[[np.ndarray], np.ndarray],
    checkpoint: Checkpoint | None = None,
) -> Descent:
    """Minimise until the loss falls by less than `tolerance` per step.

    `precondition` multiplies by a guess at the inverse Hessian. SciPy's L-BFGS takes none.
    """
    history, (curvatures, shares) = np.zeros((2, _MEMORY, len(position))), np.zeros((2, _MEMORY))
    losses: list[float] = []
    pairs, gain = 0, 1.0
    if checkpoint and (saved := checkpoint.load()):
        position, losses, history, curvatures, pairs, gain = saved
    moves, changes = history
    loss, gradient = objective(position)
    losses = losses or [loss]
    while len(losses) <= steps:
        if checkpoint:
            checkpoint.save((position, losses, history, curvatures, pairs, gain))
        direction = -gradient
        apply_history(moves, changes, curvatures, pairs, True, shares, direction)
        direction = gain * precondition(direction)
        apply_history(moves, changes, curvatures, pairs, False, shares, direction)
        found = _backtrack(objective, position, direction, loss, gradient @ direction)
        if found is None:
            return Descent(position, losses, True)
        move, loss, new_gradient = found
        change = new_gradient - gradient
        position, gradient = position + move, new_gradient
        losses.append(loss)
        if (curvature := move @ change) > 0:
            row, pairs = pairs % _MEMORY, pairs + 1
            moves[row], changes[row], curvatures[row] = move, change, curvature
            gain = curvature / (change @ precondition(change))
        if len(losses) > _STEPS_TO_JUDGE and (
            losses[-1 - _STEPS_TO_JUDGE] - loss < _STEPS_TO_JUDGE * tolerance
        ):
            return Descent(position, losses, True)
    return Descent(position, losses, False)


def _backtrack(
    objective: Objective, position: np.ndarray, move: np.ndarray, loss: float, slope: float
) -> tuple[np.ndarray, float, np.ndarray] | None:
    """Shorten a move until it lowers the loss enough; None means that rounding hides any gain."""
    for _ in range(_MOST_BACKTRACKS if slope < 0 else 0):
        new_loss, gradient = objective(position + move)
        if new_loss <= loss + _SUFFICIENT_DECREASE * slope:
            return move, new_loss, gradient
        parabola = -slope / (2 * (new_loss - loss - slope)) if math.isfinite(new_loss) else 0
        shrink = min(max(parabola, 0.1), 0.5)
        move, slope = move * shrink, slope * shrink
    return None


def adaptive_descent(
    objective: Objective,
    position: np.ndarray,
    *,
    optimizer: str,
    rate: float,
    steps: int,
    checkpoint: Checkpoint | None = None,
) -> Descent:
    """Minimise with one of the paper's rules, until the gradient is small beside the loss."""
    rule = AdaGrad(rate) if optimizer == "adagrad" else Nadam(rate, optimizer == "xnadam")
    losses: list[float] = []
    if checkpoint and (saved := checkpoint.load()):
        position, losses, rule.__dict__ = saved
    loss, gradient = objective(position)
    losses = losses or [loss]
    while len(losses) <= steps:
        if checkpoint:
            checkpoint.save((position, losses, vars(rule)))
        if math.sqrt(gradient @ gradient) < _GRADIENT_TOLERANCE * abs(loss):
            return Descent(position, losses, True)
        position = position - rule.step(gradient)
        loss, gradient = objective(position)
        losses.append(loss)
    return Descent(position, losses, False)


class AdaGrad:
    """Steps scaled by the root of each coordinate's summed squared gradients."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.squares: np.ndarray | float = 0.0

    def step(self, gradient: np.ndarray) -> np.ndarray:
        """Return the next step along the gradient."""
        self.squares = self.squares + gradient * gradient
        return self.rate * gradient / np.sqrt(self.squares + _EPSILON)


class Nadam:
    """Adam with Nesterov momentum. `scheduled` makes it XNadam: a sine damps rate and momentum."""

    def __init__(self, rate: float, scheduled: bool) -> None:
        self.rate, self.scheduled = rate, scheduled
        self.beta1, self.beta2 = (0.6, 0.9999) if scheduled else (0.9, 0.999)
        self.time, self.decay_product = 0, 1.0
        self.mean: np.ndarray | float = 0.0
        self.square: np.ndarray | float = 0.0

    def schedule(self, time: int) -> float:
        """Return the damping at a step, counted from 1."""
        return (1 + math.sin(2 * math.pi / (time + 3))) / 2 if self.scheduled else 1.0

    def step(self, gradient: np.ndarray) -> np.ndarray:
        """Return the next step along the gradient."""
        self.time += 1
        damping = self.schedule(self.time)
        decay, next_decay = self.beta1 * damping, self.beta1 * self.schedule(self.time + 1)
        self.decay_product *= decay
        self.mean = decay * self.mean + (1 - decay) * gradient
        self.square = self.beta2 * self.square + (1 - self.beta2) * gradient * gradient
        ahead = next_decay / (1 - self.decay_product * next_decay) * self.mean
        ahead = ahead + (1 - decay) / (1 - self.decay_product) * gradient
        rate = self.rate * ((1 - _LEAST_RATE_SHARE) * damping + _LEAST_RATE_SHARE)
        return rate * ahead / (np.sqrt(self.square / (1 - self.beta2**self.time)) + _EPSILON)
