"""The exact test of the highest interaction in a genotype table.

The null model holds every lower-order term: its log odds are those that all 2^k interaction
contrasts map to zero. Newton's method therefore needs a system of only that size, and not one of
the model's 3^k - 2^k terms.
"""

import math

import numpy as np

from daskbio.core.compiler import kernel

_MOST_STEPS = 100
_LONGEST_STEP = 3.0
"""A longer step in a logit can land where the likelihood is too flat to lead back."""
_TOLERANCE = 1e-8
_LEAST_WEIGHT = 1e-9
"""Keeps the system solvable where a fitted risk tends to 0 or 1."""


@kernel
def measure_interactions(
    tables: np.ndarray, contrasts: np.ndarray, product: np.ndarray, out: np.ndarray
) -> None:
    """Fill the rows of `out` with the deviance, its df and the trend score of float64 tables.

    The trend is along `product`, which gives each cell the product of its genotypes.
    """
    most, cells = contrasts.shape
    basis, gram, solved = np.empty((most, cells)), np.empty((most, most)), np.empty(most)
    logits, risks, step = np.empty(cells), np.empty(cells), np.empty(cells)
    spreads, responses = np.empty(cells), np.empty(cells)
    for row in range(len(tables)):
        table = tables[row]
        df = _estimable_contrasts(table, contrasts, basis)
        out[0, row], out[1, row], out[2, row] = 0.0, df, 0.0
        if df == 0:
            continue
        controls = cases = 0.5
        for cell in range(cells):
            controls, cases = controls + table[0, cell], cases + table[1, cell]
        for cell in range(cells):
            logits[cell], step[cell] = 0.0, math.log(cases / controls)
        misfit = _advance(table, logits, step, 1.0, risks)
        for _ in range(_MOST_STEPS):
            for cell in range(cells):
                size = table[0, cell] + table[1, cell]
                weight = max(size * risks[cell] * (1 - risks[cell]), _LEAST_WEIGHT)
                spreads[cell] = 1 / weight if size else 0.0
                step[cell] = (table[1, cell] - size * risks[cell]) * spreads[cell]
                responses[cell] = logits[cell] + step[cell]
            _factor(basis, df, spreads, gram)
            _solve(basis, df, gram, responses, solved)
            gain = longest = 0.0
            for cell in range(cells):
                for contrast in range(df):
                    step[cell] -= spreads[cell] * basis[contrast, cell] * solved[contrast]
                if spreads[cell]:
                    gain += step[cell] ** 2 / spreads[cell]
                    longest = max(longest, abs(step[cell]))
            if gain < _TOLERANCE:
                break
            before, share = misfit, min(1.0, _LONGEST_STEP / longest)
            misfit = _advance(table, logits, step, share, risks)
            while (
                not misfit <= before + _TOLERANCE * (1 + 1e-4 * before) and share * longest > 1e-6
            ):
                share /= 2
                misfit = _advance(table, logits, step, -share, risks)
        out[0, row] = max(0.0, 2 * (misfit - _saturated_misfit(table)))

        score = 0.0
        for contrast in range(df):
            score += _dot(basis, contrast, product) * solved[contrast]
        variance = _solve(basis, df, gram, product, solved)
        out[2, row] = score * score / variance if variance > 1e-6 else 0.0


@kernel(internal=True)
def _estimable_contrasts(table: np.ndarray, contrasts: np.ndarray, basis: np.ndarray) -> int:
    """Fill the first rows of `basis` with the contrasts that avoid empty cells; count them."""
    count, cells = contrasts.shape
    for contrast in range(count):
        for cell in range(cells):
            basis[contrast, cell] = contrasts[contrast, cell]
    for empty in range(cells - 1, -1, -1):
        if table[0, empty] + table[1, empty]:
            continue
        pivot, largest = -1, 1e-9
        for contrast in range(count):
            if abs(basis[contrast, empty]) > largest:
                pivot, largest = contrast, abs(basis[contrast, empty])
        if pivot < 0:
            continue
        for contrast in range(count):
            if contrast != pivot and basis[contrast, empty]:
                multiple = basis[contrast, empty] / basis[pivot, empty]
                for cell in range(cells):
                    basis[contrast, cell] -= multiple * basis[pivot, cell]
        count -= 1
        for cell in range(cells):
            basis[pivot, cell] = basis[count, cell]
    return count


@kernel(internal=True)
def _advance(
    table: np.ndarray, logits: np.ndarray, step: np.ndarray, share: float, risks: np.ndarray
) -> float:
    """Move the logits by a share of the step, and return the negative log likelihood."""
    misfit = 0.0
    for cell in range(len(logits)):
        logits[cell] += share * step[cell]
        size, logit = table[0, cell] + table[1, cell], logits[cell]
        if size:
            small = math.exp(-abs(logit))
            if logit > 0:
                risks[cell], against = 1 / (1 + small), table[0, cell]
            else:
                risks[cell], against = small / (1 + small), table[1, cell]
            misfit += size * math.log(1 + small) + abs(logit) * against
        else:
            risks[cell] = 0.5
    return misfit


@kernel(internal=True)
def _saturated_misfit(table: np.ndarray) -> float:
    misfit = 0.0
    for cell in range(table.shape[1]):
        controls, cases = table[0, cell], table[1, cell]
        if controls and cases:
            size = controls + cases
            misfit += controls * math.log(size / controls) + cases * math.log(size / cases)
    return misfit


@kernel(internal=True, fast=True)
def _dot(basis: np.ndarray, contrast: int, values: np.ndarray) -> float:
    total = 0.0
    for cell in range(len(values)):
        total += basis[contrast, cell] * values[cell]
    return total


@kernel(internal=True, fast=True)
def _factor(basis: np.ndarray, df: int, spreads: np.ndarray, gram: np.ndarray) -> None:
    """Fill `gram` with the Cholesky factor of the contrasts' covariance."""
    for first in range(df):
        for second in range(first + 1):
            value = 0.0
            for cell in range(len(spreads)):
                value += basis[first, cell] * basis[second, cell] * spreads[cell]
            for earlier in range(second):
                value -= gram[first, earlier] * gram[second, earlier]
            if second < first:
                gram[first, second] = value / gram[second, second]
            else:
                gram[first, first] = math.sqrt(max(value, _LEAST_WEIGHT))


@kernel(internal=True)
def _solve(
    basis: np.ndarray, df: int, gram: np.ndarray, values: np.ndarray, solved: np.ndarray
) -> float:
    """Solve the covariance for the contrasts of `values`, and return their quadratic form."""
    form = 0.0
    for contrast in range(df):
        value = _dot(basis, contrast, values)
        for earlier in range(contrast):
            value -= gram[contrast, earlier] * solved[earlier]
        solved[contrast] = value / gram[contrast, contrast]
        form += solved[contrast] ** 2
    for contrast in range(df - 1, -1, -1):
        for later in range(contrast + 1, df):
            solved[contrast] -= gram[later, contrast] * solved[later]
        solved[contrast] /= gram[contrast, contrast]
    return form
