"""The paper's kernels: the tree of candidates, their scores, and EM over all windows."""

import math

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import bitmask, load, popcount

ROW = 64
"""Bytes of a consensus, padded with a code that no letter has."""


@kernel(internal=True)
def _count(codes: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> None:
    for column in range(len(counts)):
        for letter in range(counts.shape[1]):
            counts[column, letter] = 0
    for start in starts:
        for column in range(len(counts)):
            counts[column, codes[start + column]] += 1


@kernel(internal=True)
def _most_varied(counts: np.ndarray, size: int) -> int:
    """Return the leftmost column of highest entropy, or -1 if all windows are the same."""
    best, highest = -1, 0.0
    for column in range(len(counts)):
        entropy = 0.0
        for count in counts[column]:
            if count:
                entropy -= count / size * math.log(count / size)
        if entropy > highest + 1e-12:
            best, highest = column, entropy
    return best


@kernel
def grow_tree(
    codes: np.ndarray, starts: np.ndarray, width: int, letters: int, leaf_size: int
) -> np.ndarray:
    """Reorder window starts leaf by leaf, and mark the last window of each leaf."""
    ends_leaf, counts = np.zeros(len(starts), np.bool_), np.empty((width, letters), np.int64)
    goes_left, first = np.empty(letters, np.bool_), 0
    ends_leaf[-1] = True
    while first < len(starts):
        end = first + 1
        while not ends_leaf[end - 1]:
            end += 1
        column = -1
        if end - first >= leaf_size:
            _count(codes, starts[first:end], counts)
            column = _most_varied(counts, end - first)
        if column < 0:
            first = end
            continue
        for letter in range(letters):
            ahead = 0
            for other in range(letters):
                difference = counts[column, other] - counts[column, letter]
                ahead += difference > 0 or (difference == 0 and other < letter)
            goes_left[letter] = ahead % 2 == 0
        middle = first
        for i in range(first, end):
            if goes_left[codes[starts[i] + column]]:
                starts[i], starts[middle] = starts[middle], starts[i]
                middle += 1
        ends_leaf[middle - 1] = True
    return ends_leaf


@kernel
def find_consensuses(
    codes: np.ndarray, starts: np.ndarray, bounds: np.ndarray, counts: np.ndarray, rows: np.ndarray
) -> None:
    """Write each leaf's most frequent letters to its row; `counts` is room for one matrix."""
    for leaf in range(len(rows)):
        _count(codes, starts[bounds[leaf] : bounds[leaf + 1]], counts)
        for column in range(len(counts)):
            best = 0
            for letter in range(counts.shape[1]):
                if counts[column, letter] > counts[column, best]:
                    best = letter
            rows[leaf, column] = best


@kernel
def weigh_components(codes: np.ndarray, starts: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """Return, by window and component, the product of the component's letter ratios."""
    products = np.empty((len(starts), len(ratios)))
    for i in range(len(starts)):
        start = np.uint64(starts[i])
        for component in range(len(ratios)):
            product = 1.0
            for column in range(np.uint64(ratios.shape[1])):
                product *= ratios[component, column, codes[start + column]]
            products[i, component] = product
    return products


@kernel
def count_components(
    codes: np.ndarray, starts: np.ndarray, shares: np.ndarray, counts: np.ndarray
) -> None:
    """Add each window to the counts of each component, weighted by its share in it."""
    for i in range(len(starts)):
        start = np.uint64(starts[i])
        for component in range(len(counts)):
            share = shares[i, component]
            for column in range(np.uint64(counts.shape[1])):
                counts[component, column, codes[start + column]] += share


@kernel
def score_candidates(
    codes: np.ndarray,
    starts: np.ndarray,
    mixture: np.ndarray,
    consensuses: np.ndarray,
    by_matches: np.ndarray,
    weight: float,
) -> np.ndarray:
    """Sum ln(1 - weight + weight xi/f), d and d squared over the windows, for each candidate.

    A candidate's density xi depends only on its matches to a window, so each window needs one
    logarithm for each number of matches and none for each candidate.
    """
    sums, terms = np.zeros((len(consensuses), 3)), np.empty((len(by_matches), 2))
    for i in range(len(starts)):
        for matches in range(len(by_matches)):
            ratio = by_matches[matches] / mixture[i]
            terms[matches, 0] = math.log(1 - weight + weight * ratio)
            terms[matches, 1] = (1 - ratio) / (1 + ratio)
        window = load(codes, starts[i], ROW)
        for candidate in range(len(consensuses)):
            row = popcount(bitmask(window == load(consensuses, candidate * ROW, ROW)))
            sums[candidate, 0] += terms[row, 0]
            sums[candidate, 1] += terms[row, 1]
            sums[candidate, 2] += terms[row, 1] ** 2
    return sums
