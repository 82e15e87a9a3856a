"""Family-wise corrections over the whole space of sets, however much of it is searched."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from daskbio.core.errors import InputError, LimitError, check_number
from daskbio.epistasis.filters import Panel
from daskbio.epistasis.statistics import (
    BALANCED_MAF,
    Interactions,
    association_tests,
    log_chi2_tail,
    trend_statistics,
    tried_scores,
)

MOST_ORDER = 5
MOST_TOP = 100_000
MOST_COMPONENTS = 20
_TIER_SIZES = (20, 200)


@dataclass(frozen=True)
class Settings:
    """The options that every method shares."""

    order: int
    alpha: float
    top: int
    components: int | None
    seed: int
    permutations: int = 0

    def __post_init__(self) -> None:
        check_number("order", self.order, 2, whole=True)
        if self.order > MOST_ORDER:
            raise LimitError(
                f"Order {self.order} is above the limit of {MOST_ORDER}: the genotype tables would "
                "have too many cells to test. Choose a lower order."
            )
        check_number("alpha", self.alpha, 0, 1, exclusive=True)
        check_number("top", self.top, 0, MOST_TOP, whole=True)
        check_number("seed", self.seed, 0, whole=True)
        check_number("permutations", self.permutations, 0, whole=True)
        if self.components is not None:
            check_number("components", self.components, 0, MOST_COMPONENTS, whole=True)
        if self.permutations and (self.permutations + 1) * self.alpha < 1:
            raise InputError(
                f"With {self.permutations:,} permutations nothing can be significant at alpha "
                f"{self.alpha:g}. Use at least {math.ceil(1 / self.alpha):,}."
            )

    def check_panel(self, panel: Panel) -> None:
        """Refuse a panel with too few SNPs or samples for the order."""
        snps, samples = panel.genotypes.shape
        if snps < self.order:
            raise InputError(
                f"Order {self.order} needs at least {self.order} SNPs, but only {snps} passed the "
                "filters. Choose a lower order, or loosen --min-maf and --min-call-rate."
            )
        if samples < (cells := (panel.ploidy + 1) ** self.order):
            raise InputError(
                f"The tables are too sparse to test: {samples:,} samples cannot fill the {cells} "
                f"genotype cells of order {self.order}. Use a lower order or more samples."
            )


@dataclass(frozen=True, eq=False)
class Correction:
    """Turns log p-values of sets into family-wise ones."""

    order: int
    log_alpha: float
    tiers: tuple[int, ...]
    """How many of the SNPs with the strongest trend each tier has. The last has all."""
    marginal_log_p: np.ndarray
    standing: np.ndarray
    """Each SNP's place by its trend, from 0."""
    anchor: np.ndarray
    """Each SNP's place among those significant alone; their number for any other SNP."""
    anchors: int
    is_balanced: np.ndarray
    log_joint_tests: float
    minima: np.ndarray | None
    """The sorted least association log p of each label permutation, if any were run."""

    @classmethod
    def of(cls, panel: Panel, settings: Settings, minima: np.ndarray | None = None) -> Self:
        """Test each SNP alone, and count the tests of the whole space."""
        snps, order, log_alpha = len(panel.counts), settings.order, math.log(settings.alpha)
        tables = panel.counts[:, :, :3]
        table = association_tests(tables)
        trend = np.minimum(trend_statistics(tables, np.arange(3.0)[None])[:, 0], table.g)
        marginal_log_p = log_chi2_tail(trend, 1)
        alone = np.minimum(marginal_log_p, table.log_p)
        anchors = int((alone + math.log(2 * snps) <= log_alpha).sum())
        is_balanced = balanced_snps(tables)
        return cls(
            order,
            log_alpha,
            (*(size for size in _TIER_SIZES if order == 2 and size < snps), snps),
            marginal_log_p,
            _places(marginal_log_p),
            np.minimum(_places(alone), anchors),
            anchors,
            is_balanced,
            math.log(_joint_tests(is_balanced, order)),
            None if minima is None else np.sort(minima),
        )

    def tier_of(self, sets: np.ndarray) -> np.ndarray:
        """Return the smallest tier that holds each set."""
        return np.searchsorted(self.tiers, self.standing[sets].max(axis=1), side="right")

    def log_factor(self, tier: np.ndarray | int) -> np.ndarray:
        """Return the log of the number by which a tier multiplies an interaction's p-value."""
        tests = len(self.tiers) * (2 if self.order == 2 else 1)
        return np.array([math.log(tests * math.comb(size, self.order)) for size in self.tiers])[
            tier
        ]

    def adjust_interactions(self, sets: np.ndarray, log_p: np.ndarray) -> np.ndarray:
        """Return family-wise log p-values, given each set's `evidence`."""
        return np.minimum(log_p + self.log_factor(self.tier_of(sets)), 0)

    def adjust_associations(self, log_p: np.ndarray) -> np.ndarray:
        """Return family-wise log p-values, given the least of each set's association tests."""
        if self.minima is None:
            return np.minimum(log_p + self.log_joint_tests, 0)
        # The slack keeps a tie a tie when two sums of one table round differently.
        as_low = np.searchsorted(self.minima, log_p + 1e-9, side="right")
        return np.log((1 + as_low) / (1 + len(self.minima)))

    @property
    def association_threshold(self) -> float:
        """The log p above which no association is significant."""
        if self.minima is None:
            return self.log_alpha - self.log_joint_tests
        allowed = math.floor(math.exp(self.log_alpha) * (1 + len(self.minima)) + 1e-9)
        return float(self.minima[max(allowed - 1, 0)])


def evidence(tests: Interactions, order: int) -> np.ndarray:
    """Return the least log p of the interaction tests that count towards a verdict."""
    if order == 2:
        return np.minimum(tests.calibrated_log_p, tests.trend_log_p)
    return tests.calibrated_log_p


def balanced_snps(singles: np.ndarray) -> np.ndarray:
    """Mark the SNPs, given by their tables, whose alleles are about equally frequent."""
    sizes = singles.sum(axis=1)
    return sizes @ np.arange(3) > 2 * BALANCED_MAF * sizes.sum(axis=1)


def _places(log_p: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(log_p, kind="stable"))


def _joint_tests(is_balanced: np.ndarray, order: int) -> int:
    sets = math.comb(len(is_balanced), order)
    if order > 2:
        return sets
    balanced, others = int(is_balanced.sum()), int((~is_balanced).sum())
    pairs = math.comb(others, 2), others * balanced, math.comb(balanced, 2)
    scores = tried_scores(np.array([[False, False], [False, True], [True, True]])).sum(axis=1)
    return sets + sum(count * int(tried) for count, tried in zip(pairs, scores, strict=True))
