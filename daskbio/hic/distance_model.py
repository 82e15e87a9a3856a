"""3DMax: distances fitted to targets by maximum likelihood, with a search for the factor."""

import math
from typing import NamedTuple

import numpy as np

from daskbio.core.checkpoint import Checkpoint
from daskbio.core.seeds import generator
from daskbio.hic.balance import Beads
from daskbio.hic.kernels.distances import add_stress
from daskbio.hic.kernels.panel import new_panel
from daskbio.hic.matrix import Block, Matrix
from daskbio.hic.optimizers import Descent, Objective, adaptive_descent, lbfgs
from daskbio.hic.pairs import MOST_PAIRS, observed_pairs
from daskbio.hic.targets import FACTORS, Targets, floored_frequencies, target_scales

_RANDOM_STARTS = 3
_FACTORS_PER_TASK = 5
_SCORED_PAIRS = 2**17
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 1e-4, 1e-6
"""L-BFGS stops when a step lowers the sum of squares by less than this share."""
_LEAST_STRESS = 1e-30


class Settings(NamedTuple):
    """How to fit."""

    optimizer: str
    learning_rate: float
    max_steps: int
    seed: int


class DistanceFit(NamedTuple):
    """A fitted structure, and the mean DSCC of each of `FACTORS` if they were searched."""

    descent: Descent
    factor: float
    search: list[float]


def fit_distances(
    matrix: Matrix, beads: Beads, start: np.ndarray | None, factor: float | None, settings: Settings
) -> DistanceFit:
    """Fit a map. L-BFGS needs a `start`; the paper's optimisers begin at random."""
    plain, floored = floored_frequencies(matrix, beads)
    search: list[float] = []
    if factor is None:
        if (stride := math.ceil(math.sqrt(matrix.pixels / MOST_PAIRS))) > 1:
            # Every few bins have the same frequencies as all, and so the same best factor.
            index = np.arange(matrix.size)
            thinned = matrix.merged(np.where(index % stride, -1, index // stride))
            maps = floored_frequencies(thinned, Beads(*(part[::stride] for part in beads)))
            search, _ = _search(*maps, None if start is None else start[::stride], settings)
        else:
            search, start = _search(plain, floored, start, settings)
        factor = FACTORS[int(np.argmax(search))]
    scale = float(target_scales(plain, (factor,))[0])
    checkpoint = Checkpoint("distance model")
    descent = checkpoint.load() or floored.run(_final, factor, scale, start, settings)
    checkpoint.save(descent, final=True)
    return DistanceFit(descent, factor, search)


def _search(
    plain: Matrix, floored: Matrix, start: np.ndarray | None, settings: Settings
) -> tuple[list[float], np.ndarray | None]:
    """Return each factor's mean DSCC, and with L-BFGS the best structure found."""
    trials = list(zip(FACTORS, target_scales(plain, FACTORS).tolist(), strict=True))
    if start is None:
        scores = floored.run_each(_from_random_starts, trials, settings, step="trying factors")
        return scores, None
    runs = [trials[at : at + _FACTORS_PER_TASK] for at in range(0, len(trials), _FACTORS_PER_TASK)]
    results = floored.run_each(_in_turn, runs, start, settings, step="trying factors")
    fits = [fit for run in results for fit in run]
    return [score for score, _ in fits], max(fits, key=lambda fit: fit[0])[1]


def _from_random_starts(floored: Matrix, trial: tuple[float, float], settings: Settings) -> float:
    targets = Targets(observed_pairs(floored, _SCORED_PAIRS))
    descents = [_from_random(floored, *trial, settings, n + 1) for n in range(_RANDOM_STARTS)]
    distances = [targets.pairs.distances(descent.position.reshape(-1, 3)) for descent in descents]
    return float(np.mean(list(map(targets.dscc, distances))))


def _in_turn(
    floored: Matrix, trials: list[tuple[float, float]], start: np.ndarray, settings: Settings
) -> list[tuple[float, np.ndarray]]:
    """Fit neighbouring factors from the largest down, each starting where the last ended."""
    targets, fits = Targets(observed_pairs(floored, _SCORED_PAIRS)), []
    for factor, scale in reversed(trials):
        descent = _from_start(floored, factor, scale, start, settings, _SEARCH_TOLERANCE)
        start = descent.position.reshape(-1, 3)
        fits.append((targets.dscc(targets.pairs.distances(start)), start))
    return fits[::-1]


def _final(
    floored: Matrix, factor: float, scale: float, start: np.ndarray | None, settings: Settings
) -> Descent:
    checkpoint = Checkpoint("last descent")
    if start is None:
        return _from_random(floored, factor, scale, settings, 0, checkpoint)
    return _from_start(floored, factor, scale, start, settings, _FINAL_TOLERANCE, checkpoint)


def _from_random(
    floored: Matrix,
    factor: float,
    scale: float,
    settings: Settings,
    attempt: int,
    checkpoint: Checkpoint | None = None,
) -> Descent:
    return adaptive_descent(
        negative_log_likelihood(floored, factor, scale),
        generator(settings.seed, "random start", attempt).uniform(0, 0.1, 3 * floored.size),
        optimizer=settings.optimizer,
        rate=settings.learning_rate,
        steps=settings.max_steps,
        checkpoint=checkpoint,
    )


def _from_start(
    floored: Matrix,
    factor: float,
    scale: float,
    start: np.ndarray,
    settings: Settings,
    tolerance: float,
    checkpoint: Checkpoint | None = None,
) -> Descent:
    sample = observed_pairs(floored, _SCORED_PAIRS)
    distances, targets = sample.distances(start), scale * sample.value ** np.float32(-factor)
    size = (distances @ targets) / (distances @ distances)
    # The Hessian of a bin's terms is about its pairs over their mean squared error, times n / P.
    error = np.mean((size * distances - targets) ** 2) + _LEAST_STRESS
    partners = sum(floored.map(_partners, floored.size)) + 1
    inverse = (error * floored.pixels / floored.size / partners).repeat(3)
    return lbfgs(
        negative_log_likelihood(floored, factor, scale),
        size * start.ravel(),
        steps=settings.max_steps,
        tolerance=tolerance * floored.size / 2,
        precondition=inverse.__mul__,
        checkpoint=checkpoint,
    )


def negative_log_likelihood(floored: Matrix, factor: float, scale: float) -> Objective:
    """Return the function that gives 3DMax's ``-L`` and its gradient."""
    bins = floored.size
    points = np.zeros((bins, 4), np.float32)

    def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
        points[:, :3] = position.reshape(-1, 3)
        stress, gradient = _LEAST_STRESS, np.zeros((bins, 3))
        for part, forces in floored.map(_stress, points, factor, scale):
            stress += part
            gradient += forces[:, :3]
        return bins / 2 * (1 + math.log(stress / bins)), gradient.ravel() * (bins / stress)

    return objective


def _stress(
    block: Block, points: np.ndarray, factor: float, scale: float
) -> tuple[float, np.ndarray]:
    forces = np.zeros(points.shape, np.float32)
    return add_stress(*block, new_panel(len(points)), points, float(factor), scale, forces), forces


def _partners(block: Block, size: int) -> np.ndarray:
    partners = np.bincount(block.columns, minlength=size)
    partners[block.first_row : block.first_row + len(block.offsets) - 1] += np.diff(block.offsets)
    return partners
