"""How alike two matrices are, and whether one is only a part of another or a simple repeat."""

import numpy as np

_SAME = 0.8
_SAME_HALF = 0.85
_SHORTEST = 6
_LONGEST_PERIOD = 4


def containment(part: np.ndarray, whole: np.ndarray, strands: int) -> float:
    """Return the best correlation of all of `part` with the columns of `whole` under it.

    Both strands are tried if there are two, and columns beyond `whole` count as uniform.
    """
    uniform = 1 / part.shape[1]
    part, best = part - uniform, 0.0
    for other in (whole - uniform, whole[::-1, ::-1] - uniform)[:strands]:
        offsets = np.subtract.outer(np.arange(len(part))[::-1], -np.arange(len(other))).ravel()
        products = np.bincount(offsets, (part @ other.T).ravel())
        norms = np.convolve((other**2).sum(axis=1), np.ones(len(part))) * (part**2).sum()
        best = max(best, float((products / np.sqrt(norms + 1e-12)).max()))
    return best


def is_part_of(matrix: np.ndarray, earlier: np.ndarray, strands: int) -> bool:
    """Tell whether a motif is an earlier one again: whole, a half-site, or both halves respaced."""
    if containment(matrix, earlier, strands) >= _SAME:
        return True
    halves = np.array_split(matrix, 2)
    return len(halves[1]) >= _SHORTEST and all(
        containment(half, earlier, strands) >= _SAME_HALF for half in halves
    )


def is_simple_repeat(matrix: np.ndarray) -> bool:
    """Tell whether a motif is a unit of up to four letters, at least three times over."""
    clear = np.flatnonzero(matrix.max(axis=1) > 0.5)
    centred = (
        matrix[clear.min(initial=len(matrix)) : clear.max(initial=0) + 1] - 1 / matrix.shape[1]
    )
    if len(centred) < _SHORTEST:
        return False
    for period in range(1, min(_LONGEST_PERIOD, len(centred) // 3) + 1):
        phases = [centred[phase::period] for phase in range(period)]
        periodic = sum(len(columns) * (columns.mean(axis=0) ** 2).sum() for columns in phases)
        # One clear exception, like the A of CCCCACCCC, makes it a pattern.
        lowest = min(columns[:, columns.sum(axis=0).argmax()].min() for columns in phases)
        if periodic >= _SAME * (centred**2).sum() and lowest > 0:
            return True
    return False
