"""The 3DMax sum of squared differences between distances and target distances."""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import load, select, splat, sqrt, store, total
from daskbio.core.vectors import multiply_add as fma
from daskbio.hic.kernels.elementary import exp, log
from daskbio.hic.kernels.panel import (
    FORCE_X,
    FORCE_Y,
    FORCE_Z,
    LANES,
    VALUE,
    X,
    Y,
    Z,
    drain,
    gather_row,
    place,
    scatter_row,
    spread_row,
)

_LEAST_FILL_TO_SPREAD = 0.1


@kernel
def add_stress(
    first_row: int,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    panel: np.ndarray,
    points: np.ndarray,
    factor: float,
    scale: float,
    forces: np.ndarray,
) -> float:
    """Return a block's sum for the targets ``scale * value^-factor``, and add half its gradient."""
    bins, rows = len(points), len(offsets) - 1
    is_spread = len(values) > _LEAST_FILL_TO_SPREAD * rows * (bins - first_row - rows / 2)
    if is_spread:
        for column in range(first_row, bins):
            place(panel, column, points, column)
    stress = 0.0
    for index in range(rows):
        row, start, stop = first_row + index, offsets[index], offsets[index + 1]
        if is_spread:
            spread_row(panel, columns, values, start, stop)
            first, last = row + 1, bins
        else:
            gather_row(panel, points, columns, values, start, stop)
            first, last = 0, stop - start
        stress += _add_row(panel, first, last, points, row, factor, scale, forces)
        if not is_spread:
            scatter_row(panel, forces, columns, start, stop)
    if is_spread:
        for column in range(first_row, bins):
            drain(panel, column, forces, column)
    return stress


@kernel(inline=True)
def _add_row(
    panel: np.ndarray,
    first: int,
    last: int,
    points: np.ndarray,
    row: int,
    factor: float,
    scale: float,
    forces: np.ndarray,
) -> float:
    width = panel.shape[1]
    x, y, z = points[row, X], points[row, Y], points[row, Z]
    zero = splat(np.float32(0), LANES)
    stress = force_x = force_y = force_z = zero
    for at in range(first // LANES * LANES, last, LANES):
        dx = load(panel, X * width + at, LANES) - x
        dy = load(panel, Y * width + at, LANES) - y
        dz = load(panel, Z * width + at, LANES) - z
        distance = sqrt(fma(dx, dx, fma(dy, dy, fma(dz, dz, 1e-20))))
        value = load(panel, VALUE * width + at, LANES)
        store(panel, VALUE * width + at, zero)
        error = select(value > zero, fma(exp(log(value) * -factor), -scale, distance), zero)
        stress = fma(error, error, stress)
        pull = error / distance
        force_x, force_y = fma(pull, dx, force_x), fma(pull, dy, force_y)
        force_z = fma(pull, dz, force_z)
        store(panel, FORCE_X * width + at, fma(pull, dx, load(panel, FORCE_X * width + at, LANES)))
        store(panel, FORCE_Y * width + at, fma(pull, dy, load(panel, FORCE_Y * width + at, LANES)))
        store(panel, FORCE_Z * width + at, fma(pull, dz, load(panel, FORCE_Z * width + at, LANES)))
    forces[row, X] -= total(force_x)
    forces[row, Y] -= total(force_y)
    forces[row, Z] -= total(force_z)
    return total(stress)
