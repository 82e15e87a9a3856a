"""Logarithm and exponential of float32 vectors, to about one part in a million."""

from typing import Any

import numpy as np

from daskbio.core.compiler import kernel
from daskbio.core.vectors import convert, maximum, minimum, multiply_add, reinterpret

_LN2 = 0.6931471805599453
_ROUNDER = 1.5 * 2**23
"""Adding it leaves the nearest integer in the low bits of a float32."""
_FRACTION_BITS = 23
_BITS_OF_ONE = 127 << _FRACTION_BITS


@kernel(inline=True)
def log1p(value: Any) -> Any:
    """Return ``ln(1 + value)`` for values from 0 to 1, with relative accuracy near 0."""
    series = multiply_add(value, -0.00837115, 0.04349390)
    series = multiply_add(series, value, -0.10685003)
    series = multiply_add(series, value, 0.17687477)
    series = multiply_add(series, value, -0.24474774)
    series = multiply_add(series, value, 0.33271928)
    series = multiply_add(series, value, -0.49997175)
    return multiply_add(series, value, 0.99999978) * value


@kernel(inline=True)
def log(value: Any) -> Any:
    """Return the natural logarithm of positive values; 0 gives -88."""
    bits = reinterpret(value, np.int32)
    exponent = convert((bits >> _FRACTION_BITS) - 127, np.float32)
    fraction = reinterpret((bits & (2**_FRACTION_BITS - 1)) | _BITS_OF_ONE, np.float32)
    return multiply_add(exponent, _LN2, log1p(fraction - 1.0))


@kernel(inline=True)
def exp(value: Any) -> Any:
    """Return the exponential, with the argument held within 40 of 0."""
    # Anything smaller would make products denormal, which is slow.
    value = minimum(maximum(value, -40.0), 40.0)
    rounded = multiply_add(value, 1 / _LN2, _ROUNDER)
    rest = multiply_add(rounded - _ROUNDER, -_LN2, value)
    series = multiply_add(rest, 0.00836915, 0.04191751)
    series = multiply_add(series, rest, 0.16666505)
    series = multiply_add(series, rest, 0.49998869)
    series = multiply_add(series, rest, 1.00000001)
    series = multiply_add(series, rest, 1.00000008)
    power = reinterpret(rounded, np.int32) << _FRACTION_BITS
    return reinterpret(reinterpret(series, np.int32) + power, np.float32)
