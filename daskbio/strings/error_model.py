"""How reads go wrong: the probability of each step, given the last and the letters around it."""

from dataclasses import dataclass, replace

import numpy as np

from daskbio.core.errors import LimitError
from daskbio.strings.kernels.pair_hmm import EXTRA, MISSING, STATES

MOST_LETTERS = 100

_NEIGHBOURS = (-1, 1, -2, 2)
_LARGEST_TABLE = 2**21
_RARE = 0.005
"""As neighbours, letters rarer than this are not told apart."""
_ERROR_RATE, _GAP_EXTENSION = 0.02, 0.15
_SMOOTHING = 1500.0
"""The weight, in steps, that a context gives to the next shorter one."""


@dataclass(frozen=True)
class ErrorModel:
    """Step probabilities as ``table[context, state * steps + step]``."""

    symbols: np.ndarray
    shares: np.ndarray
    """How common each letter is."""
    classes: np.ndarray
    """What each letter, and then a place beyond the read, counts as among the neighbours."""
    neighbours: np.ndarray
    table: np.ndarray

    @classmethod
    def untrained(cls, symbols: np.ndarray, counts: np.ndarray) -> "ErrorModel":
        """Return the model of evenly spread errors, for letters seen this often."""
        if len(symbols) > MOST_LETTERS:
            raise LimitError(
                f"The reads have {len(symbols):,} different letters, and a consensus takes at most "
                f"{MOST_LETTERS}. Use median, which takes any alphabet."
            )
        # Rounded, so that the order in which the counts were summed leaves no trace.
        shares = np.maximum((counts / counts.sum()).round(6), 1e-6)
        is_common = shares >= _RARE
        classes = np.append(
            np.where(is_common, np.cumsum(is_common) - 1, is_common.sum()), is_common.sum()
        )
        first, base = _first_guess(shares), int(classes[-1]) + 1
        depth = sum(first.size * base**d <= _LARGEST_TABLE for d in range(1, len(_NEIGHBOURS) + 1))
        table = np.repeat(first.reshape(len(first), -1).astype(np.float32), base**depth, axis=0)
        return cls(symbols, shares, classes, np.array(_NEIGHBOURS[:depth], np.int64), table)

    def trained(self, counts: np.ndarray) -> "ErrorModel":
        """Return the model for these counts of steps, each context leaning on a shorter one."""
        steps, base = _first_guess(self.shares), int(self.classes[-1]) + 1
        levels = [counts.reshape(-1, *steps.shape[1:])]
        for _ in self.neighbours:
            levels.insert(0, levels[0].reshape(-1, base, *steps.shape[1:]).sum(axis=1))
        for seen in levels:
            shorter = np.repeat(steps, len(seen) // len(steps), axis=0)
            steps = (seen + _SMOOTHING * shorter) / (seen.sum(axis=2, keepdims=True) + _SMOOTHING)
        return replace(self, table=steps.reshape(len(steps), -1).astype(np.float32))


def _first_guess(shares: np.ndarray) -> np.ndarray:
    """Return ``[letter of the read or its end, state, step]``."""
    count = len(shares)
    steps = np.zeros((count + 1, STATES, 2 * count + 1))
    others = (1 - np.eye(count)) * shares
    others /= np.maximum(others.sum(axis=1, keepdims=True), 1e-9)
    steps[:count, :, :count] = _ERROR_RATE * others[:, None]
    steps[:, :, count:-1], steps[:, MISSING, count:-1] = (
        _ERROR_RATE * shares,
        _GAP_EXTENSION * shares,
    )
    steps[:count, :, -1], steps[:count, EXTRA, -1] = _ERROR_RATE, _GAP_EXTENSION
    # What is left goes to a match, or at the read's end to stopping.
    steps[np.arange(count + 1), :, [*range(count), -1]] = 1 - steps.sum(axis=2)
    return steps
