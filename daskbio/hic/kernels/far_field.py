"""The count-free term of the loss over all pairs, with distant bins taken together in cells.

Cells form a complete binary tree: cell ``k`` has the children ``2k`` and ``2k + 1``, and holds
the bins ``order[ranges[k, 0]:ranges[k, 1]]``. Which cells count as distant follows from the
fixed `spheres`, so the sum is a smooth function of the points and the forces are its gradient.
"""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.hic.kernels.counts import add_row
from daskbio.hic.kernels.panel import LANES, LOG_BIAS, PAIRS, drain, place

_RADIUS = 3
"""The column of `spheres` with the root mean square radius; the first three are the centre."""
_CELL_RADII = 3.0
_LEAF_RADII = 1.5
"""A cell is distant from a leaf beyond this many of its own radii plus this many of the leaf's."""


@kernel
def add_far_field(
    first_leaf: int,
    last_leaf: int,
    order: np.ndarray,
    ranges: np.ndarray,
    spheres: np.ndarray,
    size_effect: float,
    panel: np.ndarray,
    points: np.ndarray,
    law: np.ndarray,
    survey: int,
    forces: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the term for the bins of some leaves against all bins that follow them in `order`.

    `points` and `forces` have a row for each bin, then one for each cell. A cell of radius ``s``
    at distance ``d`` has its log bias raised by ``size_effect * s^2 / d^2``.
    """
    bins = len(order)
    sources = np.empty(bins, np.int64)
    for leaf in range(first_leaf, last_leaf):
        count = _list_sources(leaf, order, ranges, spheres, size_effect, points, panel, sources)
        for column in range(count, count + LANES):
            panel[PAIRS, column] = 0
        # The leaf's own bins head the list.
        for column in range(ranges[leaf, 1] - ranges[leaf, 0]):
            panel[PAIRS, column] = 0
            add_row(panel, column + 1, count, points, sources[column], law, survey, forces, sums)
        for column in range(count):
            drain(panel, column, forces, sources[column])


@kernel(internal=True)
def _list_sources(
    leaf: int,
    order: np.ndarray,
    ranges: np.ndarray,
    spheres: np.ndarray,
    size_effect: float,
    points: np.ndarray,
    panel: np.ndarray,
    sources: np.ndarray,
) -> int:
    """Walk the tree from a leaf to its end, and fill the panel with near bins and far cells."""
    count, cell = 0, leaf
    while cell:
        squared = 0.0
        for axis in range(3):
            squared += (spheres[cell, axis] - spheres[leaf, axis]) ** 2
        radius = spheres[cell, _RADIUS]
        if squared > (_CELL_RADII * radius + _LEAF_RADII * spheres[leaf, _RADIUS]) ** 2:
            sources[count] = len(order) + cell
            place(panel, count, points, sources[count])
            panel[LOG_BIAS, count] += size_effect * radius**2 / squared
            panel[PAIRS, count] = ranges[cell, 1] - ranges[cell, 0]
            count += 1
        elif 2 * cell < len(ranges):
            cell *= 2
            continue
        else:
            for position in range(ranges[cell, 0], ranges[cell, 1]):
                sources[count] = order[position]
                place(panel, count, points, order[position])
                panel[PAIRS, count] = 1
                count += 1
        while cell & 1:
            cell >>= 1
        cell += cell > 0
    return count
