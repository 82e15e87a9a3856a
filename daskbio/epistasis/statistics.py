"""Genotype tables and their tests, on plain arrays.

A table is int32 by class (control, case) and cell. A cell's number has the members' genotypes as
its base-3 digits, the first member's leading. Every p-value is a natural logarithm.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from daskbio.epistasis.kernels.association import measure_associations, measure_scores
from daskbio.epistasis.kernels.interaction import measure_interactions
from daskbio.epistasis.kernels.packing import count_cells
from daskbio.epistasis.kernels.tails import log_tails

BALANCED_MAF = 0.45
"""Above this frequency it is chance which allele is the minor one, so the scores try both."""
_SMOOTHING = 0.5
"""Samples added to each occupied cell, shared between the classes as in the whole table."""


class Associations(NamedTuple):
    """Tests of the whole table against no effect."""

    x2: np.ndarray
    g: np.ndarray
    df: np.ndarray
    log_p: np.ndarray
    """Of the lesser of X2 and G: small cells make one or the other too large."""


class Interactions(NamedTuple):
    """Tests of the highest interaction, given all lower-order terms."""

    statistic: np.ndarray
    """The likelihood ratio."""
    df: np.ndarray
    log_p: np.ndarray
    calibrated_log_p: np.ndarray
    """Of the lesser likelihood ratio, of the table as it is and with its small cells smoothed."""
    trend: np.ndarray
    """The 1-df score for the product of the genotypes, capped at the likelihood ratio."""
    trend_log_p: np.ndarray


class Score(NamedTuple):
    """A disease model for pairs, as a value for each cell."""

    model: str
    flips: tuple[bool, bool]
    """Whether it counts the major allele of each member."""
    values: np.ndarray


def _pair_scores() -> list[Score]:
    scores = []
    for flips in itertools.product((False, True), repeat=2):
        first, second = np.abs(2 * np.array(flips) - cell_genotypes(2)).T.astype(np.float64)
        scores.append(Score("additive", (flips[0], flips[1]), first + second))
        scores.append(Score("multiplicative", (flips[0], flips[1]), first * second))
        scores.append(Score("threshold", (flips[0], flips[1]), np.sign(first * second)))
    return scores


@functools.cache
def cell_genotypes(order: int) -> np.ndarray:
    """Return each cell's genotype at each member."""
    return np.array(list(itertools.product(range(3), repeat=order)))


@functools.cache
def interaction_contrasts(order: int) -> np.ndarray:
    """Return the 2^k contrasts of cells that vanish for every lower-order model."""
    return functools.reduce(np.kron, [np.array([[-1.0, 1, 0], [-1, 0, 1]])] * order)


PAIR_SCORES = _pair_scores()
SCORE_VALUES = np.array([score.values for score in PAIR_SCORES])


def order_of(tables: np.ndarray) -> int:
    """Return the number of members behind some tables."""
    return round(math.log(tables.shape[-1], 3))


def log_chi2_tail(statistic: ArrayLike, df: ArrayLike) -> np.ndarray:
    """Return log p-values; they are 0 where there is no degree of freedom."""
    statistics = np.array(statistic, np.float64)
    dfs = np.full(statistics.shape, df, np.int64)
    log_p = np.empty(statistics.shape)
    log_tails(statistics.ravel(), dfs.ravel(), log_p.ravel())
    return log_p


