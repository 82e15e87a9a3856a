"""What the stages of PACOIFS share."""

import math
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from daskbio.core.errors import InputError, check_number
from daskbio.epistasis.filters import Panel, apply_filters
from daskbio.epistasis.reading import StudyLike, as_dataset
from daskbio.epistasis.statistics import association_tests
from daskbio.epistasis.study import prepare

MOST_CANDIDATES = 5000


class Candidates(NamedTuple):
    """Sets of SNPs, each in ascending order, with a score of which more is better."""

    sets: np.ndarray
    scores: np.ndarray

    @classmethod
    def none(cls, order: int) -> Self:
        """Return no sets."""
        return cls(np.empty((0, order), np.int64), np.empty(0))

    def joined(self, other: "Candidates") -> "Candidates":
        """Add sets. Only the best survive, so that memory stays bounded."""
        both = Candidates(
            np.vstack([self.sets, other.sets]), np.hstack([self.scores, other.scores])
        )
        return both.best() if len(both.sets) > 4 * MOST_CANDIDATES else both

    def best(self) -> "Candidates":
        """Return the best different sets, best first."""
        by_set = np.lexsort([-self.scores, *self.sets.T[::-1]])
        firsts = by_set[np.diff(self.sets[by_set], axis=0, prepend=-1).any(axis=1)]
        chosen = firsts[np.argsort(-self.scores[firsts], kind="stable")[:MOST_CANDIDATES]]
        return Candidates(self.sets[chosen], self.scores[chosen])


def testable(genotypes: StudyLike, order: int) -> tuple[xr.Dataset, Panel]:
    """Return a study and its panel, less only the SNPs that do not vary."""
    check_number("order", order, 1, 5, whole=True)
    study = as_dataset(genotypes)
    panel = apply_filters(study, min_maf=0, min_call_rate=0, all_chromosomes=True)
    if len(panel.variant_id) < order:
        raise InputError(f"{order} SNPs that vary are needed; there are {len(panel.variant_id)}.")
    return study, panel


def single_tests(panel: Panel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return X2, its degrees of freedom and the log p-value of each SNP alone."""
    tests = association_tests(np.ascontiguousarray(panel.counts[:, :, :3], np.int32))
    return tests.x2, tests.df, tests.log_p


def tables_of(panel: Panel, sets: np.ndarray) -> np.ndarray:
    """Count the table of each set, reading only the SNPs of the sets."""
    snps, rows = np.unique(sets, return_inverse=True)
    with prepare(panel.take(snps)) as study:
        return study.tables(rows.reshape(sets.shape))


def bonferroni(alpha: float, snps: int, order: int) -> float:
    """Return the log of alpha over the number of sets."""
    check_number("alpha", alpha, 0, 1, exclusive=True)
    return math.log(alpha) - math.log(math.comb(snps, order))


def tiles(snps: int, samples: int) -> list[slice]:
    """Cut SNPs into runs of which a task can hold two, with all their pairs."""
    size = int(np.clip(2**25 // samples // 256, 1, 4)) * 256
    return [slice(start, min(start + size, snps)) for start in range(0, snps, size)]


def tile_bytes(samples: int) -> int:
    """Return the peak memory of a task on two `tiles`."""
    return 10**8 + 2 * tiles(2**10, samples)[0].stop * samples
