"""Which SNPs lie near each other or stand in for each other, and clumps of such proxies."""

import itertools

import numpy as np

from daskbio.epistasis.filters import Panel
from daskbio.epistasis.statistics import cell_genotypes, count_tables, order_of
from daskbio.epistasis.study import Study

WINDOW = 1_000_000
LINKED_R2 = 0.2
_ASSUMED_SPACING = 5000
"""Without positions, neighbours in the file are taken to lie this far apart."""
_MOST_NEIGHBOURS = 500


def coordinates(panel: Panel) -> np.ndarray:
    """Place all SNPs on one axis, with chromosomes far apart."""
    codes: dict[str, int] = {}
    chromosome = np.array([codes.setdefault(name, len(codes)) for name in panel.chrom], np.int64)
    assumed = _ASSUMED_SPACING * np.arange(len(chromosome))
    return (chromosome << 40) + np.where(panel.position > 0, panel.position, assumed)


def greatest_r2(tables: np.ndarray) -> np.ndarray:
    """Return the highest squared correlation between two members, for each table."""
    genotypes, sizes = cell_genotypes(order_of(tables)), tables.sum(axis=1).astype(np.float64)
    samples, sums = sizes.sum(axis=1), sizes @ genotypes
    spreads = samples[:, None] * (sizes @ genotypes**2) - sums**2
    greatest = np.zeros(len(tables))
    for first, second in itertools.combinations(range(genotypes.shape[1]), 2):
        products = sizes @ (genotypes[:, first] * genotypes[:, second])
        covariance = samples * products - sums[:, first] * sums[:, second]
        r2 = covariance**2 / np.maximum(spreads[:, first] * spreads[:, second], 1)
        greatest = np.maximum(greatest, r2)
    return greatest


def are_linked(panel: Panel, sets: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """Mark the sets with two members that are close together or correlated."""
    is_linked = greatest_r2(tables) > LINKED_R2
    for first, second in itertools.combinations(sets.T, 2):
        here, there = panel.position[first], panel.position[second]
        is_close = (np.minimum(here, there) > 0) & (np.abs(here - there) <= WINDOW)
        is_linked |= is_close & (panel.chrom[first] == panel.chrom[second])
    return is_linked


def label_clumps(study: Study, sets: np.ndarray) -> np.ndarray:
    """Label sets from 1. A set, best first, shares its label with those made of its proxies."""
    clumps = np.zeros(len(sets), np.int64)
    if not len(sets):
        return clumps
    snps, members = np.unique(sets, return_inverse=True)
    members = members.reshape(sets.shape)
    proxies = _Proxies(study, snps)
    for label in itertools.count(1):
        open_rows = np.flatnonzero(clumps == 0)
        if not len(open_rows):
            break
        marks = np.array([proxies.of(snp) for snp in members[open_rows[0]]])
        open_rows = open_rows[np.logical_or.reduce(marks)[members[open_rows, 0]]]
        matches = marks[:, members[open_rows]]
        is_copy = np.all(matches.any(axis=2), axis=0) & np.all(matches.any(axis=0), axis=1)
        clumps[open_rows[is_copy]] = label
    return clumps


class _Proxies:
    def __init__(self, study: Study, snps: np.ndarray) -> None:
        self._bits, samples = study.take_thinned(snps)
        self._one_class = np.zeros(samples, np.uint8)
        self._places = coordinates(study.panel)[snps]
        self._order = np.argsort(self._places, kind="stable")
        self._sorted = self._places[self._order]
        self._known: dict[int, np.ndarray] = {}

    def of(self, snp: int) -> np.ndarray:
        """Mark a SNP and its correlated neighbours."""
        if snp not in self._known:
            window = self._places[snp] + np.array([-WINDOW, 0, WINDOW + 1])
            start, own, stop = np.searchsorted(self._sorted, window)
            near = self._order[
                max(start, own - _MOST_NEIGHBOURS) : min(stop, own + _MOST_NEIGHBOURS)
            ]
            pairs = np.column_stack([np.full(len(near), snp), near])
            r2 = greatest_r2(count_tables(self._bits, self._one_class, pairs))
            self._known[snp] = np.append(near[r2 > LINKED_R2], snp)
        marks = np.zeros(len(self._places), bool)
        marks[self._known[snp]] = True
        return marks
