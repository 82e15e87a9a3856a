"""The paper's method: the soft edit distance, and medians by descent on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from daskbio.core.errors import InputError, LimitError, check_number
from daskbio.core.seeds import generator
from daskbio.sequences.ragged import Ragged
from daskbio.strings.distances import Metric
from daskbio.strings.kernels.soft import chain_slopes, descend, pair_savings, soft_alignment

Operand = str | ArrayLike

LONGEST = 5000
"""Letters. The tables of a gradient take 72 bytes for each pair of letters."""


def soft_distance(
    x: Operand, y: Operand, *, tau: float = -4.0, alphabet: str | None = None
) -> float:
    """Return the soft edit distance: the soft minimum of the costs of all correspondences.

    Parameters
    ----------
    x, y
        Strings, or matrices with one row of letter probabilities for each position.
    tau
        From -100 to below 0. The lower, the closer to the edit distance.
    alphabet
        The letters in the order of the columns. Needed to compare a string with a matrix; for
        two strings it is their letters, sorted.

    Returns
    -------
    float
    """
    first, second = _matrices(x, y, alphabet, tau)
    return _align(first, second, tau, np.empty((0, 0)))


def unbiased_soft_distance(
    x: Operand, y: Operand, *, tau: float = -4.0, alphabet: str | None = None
) -> float:
    """Return ``sd(x, y) - (sd(x, x) + sd(y, y)) / 2``, which is 0 for equal arguments.

    Parameters
    ----------
    x, y, tau, alphabet
        As for `soft_distance`.

    Returns
    -------
    float
    """
    first, second = _matrices(x, y, alphabet, tau)
    pairs = (first, second), (first, first), (second, second)
    across, *own = (_align(one, other, tau, np.empty((0, 0))) for one, other in pairs)
    return across - sum(own) / 2


def soft_gradient(
    x: Operand,
    y: Operand,
    *,
    tau: float = -4.0,
    alphabet: str | None = None,
    unbiased: bool = False,
) -> np.ndarray:
    """Return the gradient of the soft edit distance by the matrix of `x`.

    Parameters
    ----------
    x, y, tau, alphabet
        As for `soft_distance`.
    unbiased
        Take the gradient of `unbiased_soft_distance`.

    Returns
    -------
    numpy.ndarray
        One row for each position of `x`, and one column for each letter.
    """
    first, second = _matrices(x, y, alphabet, tau)
    return _gradient(first, second, tau) - (_gradient(first, first, tau) if unbiased else 0)


@dataclass(frozen=True)
class Descent:
    """The settings of projected gradient descent."""

    tau: float = -4.0
    step_size: float = 0.5
    steps: int = 100
    batch_size: int = 32
    lengths: int | None = None

    def __post_init__(self) -> None:
        check_number("tau", self.tau, -100, -1e-6)
        check_number("step_size", self.step_size, 0, 1e6, exclusive=True)
        check_number("steps", self.steps, 1, 10**6, whole=True)
        check_number("batch_size", self.batch_size, 1, 10**6, whole=True)
        if self.lengths is not None:
            check_number("lengths", self.lengths, 1, whole=True)

    def seconds(self, strings: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Estimate the time for groups of similar strings, for which few lengths can win."""
        tried = np.minimum(lengths / 5 + 10, self.lengths or np.inf)
        return 2e-8 * lengths**2 * (np.minimum(strings, self.batch_size) + 2) * self.steps * tried


def soft_median(
    codes: Ragged, weights: np.ndarray, symbols: np.ndarray, descent: Descent, seed: int
) -> np.ndarray:
    """Descend at each length up to twice the mean, and return the best rounded string."""
    strings, shares = Ragged(symbols[codes.letters], codes.offsets), weights / weights.sum()
    _check_length(codes.lengths.max())
    best, best_cost = symbols[:0], shares @ codes.lengths
    lengths = np.arange(1, int(2 * best_cost) + 1)
    # Differences in length alone cost this much, which rules most lengths out unseen.
    floors = np.array([shares @ abs(codes.lengths - length) for length in lengths])
    for index in np.argsort(floors, kind="stable")[: descent.lengths]:
        if floors[index] >= best_cost:
            break
        length = int(lengths[index])
        random = generator(seed, "soft", length)
        matrix = 0.9 / len(symbols) + 0.1 * random.dirichlet(np.ones(len(symbols)), length)
        batches, batch_shares = np.tile(np.arange(len(shares)), (descent.steps, 1)), shares
        if len(shares) > descent.batch_size:
            batches = random.choice(len(shares), (descent.steps, descent.batch_size), p=shares)
            batch_shares = np.full(descent.batch_size, 1 / descent.batch_size)
        descend(matrix, *codes, batches, batch_shares, float(descent.tau), float(descent.step_size))
        rounded = symbols[::-1][matrix[:, ::-1].argmax(axis=1)]
        cost = Metric().matrix(Ragged(rounded, np.array([0, length])), strings)[0][0] @ shares
        if cost < best_cost:
            best, best_cost = rounded, cost
    return best


def _align(first: np.ndarray, second: np.ndarray, tau: float, slopes: np.ndarray) -> float:
    savings, weights = pair_savings(first, second, float(tau))
    return soft_alignment(savings, weights, np.arange(len(second)), float(tau), slopes)


def _gradient(first: np.ndarray, second: np.ndarray, tau: float) -> np.ndarray:
    slopes = np.zeros((len(first), len(second)))
    _align(first, second, tau, slopes)
    return chain_slopes(first, second, slopes)


def _matrices(x: Operand, y: Operand, alphabet: str | None, tau: float) -> tuple[np.ndarray, ...]:
    check_number("tau", tau, -100, -1e-6)
    if alphabet is None and isinstance(x, str) and isinstance(y, str):
        alphabet = "".join(sorted({*x, *y}))
    first, second = _matrix(x, alphabet), _matrix(y, alphabet)
    if first.shape[1] != second.shape[1]:
        raise InputError(f"x has {first.shape[1]} letters to a row, but y has {second.shape[1]}.")
    _check_length(max(len(first), len(second)))
    return first, second


def _matrix(operand: Operand, alphabet: str | None) -> np.ndarray:
    if isinstance(operand, str):
        if alphabet is None or len(set(alphabet)) < len(alphabet) or set(operand) - set(alphabet):
            raise InputError("Give the alphabet: each letter once, in the order of the columns.")
        matrix = np.zeros((len(operand), len(alphabet)))
        matrix[np.arange(len(operand)), np.fromiter(map(alphabet.index, operand), int)] = 1
        return matrix
    matrix = np.array(operand, np.float64, order="C")
    # Finite differences step just outside the probability vectors.
    if matrix.ndim != 2 or not ((matrix > -0.01).all() and (abs(matrix.sum(1) - 1) < 0.01).all()):
        raise InputError(
            "A matrix needs one row for each position, of probabilities that sum to 1."
        )
    return matrix


def _check_length(length: int) -> None:
    if length > LONGEST:
        raise LimitError(
            f"The soft distance takes up to {LONGEST:,} letters; {length:,} would need about "
            f"{72 * length**2 / 1e9:.1f} GB. The default median has no such limit."
        )
