"""The panel: the partners of one bin, laid out channel by channel for vector arithmetic.

Points and forces are arrays of four float32 per bin. A panel column whose VALUE and PAIRS are
zero adds nothing to any sum, so rows need no masks at their ends.
"""

import numpy as np

from daskbio.core.compiler import kernel

LANES = 16
X, Y, Z, LOG_BIAS, FORCE_X, FORCE_Y, FORCE_Z, TALLY, VALUE, PAIRS = range(10)
"""The channels. PAIRS is how many pairs of bins the column stands for."""


def new_panel(columns: int) -> np.ndarray:
    """Return an empty panel with room for this many partners."""
    # An odd number of vectors keeps the channels in different cache sets.
    return np.zeros((PAIRS + 1, LANES * ((columns // LANES + 2) | 1)), np.float32)


@kernel(inline=True)
def place(panel: np.ndarray, column: int, points: np.ndarray, point: int) -> None:
    """Copy a point into a column."""
    at, source = np.uint64(column), np.uint64(point)
    for channel in range(4):
        panel[channel, at] = points[source, channel]


@kernel(inline=True)
def drain(panel: np.ndarray, column: int, forces: np.ndarray, point: int) -> None:
    """Move the force on a column to its point."""
    at, target = np.uint64(column), np.uint64(point)
    for channel in range(4):
        forces[target, channel] += panel[FORCE_X + channel, at]
        panel[FORCE_X + channel, at] = 0


@kernel(internal=True)
def spread_row(
    panel: np.ndarray, columns: np.ndarray, values: np.ndarray, start: int, stop: int
) -> None:
    """Write a sparse row's values into a panel that holds every bin."""
    for pixel in range(np.uint64(start), np.uint64(stop)):
        panel[VALUE, np.uint32(columns[pixel])] = values[pixel]


@kernel(internal=True)
def gather_row(
    panel: np.ndarray,
    points: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill a panel with just the partners and values of a sparse row."""
    for column in range(np.uint64(stop - start)):
        pixel = np.uint64(start) + column
        place(panel, column, points, columns[pixel])
        panel[VALUE, column] = values[pixel]


@kernel(internal=True)
def scatter_row(
    panel: np.ndarray, forces: np.ndarray, columns: np.ndarray, start: int, stop: int
) -> None:
    """Move the forces on the partners of `gather_row` to their bins."""
    for column in range(np.uint64(stop - start)):
        drain(panel, column, forces, columns[np.uint64(start) + column])