def count_tables(bits: np.ndarray, is_case: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Count the table of each set of rows of `bits`, without the samples that miss a call."""
    cells, words = 3 ** sets.shape[1], bits.shape[2]
    members = np.zeros((2, 64 * words), bool)
    members[:, : len(is_case)] = is_case == 0, is_case != 0
    classes = np.packbits(members, axis=1, bitorder="little").view(np.uint64)
    tables = np.empty((len(sets), 2, cells), np.int32)
    masks = np.empty((cells, words), np.uint64)
    count_cells(plain(bits), classes, plain(sets, np.int64), masks, tables)
    return tables


def member_tables(tables: np.ndarray) -> list[np.ndarray]:
    """Return the tables of each member alone, over the samples of the whole set."""
    genotypes = cell_genotypes(order_of(tables)).T
    return [tables @ (member[:, None] == np.arange(3)).astype(np.int32) for member in genotypes]


def least_expected(tables: np.ndarray) -> np.ndarray:
    """Return the smallest count that an occupied cell would have without any effect."""
    sizes, classes = tables.sum(axis=1), tables.sum(axis=2)
    smallest = np.where(sizes > 0, sizes, sizes.max(axis=1, keepdims=True)).min(axis=1)
    return smallest * classes.min(axis=1) / np.maximum(classes.sum(axis=1), 1)


def association_tests(tables: np.ndarray) -> Associations:
    """Test whether the risk differs between the cells of each table."""
    x2, g, df = measures = np.empty((3, len(tables)))
    measure_associations(plain(tables, np.int32), measures)
    return Associations(x2, g, df.astype(np.int64), log_chi2_tail(np.minimum(x2, g), df))


def trend_statistics(
    tables: np.ndarray, scores: np.ndarray, is_tried: np.ndarray | None = None
) -> np.ndarray:
    """Return the 1-df statistic of each table along each row of cell values; 0 if not tried."""
    statistics = np.empty((len(tables), len(scores)))
    is_tried = np.ones(statistics.shape, bool) if is_tried is None else plain(is_tried)
    measure_scores(plain(tables, np.int32), plain(scores, np.float64), is_tried, statistics)
    return statistics


def tried_scores(is_balanced: np.ndarray) -> np.ndarray:
    """Mark the `PAIR_SCORES` of each pair, given which of its members may count either allele."""
    kinds = np.array(list(itertools.product((False, True), repeat=2)))
    flips = np.array([score.flips for score in PAIR_SCORES])
    is_tried = np.array([(flips <= kind).all(axis=1) for kind in kinds])
    # Flipping both members only changes the sign of a sum.
    is_tried[3] &= [score.model != "additive" or not score.flips[0] for score in PAIR_SCORES]
    return is_tried[2 * is_balanced[:, 0] + is_balanced[:, 1]]


def joint_log_p(tables: np.ndarray, is_balanced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each table's least association log p, and which score gave it (-1: the table test)."""
    table = association_tests(tables)
    if order_of(tables) != 2:
        return table.log_p, np.full(len(tables), -1)
    statistics = trend_statistics(tables, SCORE_VALUES, tried_scores(is_balanced))
    best = statistics.argmax(axis=1)
    log_p = log_chi2_tail(np.minimum(statistics[np.arange(len(best)), best], table.g), 1)
    return np.minimum(log_p, table.log_p), np.where(log_p < table.log_p, best, -1)


def interaction_tests(tables: np.ndarray, calibrate_below: float = 0.0) -> Interactions:
    """Fit each table without its highest interaction, and test what is left.

    Only a log p below `calibrate_below` is calibrated, which takes a second fit.
    """
    statistic, df, score = _fit_interactions(tables)
    log_p, trend = log_chi2_tail(statistic, df), np.minimum(score, statistic)
    calibrated_log_p, rows = log_p.copy(), np.flatnonzero(log_p < calibrate_below)
    counts = tables[rows]
    shares = counts.sum(axis=2, keepdims=True) / counts.sum(axis=(1, 2), keepdims=True)
    smoothed = _fit_interactions(counts + _SMOOTHING * shares * counts.any(axis=1, keepdims=True))
    calibrated_log_p[rows] = log_chi2_tail(np.minimum(statistic[rows], smoothed[0]), df[rows])
    return Interactions(
        statistic, df.astype(np.int64), log_p, calibrated_log_p, trend, log_chi2_tail(trend, 1)
    )


def _fit_interactions(tables: np.ndarray) -> np.ndarray:
    order, measures = order_of(tables), np.empty((3, len(tables)))
    product = cell_genotypes(order).prod(axis=1).astype(np.float64)
    measure_interactions(plain(tables, np.float64), interaction_contrasts(order), product, measures)
    return measures


def plain(array: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """Return an array that is C-ordered and writable, so that a kernel is compiled only once."""
    return np.require(array, dtype, ["C", "W"])
