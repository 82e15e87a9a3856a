"""The ways to find a centre. Each takes a batch of groups, within one task."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from daskbio.core.errors import check_choice, check_number
from daskbio.sequences.ragged import Ragged
from daskbio.strings.distances import Metric, pair_seconds, to_centers
from daskbio.strings.kernels.greedy import greedy_median
from daskbio.strings.kernels.local_search import find_medians
from daskbio.strings.members import Members, code_points, join, take, wide
from daskbio.strings.soft import Descent, soft_median

METHODS = ("auto", "soft", "greedy", "medoid")
_MATRIX_CELLS = 2**22


class Centers(NamedTuple):
    """A centre for each group, and each string's distance to its own."""

    strings: Ragged
    distances: np.ndarray
    confidence: np.ndarray


@dataclass(frozen=True)
class Solver:
    """A method and its settings."""

    method: str = "auto"
    seed: int = 0
    is_thorough: bool = True
    descent: Descent = Descent()  # noqa: RUF009

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_number("seed", self.seed, 0, whole=True)

    def seconds(self, strings: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Estimate the time for groups with this many strings of this mean length."""
        letters = strings * (lengths + 1)
        if self.method == "soft":
            return self.descent.seconds(strings, lengths)
        if self.method == "medoid":
            return strings**2 * pair_seconds(lengths)
        return letters * (lengths * 5e-9 if self.method == "greedy" else 2e-7)

    def solve(self, members: Members, starts: Ragged) -> Centers:
        """Return the centres. The default method begins at `starts`, if there are any."""
        count = len(members.bounds) - 1
        if self.method == "auto":
            distances = np.zeros(len(members.weights), np.int64)
            offsets, code_of = (
                np.zeros(count + 1, np.int64),
                np.zeros(code_points(members.strings), np.uint32),
            )
            letters = find_medians(
                *wide(members.strings),
                np.array(members.weights),
                np.array(members.bounds),
                *wide(starts),
                code_of,
                self.is_thorough,
                int(self.seed) % 2**31 << 20,
                distances,
                offsets,
            )
            return Centers(Ragged(letters, offsets), distances, np.empty(0))
        parts = []
        for first, end in pairwise(members.bounds):
            strings = take(members.strings, np.arange(first, end))
            letters = self._solve_one(strings, members.weights[first:end])
            parts.append(Ragged(letters, np.array([0, len(letters)])))
        centers = join(parts)
        return Centers(centers, to_centers(members.strings, centers, members.groups), np.empty(0))

    def _solve_one(self, strings: Ragged, weights: np.ndarray) -> np.ndarray:
        if self.method == "medoid":
            return _medoid(strings, weights)
        symbols, codes = np.unique(strings.letters, return_inverse=True)
        if self.method == "greedy":
            return symbols[greedy_median(codes, strings.offsets, weights, len(symbols))]
        return soft_median(
            Ragged(codes, strings.offsets), weights, symbols, self.descent, self.seed
        )


def _medoid(strings: Ragged, weights: np.ndarray) -> np.ndarray:
    count = len(weights)
    tiles = np.array_split(np.arange(count), count**2 // _MATRIX_CELLS + 1)
    costs = [Metric().matrix(take(strings, rows), strings)[0] @ weights for rows in tiles]
    return take(strings, np.array([np.concatenate(costs).argmin()])).letters
