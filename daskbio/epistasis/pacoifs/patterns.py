"""Patterns: single combinations of genotypes, tested for an excess of cases."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from daskbio.core.errors import InputError, check_choice, check_number, listing
from daskbio.core.execution import RunOptions, operation
from daskbio.epistasis.kernels.patterns import find_best_cells
from daskbio.epistasis.pacoifs.common import tables_of, testable
from daskbio.epistasis.reading import StudyLike
from daskbio.epistasis.statistics import cell_genotypes, order_of, plain

CODINGS = ("genotype", "dominant")


class Patterns(NamedTuple):
    """The best cell of each table."""

    log_p: np.ndarray
    cell: np.ndarray
    """-1 where no cell has an excess of cases."""


def minimum_p_value(support: ArrayLike, cases: int, controls: int) -> np.ndarray:
    """Return the least one-sided Fisher p-value that a pattern of at most this support can have.

    Parameters
    ----------
    support
        Numbers of samples that show a pattern.
    cases, controls
        The size of the study.

    Returns
    -------
    numpy.ndarray
        ``C(cases, x) / C(cases + controls, x)``, where x is the support or, if less, `cases`.
    """
    check_number("cases", cases, 1, whole=True)
    check_number("controls", controls, 1, whole=True)
    steps = np.arange(cases)
    by_support = np.cumprod([1, *((cases - steps) / (cases + controls - steps))])
    return by_support[np.clip(support, 0, cases)]


@operation
def pattern_tests(
    genotypes: StudyLike,
    sets: Sequence[Sequence[str]],
    *,
    coding: str = "genotype",
    **run: Unpack[RunOptions],
) -> xr.Dataset:
    """Find each set's best pattern by a one-sided Fisher test, without any correction.

    Parameters
    ----------
    genotypes
        A study, or anything that `read` takes.
    sets
        SNP ids, the same number in each set.
    coding
        ``"genotype"`` tries every combination of genotypes. ``"dominant"`` tests one pattern: a
        minor allele at every SNP of the set.
    **run
        See `daskbio.running`.

    Returns
    -------
    xarray.Dataset
        By ``set``: ``snp``, ``pattern``, the ``cases`` and ``controls`` that show it, and ``p``.
        Where no pattern has an excess of cases, ``pattern`` is empty and ``p`` is 1.
    """
    check_choice("coding", coding, CODINGS)
    if len({len(members) for members in sets}) != 1 or isinstance(sets[0], str):
        raise InputError("sets must be lists of SNP ids, all of one length.")
    order = len(sets[0])
    _, panel = testable(genotypes, order)
    place = {name: at for at, name in enumerate(panel.variant_id)}
    if unknown := {name for members in sets for name in members} - place.keys():
        raise InputError(f"These SNPs are absent, or do not vary: {listing(sorted(unknown))}.")
    rows = np.array([[place[name] for name in members] for members in sets])
    tables = tables_of(panel, rows)
    if coding == "dominant":
        tables = _carriers_against_rest(tables)
    best = best_patterns(tables)
    names = pattern_names(best.cell, order)
    if coding == "dominant":
        names = np.where(best.cell == 0, ",".join(["1+"] * order), "")
    shown = tables[np.arange(len(rows)), :, best.cell].T * (names != "")
    return xr.Dataset(
        {
            "snp": (("set", "member"), panel.variant_id[rows]),
            "pattern": ("set", names),
            "cases": ("set", shown[1]),
            "controls": ("set", shown[0]),
            "p": ("set", np.where(names != "", np.exp(best.log_p), 1)),
        }
    )


def best_patterns(tables: np.ndarray, ceiling: float = 0.0) -> Patterns:
    """Test every cell. A table with no log p below `ceiling` gets that value."""
    found = np.empty((2, len(tables)))
    samples = int(np.einsum("ijk->i", tables).max(initial=0))
    find_best_cells(plain(tables, np.int32), ceiling, _log_factorials(samples.bit_length()), found)
    return Patterns(found[0], found[1].astype(np.int64))


def pattern_names(cells: np.ndarray, order: int) -> np.ndarray:
    """Write cells as counts of minor alleles, such as ``2,1``."""
    names = [",".join(map(str, calls)) for calls in cell_genotypes(order)]
    return np.array([*names, ""], object)[cells]


def _carriers_against_rest(tables: np.ndarray) -> np.ndarray:
    is_carrier = cell_genotypes(order_of(tables)).all(axis=1)
    return np.stack([tables[:, :, side].sum(axis=2) for side in (is_carrier, ~is_carrier)], axis=2)


@functools.cache
def _log_factorials(bits: int) -> np.ndarray:
    return np.array([math.lgamma(count + 1) for count in range(2**bits)])
