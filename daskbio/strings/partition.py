"""A clustering in progress, and the step that moves its centres."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from daskbio.sequences.ragged import Ragged
from daskbio.strings.centers import find_centers
from daskbio.strings.distances import Metric
from daskbio.strings.grouping import Grouping
from daskbio.strings.members import NO_STRINGS, join, take
from daskbio.strings.pool import Pool
from daskbio.strings.solvers import Solver


@dataclass
class Partition:
    """Centres, and for each string its cluster, its edits from that centre and its strand."""

    centers: Ragged
    groups: np.ndarray
    edits: np.ndarray
    is_reversed: np.ndarray

    @classmethod
    def empty(cls, count: int, centers: Ragged = NO_STRINGS) -> "Partition":
        """Return one in which no string has a cluster."""
        return cls(
            centers, np.full(count, -1, np.int32), np.zeros(count, np.int32), np.zeros(count, bool)
        )

    @property
    def count(self) -> int:
        """The number of centres."""
        return len(self.centers.offsets) - 1

    def grouping(self, metric: Metric) -> Grouping:
        """Return the clusters as groups."""
        return Grouping(self.groups, self.count, self.is_reversed, metric.complements)

    def distances(self, pool: Pool, metric: Metric) -> np.ndarray:
        """Return each string's distance to its centre."""
        return metric.scaled(self.edits, np.diff(pool.offsets), self.centers.lengths[self.groups])

    def place(self, rows: np.ndarray, matches: np.ndarray) -> None:
        """Record the (centre, edits, is reversed) of these rows."""
        self.groups[rows], self.edits[rows], self.is_reversed[rows] = matches.T

    def keep(self, clusters: np.ndarray) -> None:
        """Keep only these clusters, in this order."""
        numbers = np.full(self.count + 1, -1, np.int32)
        numbers[clusters] = np.arange(len(clusters))
        self.centers, self.groups = take(self.centers, clusters), numbers[self.groups]

    def recenter(
        self, pool: Pool, wanted: np.ndarray, metric: Metric, solver: Solver, step: Hashable
    ) -> None:
        """Move the wanted centres to the medians of their members, where that costs no more."""
        everyone = self.grouping(metric)
        wanted = wanted & (everyone.sums() > 0)
        if not wanted.any():
            return
        grouping, clusters = everyone.only(wanted), np.flatnonzero(wanted)
        weighted = pool
        if metric.normalize:
            lengths = np.diff(pool.offsets), self.centers.lengths[self.groups]
            weighted = Pool(pool.dataset, pool.offsets, metric.scaled(pool.weights, *lengths))
        found, _ = find_centers(weighted, grouping, solver, step, take(self.centers, clusters))
        moved = Partition(found.strings, grouping.groups, found.distances, self.is_reversed)
        costs = [
            grouping.sums(pool.weights * each.distances(pool, metric)) for each in (self, moved)
        ]
        is_better = costs[1] <= costs[0]
        sources = np.arange(self.count)
        sources[clusters[is_better]] = self.count + np.flatnonzero(is_better)
        self.centers = take(join([self.centers, found.strings]), sources)
        np.copyto(self.edits, found.distances, where=np.append(is_better, False)[grouping.groups])

    def changed_since(self, groups: np.ndarray, is_reversed: np.ndarray) -> np.ndarray:
        """Mark the clusters that have gained, lost or turned a member."""
        moved = (groups != self.groups) | (is_reversed != self.is_reversed)
        is_changed = np.zeros(self.count + 1, bool)
        is_changed[groups[moved]] = is_changed[self.groups[moved]] = True
        return is_changed[:-1]
