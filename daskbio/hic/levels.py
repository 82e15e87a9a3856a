"""Ever coarser copies of a map, a first structure for the coarsest, and the way back."""

import numpy as np

from daskbio.hic.balance import Beads
from daskbio.hic.matrix import Matrix

COARSEST_BINS = 100


def coarsen(matrix: Matrix, beads: Beads) -> list[tuple[Matrix, Beads]]:
    """Return the map at each level from the coarsest on. Neighbours merge in pairs."""
    levels = [(matrix, beads)]
    while matrix.size > COARSEST_BINS:
        index = np.arange(matrix.size)
        rank = index - np.maximum.accumulate(index * np.append(True, ~beads.linked))
        opens = rank % 2 == 0
        if opens.mean() > 0.9:
            # Only scaffolds of one bin are left.
            opens = index % 2 == 0
        parent = np.cumsum(opens) - 1
        matrix, bias = matrix.merged(parent), np.bincount(parent, beads.bias)
        place = np.bincount(parent, beads.bias * beads.place) / bias
        beads = Beads(bias, beads.chromosome[opens], place)
        levels.append((matrix, beads))
    return levels[::-1]


def shortest_path_layout(matrix: Matrix, beads: Beads, factor: float) -> np.ndarray:
    """Place a small map by classical scaling of shortest paths over ``contact^-factor``."""
    contact = matrix.dense() / np.outer(beads.bias, beads.bias)
    with np.errstate(divide="ignore"):
        paths = (contact / contact.max()) ** -factor
    np.fill_diagonal(paths, 0)
    for via in range(len(paths)):
        np.minimum(paths, paths[via, :, None] + paths[via], out=paths)
    paths = np.minimum(paths, paths[np.isfinite(paths)].max())
    squares = paths**2 - (paths**2).mean(axis=0)
    values, vectors = np.linalg.eigh((squares.mean(axis=1)[:, None] - squares) / 2)
    # A flat start could never leave its plane.
    layout = vectors[:, :-4:-1] * np.sqrt(np.maximum(values[:-4:-1], 1e-4 * values[-1]))
    return layout * np.where((layout**3).sum(axis=0) < 0, -1, 1)


def interpolate(coordinates: np.ndarray, coarse: Beads, fine: Beads) -> np.ndarray:
    """Place finer beads on the lines between coarser ones, within each chromosome."""
    first = np.searchsorted(coarse.chromosome, fine.chromosome)
    last = np.searchsorted(coarse.chromosome, fine.chromosome, side="right") - 1
    place = np.clip(fine.place, coarse.place[np.minimum(first, last)], coarse.place[last])
    return np.column_stack([np.interp(place, coarse.place, axis) for axis in coordinates.T])


def neighbour_distance(coordinates: np.ndarray, linked: np.ndarray) -> float:
    """Return the median distance between consecutive beads."""
    steps = np.linalg.norm(np.diff(coordinates, axis=0), axis=1)
    return float(np.median(steps[linked] if linked.any() else steps)) or 1.0
