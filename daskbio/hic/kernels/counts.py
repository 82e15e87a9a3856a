"""Negative binomial loss of contact counts, with its gradient and curvature.

With ``l = ln(d^2 + softening) - centre``, the log odds ``t = ln(mu / r)`` of a pair are its two
log biases plus a quadratic in ``l``. Up to a constant its loss is
``r softplus(t) + c softplus(-t)``, which loses no float32 digits for large or small counts. The
first term needs no counts and the second vanishes without them, so they can be summed apart.
"""

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import absolute, load, maximum, select, splat, store, total
from daskbio.core.vectors import multiply_add as fma
from daskbio.hic.kernels.elementary import exp, log, log1p
from daskbio.hic.kernels.panel import (
    FORCE_X,
    FORCE_Y,
    FORCE_Z,
    LANES,
    LOG_BIAS,
    PAIRS,
    TALLY,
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

LEVEL, SLOPE, BEND, CENTRE, SHAPE, SOFTENING = range(6)
"""The places in a `law`: the quadratic's coefficients, its origin, r, and the softening."""
LOSS, SCORE, INFORMATION, EXCESS_VARIANCE, SQUARED_MEAN, SUMS = 0, 1, 4, 9, 10, 11
"""The places in `sums`. SCORE has the derivatives by the three coefficients, and INFORMATION
the Fisher weights times the powers 0 to 4 of ``l``."""
NO_SURVEY, STIFFNESS, OBSERVED, EXPECTED = range(4)
"""What a survey tallies for each bin, as its fourth force: the Fisher information of its place,
or its observed or expected counts, each over ``1 + mu / r``."""


@kernel(internal=True)
def add_row(
    panel: np.ndarray,
    first: int,
    last: int,
    points: np.ndarray,
    row: int,
    law: np.ndarray,
    survey: int,
    forces: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the terms of one bin with a range of panel columns, and clear their values.

    A `survey` also adds its tally and all the sums from INFORMATION on.
    """
    width = panel.shape[1]
    x, y, z = points[row, X], points[row, Y], points[row, Z]
    level, slope, bend = law[LEVEL] + points[row, LOG_BIAS], law[SLOPE], law[BEND]
    centre, shape, softening = law[CENTRE], law[SHAPE], law[SOFTENING]
    zero = splat(np.float32(0), LANES)
    loss = score0 = score1 = score2 = force_x = force_y = force_z = tally = zero
    moment0 = moment1 = moment2 = moment3 = moment4 = excess = squared_mean = zero
    for at in range(first // LANES * LANES, last, LANES):
        dx = load(panel, X * width + at, LANES) - x
        dy = load(panel, Y * width + at, LANES) - y
        dz = load(panel, Z * width + at, LANES) - z
        squared = fma(dx, dx, fma(dy, dy, fma(dz, dz, softening)))
        span = log(squared) - centre
        secant = fma(span, bend, slope)
        odds = fma(secant, span, load(panel, LOG_BIAS * width + at, LANES) + level)
        tail = exp(zero - absolute(odds))
        softplus = log1p(tail)
        count = load(panel, VALUE * width + at, LANES)
        store(panel, VALUE * width + at, zero)
        shapes = load(panel, PAIRS * width + at, LANES) * shape
        loss = fma(shapes, maximum(odds, zero) + softplus, loss)
        loss = fma(count, maximum(zero - odds, zero) + softplus, loss)
        larger = 1.0 / (tail + 1.0)
        share = select(odds > zero, larger, larger * tail)
        damping = select(odds > zero, larger * tail, larger)
        information = shapes * share
        error = information - count * damping
        score0 += error
        score1 = fma(error, span, score1)
        score2 = fma(error * span, span, score2)
        tangent = fma(span, bend, secant) * 2.0
        rate = tangent / squared
        pull = error * rate
        force_x, force_y = fma(pull, dx, force_x), fma(pull, dy, force_y)
        force_z = fma(pull, dz, force_z)
        store(panel, FORCE_X * width + at, fma(pull, dx, load(panel, FORCE_X * width + at, LANES)))
        store(panel, FORCE_Y * width + at, fma(pull, dy, load(panel, FORCE_Y * width + at, LANES)))
        store(panel, FORCE_Z * width + at, fma(pull, dz, load(panel, FORCE_Z * width + at, LANES)))
        if survey:
            if survey == STIFFNESS:
                amount = information * tangent * rate * (1 / 3)
            else:
                amount = count * damping if survey == OBSERVED else information
            tally += amount
            store(panel, TALLY * width + at, load(panel, TALLY * width + at, LANES) + amount)
            weighted = information * span * span
            moment0, moment1 = moment0 + information, fma(information, span, moment1)
            moment2, moment3 = moment2 + weighted, fma(weighted, span, moment3)
            moment4 = fma(weighted * span, span, moment4)
            damped_mean = share * shape
            squared_mean = fma(information, damped_mean, squared_mean)
            excess = fma(count * damping, (count - 1.0) * damping - damped_mean * 2.0, excess)
    forces[row, X] -= total(force_x)
    forces[row, Y] -= total(force_y)
    forces[row, Z] -= total(force_z)
    sums[LOSS] += total(loss)
    sums[SCORE] += total(score0)
    sums[SCORE + 1] += total(score1)
    sums[SCORE + 2] += total(score2)
    if survey:
        forces[row, TALLY - FORCE_X] += total(tally)
        sums[INFORMATION] += total(moment0)
        sums[INFORMATION + 1] += total(moment1)
        sums[INFORMATION + 2] += total(moment2)
        sums[INFORMATION + 3] += total(moment3)
        sums[INFORMATION + 4] += total(moment4)
        sums[EXCESS_VARIANCE] += total(excess + squared_mean)
        sums[SQUARED_MEAN] += total(squared_mean)


@kernel
def add_all_pairs(
    first_row: int,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    panel: np.ndarray,
    points: np.ndarray,
    law: np.ndarray,
    survey: int,
    forces: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add both terms for a block's rows against every later bin."""
    bins = len(points)
    for column in range(first_row, bins):
        place(panel, column, points, column)
        panel[PAIRS, column] = 1
    for index in range(len(offsets) - 1):
        row = first_row + index
        panel[PAIRS, row] = 0
        spread_row(panel, columns, values, offsets[index], offsets[index + 1])
        add_row(panel, row + 1, bins, points, row, law, survey, forces, sums)
    for column in range(first_row, bins):
        drain(panel, column, forces, column)


@kernel
def add_pixels(
    first_row: int,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    panel: np.ndarray,
    points: np.ndarray,
    law: np.ndarray,
    survey: int,
    forces: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add only the term with the counts, for a block's non-zero pixels."""
    for index in range(len(offsets) - 1):
        start, stop = offsets[index], offsets[index + 1]
        gather_row(panel, points, columns, values, start, stop)
        row = first_row + index
        # A literal 0 would compile add_row a second time.
        add_row(panel, start - start, stop - start, points, row, law, survey, forces, sums)
        scatter_row(panel, forces, columns, start, stop)
