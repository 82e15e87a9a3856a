import numpy as np
import pytest

from daskbio.core import vectors as v
from daskbio.core.compiler import kernel


@kernel(inline=True)
def clipped(values):
    return v.minimum(v.maximum(values, -1), 1)


@kernel
def float_steps(values, out):
    row = v.load(values, 3, 16)
    v.store(out, 0, v.select(row > 0, v.sqrt(v.absolute(row)), 0))
    v.store(out, 16, v.multiply_add(clipped(row), 2, row / 4 - 1))
    v.store(out, 32, v.window(row, v.splat(np.float32(7), 16), 1, 16))
    return v.total(row), v.bitmask(row <= 0), v.lane(row, 5)


@kernel
def integer_steps(values, out):
    row = v.load(values, 0, 8)
    row ^= 5
    v.store(out, 0, v.popcount(~row & (row << 3 | row >> 2)))
    v.store(out, 8, v.convert(v.convert(row, np.int64) * 3, values.dtype.type))
    return v.total(v.convert(v.reinterpret(row, np.uint8), np.int64)), v.trailing_zeros(values[0])


def test_float_lanes_equal_numpy():
    values = np.random.default_rng(0).normal(size=20).astype(np.float32)
    out, row = np.empty((3, 16), np.float32), values[3:19]
    total, mask, lane = float_steps(values, out)
    np.testing.assert_allclose(out[0], np.sqrt(np.maximum(row, 0)))
    np.testing.assert_allclose(out[1], 2 * row.clip(-1, 1) + row / 4 - 1, atol=1e-6)
    np.testing.assert_array_equal(out[2], [*row[1:], 7])
    assert total == pytest.approx(row.sum(), abs=1e-5) and lane == row[5]
    assert mask == sum(1 << int(i) for i in np.flatnonzero(row <= 0))


@pytest.mark.parametrize("dtype", [np.int16, np.uint32])
def test_integer_lanes_equal_numpy(dtype):
    values = np.array([8, -1, 0, 77, -300, 9000, 5, -32000]).astype(dtype)
    out, row = np.empty((2, 8), dtype), values ^ 5
    byte_sum, zeros = integer_steps(values, out)
    mixed = (~row & (row << 3 | row >> 2)).view(f"u{row.itemsize}")
    np.testing.assert_array_equal(out, [np.bitwise_count(mixed), row * 3])
    assert (byte_sum, zeros) == (row.view(np.uint8).sum(), 3)


def test_an_internal_kernel_refuses_a_call_from_python():
    with pytest.raises(TypeError, match="internal"):
        clipped(1.0)
