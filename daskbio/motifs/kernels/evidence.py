"""The evidence for each column under a Dirichlet mixture, and the best run of columns."""

import math

import numpy as np

from daskbio.core.compiler import kernel


@kernel
def weigh_columns(
    counts: np.ndarray, alphas: np.ndarray, log_gammas: np.ndarray, log_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's log marginal likelihood, and pseudocounts for its posterior mean.

    `alphas` has a row for each component, ending in the row's sum; `log_gammas` is their ln Γ.
    """
    columns, letters = counts.shape
    marginals, pseudocounts = np.empty(columns), np.zeros((columns, letters))
    terms = np.empty(len(alphas))
    for column in range(columns):
        sites, highest = 0.0, -math.inf
        for letter in range(letters):
            sites += counts[column, letter]
        for part in range(len(alphas)):
            term = log_gammas[part, letters] - math.lgamma(alphas[part, letters] + sites)
            for letter in range(letters):
                if counts[column, letter] > 0:
                    term += math.lgamma(alphas[part, letter] + counts[column, letter])
                    term -= log_gammas[part, letter]
            terms[part] = term + log_weights[part]
            highest = max(highest, terms[part])
        total = shrinkage = 0.0
        for part in range(len(alphas)):
            weight = math.exp(terms[part] - highest)
            share = weight / (alphas[part, letters] + sites)
            total, shrinkage = total + weight, shrinkage + share
            for letter in range(letters):
                pseudocounts[column, letter] += share * alphas[part, letter]
        for letter in range(letters):
            pseudocounts[column, letter] /= shrinkage
        marginals[column] = highest + math.log(total)
    return marginals, pseudocounts


@kernel
def best_run(gains: np.ndarray, end_costs: np.ndarray, least: int, most: int) -> tuple[int, int]:
    """Return the run of `least` to `most` columns with most gain, less the cost of its two ends."""
    best, best_first, best_end = -math.inf, 0, least
    for first in range(len(gains) - least + 1):
        total = -end_costs[first]
        for last in range(first, min(first + most, len(gains))):
            total += gains[last]
            if last - first + 1 >= least and total - end_costs[last] > best:
                best, best_first, best_end = total - end_costs[last], first, last + 1
    return best_first, best_end
