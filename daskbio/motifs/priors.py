"""What a column of a motif is expected to look like: a mixture of Dirichlet distributions."""

import math

import numpy as np

from daskbio.motifs.kernels.evidence import weigh_columns

_BLOSUM62_ROWS = """
     4  0 -2 -1 -2  0 -2 -1 -1 -1 -1 -2 -1 -1 -1  1  0  0 -3 -2
     0  9 -3 -4 -2 -3 -3 -1 -3 -1 -1 -3 -3 -3 -3 -1 -1 -1 -2 -2
    -2 -3  6  2 -3 -1 -1 -3 -1 -4 -3  1 -1  0 -2  0 -1 -3 -4 -3
    -1 -4  2  5 -3 -2  0 -3  1 -3 -2  0 -1  2  0  0 -1 -2 -3 -2
    -2 -2 -3 -3  6 -3 -1  0 -3  0  0 -3 -4 -3 -3 -2 -2 -1  1  3
     0 -3 -1 -2 -3  6 -2 -4 -2 -4 -3  0 -2 -2 -2  0 -2 -3 -2 -3
    -2 -3 -1  0 -1 -2  8 -3 -1 -3 -2  1 -2  0  0 -1 -2 -3 -2  2
    -1 -1 -3 -3  0 -4 -3  4 -3  2  1 -3 -3 -3 -3 -2 -1  3 -3 -1
    -1 -3 -1  1 -3 -2 -1 -3  5 -2 -1  0 -1  1  2  0 -1 -2 -3 -2
    -1 -1 -4 -3  0 -4 -3  2 -2  4  2 -3 -3 -2 -2 -2 -1  1 -2 -1
    -1 -1 -3 -2  0 -3 -2  1 -1  2  5 -2 -2  0 -1 -1 -1  1 -1 -1
    -2 -3  1  0 -3  0  1 -3  0 -3 -2  6 -2  0  0  1  0 -3 -4 -2
    -1 -3 -1 -1 -4 -2 -2 -3 -1 -3 -2 -2  7 -1 -2 -1 -1 -2 -4 -3
    -1 -3  0  2 -3 -2  0 -3  1 -2  0  0 -1  5  1  0 -1 -2 -2 -1
    -1 -3 -2  0 -3 -2  0 -3  2 -2 -1  0 -2  1  5 -1 -1 -3 -3 -2
     1 -1  0  0 -2  0 -1 -2  0 -2 -1  1 -1  0 -1  4  1 -2 -3 -2
     0 -1 -1 -1 -2 -2 -2 -1 -1 -1 -1  0 -1 -1 -1  1  5  0 -2 -2
     0 -1 -3 -2 -1 -3 -3  3 -2  1  1 -3 -2 -2 -3 -2  0  4 -3 -1
    -3 -2 -4 -3  1 -2 -2 -3 -3 -2 -1 -4 -4 -2 -3 -3 -2 -3 11  2
    -2 -2 -3 -2  3 -3  2 -1 -2 -1 -1 -2 -3 -1 -2 -2 -2 -1  2  7
"""
BLOSUM62 = np.array(_BLOSUM62_ROWS.split(), float).reshape(20, 20)
"""Henikoff and Henikoff's scores in half bits, in the order of the protein alphabet."""
_BASE_KEPT = 0.7


def substitutions(frequencies: np.ndarray) -> np.ndarray:
    """Return for each letter of one site the probabilities of the letters in another."""
    if len(frequencies) == 4:
        return np.where(np.eye(4, dtype=bool), _BASE_KEPT, (1 - _BASE_KEPT) / 3)
    weights = frequencies * 2 ** (BLOSUM62 / 2)
    return weights / weights.sum(axis=1, keepdims=True)


class Prior:
    """The mixture for an alphabet with these background frequencies."""

    def __init__(self, frequencies: np.ndarray) -> None:
        self.frequencies = frequencies
        if len(frequencies) == 4:
            alphas = np.vstack([0.2 + 3.8 * np.eye(4), np.full(4, 0.7), 20 * frequencies])
            weights = np.array([0.1, 0.1, 0.1, 0.1, 0.3, 0.3])
        else:
            similar = substitutions(frequencies)
            alphas = np.vstack([8 * similar, similar + 3 * np.eye(20), 30 * frequencies])
            weights = np.concatenate([0.5 * frequencies, 0.3 * frequencies, [0.2]])
        self._alphas = np.column_stack([alphas, alphas.sum(axis=1)])
        self._log_gammas = np.vectorize(math.lgamma)(self._alphas)
        self._log_weights = np.log(weights)

    def weigh(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's log marginal likelihood, and pseudocounts for its posterior mean."""
        counts = np.ascontiguousarray(counts)
        return weigh_columns(counts, self._alphas, self._log_gammas, self._log_weights)
