"""A k-d tree over the bins, through which the far-field sum takes distant bins together."""

from dataclasses import dataclass

import numpy as np

from daskbio.hic.kernels.panel import LOG_BIAS

_MOST_LEAF_BINS = 32


@dataclass(frozen=True)
class Tree:
    """The cells, laid out as `daskbio.hic.kernels.far_field` describes."""

    order: np.ndarray
    ranges: np.ndarray
    spheres: np.ndarray
    mass: np.ndarray
    """The bias of each bin, in `order`."""

    @property
    def leaves(self) -> int:
        """The number of leaves, which is also the number of the first."""
        return len(self.ranges) // 2

    def with_cells(self, points: np.ndarray) -> np.ndarray:
        """Append to the bins' points each cell's centre of mass and mean bias."""
        cells = _cell_means(points[self.order], self.mass, self.ranges)
        cells[:, LOG_BIAS] = np.log(_cell_sums(self.mass, self.ranges) / np.diff(self.ranges)[:, 0])
        return np.concatenate([points, cells], dtype=np.float32)

    def onto_bins(self, forces: np.ndarray) -> np.ndarray:
        """Share out the forces on cells, which follow those on bins, among their bins."""
        bins = len(self.order)
        per_mass = forces[bins:] / _cell_sums(self.mass, self.ranges)[:, None]
        for depth in range(1, self.leaves.bit_length()):
            first = 2**depth
            per_mass[first : 2 * first] += per_mass[first // 2 : first].repeat(2, axis=0)
        in_order = per_mass[self.leaves :].repeat(np.diff(self.ranges[self.leaves :])[:, 0], axis=0)
        shared = forces[:bins].copy()
        shared[self.order] += in_order * self.mass[:, None]
        return shared


def build_tree(coordinates: np.ndarray, bias: np.ndarray) -> Tree:
    """Halve the bins along their longest axis until each cell is small."""
    bins = len(coordinates)
    order, ranges = np.arange(bins), [np.array([[0, bins]])]
    for depth in range(((bins - 1) // _MOST_LEAF_BINS).bit_length() + 1):
        edges = np.arange(2**depth + 1) * bins // 2**depth
        ranges.append(np.column_stack([edges[:-1], edges[1:]]))
        placed, cell = coordinates[order], np.arange(2**depth).repeat(np.diff(edges))
        extent = np.maximum.reduceat(placed, edges[:-1]) - np.minimum.reduceat(placed, edges[:-1])
        along = placed[np.arange(bins), extent.argmax(axis=1)[cell]]
        order = order[np.argsort(cell * (2 * np.ptp(along) + 1) + along, kind="stable")]
    cells, placed, mass = np.concatenate(ranges), coordinates[order], bias[order]
    spheres = _cell_means(np.column_stack([placed, (placed**2).sum(axis=1)]), mass, cells)
    spheres[:, 3] = np.sqrt(np.maximum(spheres[:, 3] - (spheres[:, :3] ** 2).sum(axis=1), 0))
    return Tree(order, cells, spheres, mass)


def _cell_sums(values: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    running = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])
    return running[ranges[:, 1]] - running[ranges[:, 0]]


def _cell_means(values: np.ndarray, mass: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    return _cell_sums(values * mass[:, None], ranges) / _cell_sums(mass, ranges)[:, None]
