"""Pairs of bins as plain arrays: all of them on a small map, and an even sample on a large one."""

from typing import NamedTuple

import numpy as np

from daskbio.hic.matrix import Block, Matrix

MOST_PAIRS = 2**20


class Pairs(NamedTuple):
    """Two bins and a value for each pair."""

    first: np.ndarray
    second: np.ndarray
    value: np.ndarray

    def distances(self, coordinates: np.ndarray) -> np.ndarray:
        """Return the distance within each pair."""
        axes = np.ascontiguousarray(coordinates.T)
        return np.sqrt(sum((axis.take(self.first) - axis.take(self.second)) ** 2 for axis in axes))

    def where(self, mask: np.ndarray) -> "Pairs":
        """Return some of the pairs."""
        return self if mask.all() else Pairs(*(part[mask] for part in self))

    def renumbered(self, number: np.ndarray) -> "Pairs":
        """Give the bins other numbers, and leave out pairs with a bin numbered -1."""
        pairs = Pairs(number.take(self.first), number.take(self.second), self.value)
        return pairs.where((pairs.first >= 0) & (pairs.second >= 0))


def observed_pairs(matrix: Matrix, most: int = MOST_PAIRS) -> Pairs:
    """Return the pairs that have a value, or about `most` of them."""
    return _lattice_pixels(matrix, -(-matrix.pixels // most))


def all_pairs(matrix: Matrix, stride: int) -> Pairs:
    """Return all pairs, zeros included, or an even sample of one in every `stride`."""
    size = matrix.size
    rows = np.arange(size)
    nearest = rows + 1 + (_phase(rows, stride) - rows - 1) % stride
    lengths = np.maximum(-((nearest - size) // stride), 0)
    offsets = np.cumsum(lengths) - lengths
    first = rows.repeat(lengths)
    second = nearest[first] + (np.arange(len(first)) - offsets[first]) * stride
    seen, value = _lattice_pixels(matrix, stride), np.zeros(len(first), np.float32)
    value[offsets[seen.first] + (seen.second - nearest[seen.first]) // stride] = seen.value
    return Pairs(first, second, value)


def _lattice_pixels(matrix: Matrix, stride: int) -> Pairs:
    return Pairs(*map(np.concatenate, zip(*matrix.map(_on_lattice, stride), strict=True)))


def _on_lattice(block: Block, stride: int) -> Pairs:
    pairs = Pairs(block.rows(), block.columns, block.values)
    if stride == 1:
        return pairs
    lengths = np.diff(block.offsets)
    phases = _phase(block.first_row + np.arange(len(lengths)), stride).astype(np.int32)
    return pairs.where(block.columns % stride == phases.repeat(lengths))


def _phase(rows: np.ndarray, stride: int) -> np.ndarray:
    """Scatter the rows' offsets, so that every diagonal gets its share of the sample."""
    return (((rows * 2654435761) % 2**32) ** 2 >> 20) % stride
