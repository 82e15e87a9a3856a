"""Two intrinsics on bit matrices: summing listed rows column by column, and transposing.

A row holds one bit for each of 256 SNPs per 32 bytes. SNP ``16 * t + l`` is bit ``t`` of the
16-bit lane ``l``, so a 16 x 16 bit transpose in every lane turns bit-sliced counters into
ordinary counts in SNP order.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ROWS_PER_STEP = 32
"""A list of rows is padded to a multiple of this."""
BLOCK_SAMPLES = 4096
"""The longest list of rows. A tile of that many stays in the second-level cache."""

_TREE_PLANES = ROWS_PER_STEP.bit_length() - 1
_PLANES = BLOCK_SAMPLES.bit_length()
_TRANSPOSE_STAGES = ((8, 0x00FF), (4, 0x0F0F), (2, 0x3333), (1, 0x5555))
_INDEX = ir.IntType(64)


def _lanes(count: int, value: int) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(16), count), [value] * count)


def _pointer(builder: Any, data: Any, at: Any, target: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), target.as_pointer())


def _data(context: Any, builder: Any, signature: Any, args: Any, position: int) -> Any:
    return context.make_array(signature.args[position])(context, builder, args[position]).data


def _transposed(builder: Any, planes: list[Any]) -> list[Any]:
    planes, count = list(planes), planes[0].type.count
    for width, pattern in _TRANSPOSE_STAGES:
        shift, low, high = (_lanes(count, value) for value in (width, pattern, pattern ^ 0xFFFF))
        for at in (at for at in range(16) if not at & width):
            first, second = planes[at], planes[at + width]
            raised, lowered = builder.shl(second, shift), builder.lshr(first, shift)
            planes[at] = builder.or_(builder.and_(first, low), builder.and_(raised, high))
            planes[at + width] = builder.or_(builder.and_(lowered, low), builder.and_(second, high))
    return planes


def _add_tree(builder: Any, planes: list[Any], level: int, rows: Any) -> Any:
    """Add ``2 ** level`` rows into the planes below `level`, and return the carry out of them."""
    if level == 0:
        return next(rows)
    first = _add_tree(builder, planes, level - 1, rows)
    second = _add_tree(builder, planes, level - 1, rows)
    plane = planes[level - 1]
    differ = builder.xor(plane, first)
    planes[level - 1] = builder.xor(differ, second)
    return builder.or_(builder.and_(plane, first), builder.and_(differ, second))


@intrinsic(prefer_literal=True)
def sum_rows(
    typing: Any,
    rows: Any,
    origin: Any,
    words: Any,
    offsets: Any,
    start: Any,
    stop: Any,
    counts: Any,
    at: Any,
    adds: Any,
) -> Any:
    """Count the set bits in each column of the rows that ``offsets[start:stop]`` lists.

    The rows are a constant number of uint64 `words` wide and begin at the flat position `origin`.
    An offset is eight times a row number. The float32 counts are written, or added if `adds`,
    from the flat position `at` on.
    """
    if not isinstance(words, types.IntegerLiteral):
        return None
    width = words.literal_value
    row_type = ir.VectorType(_INDEX, width)
    narrow, wide = (ir.VectorType(lane, 4 * width) for lane in (ir.IntType(16), ir.FloatType()))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row_data, offset_data, count_data = (
            _data(context, builder, signature, args, position) for position in (0, 3, 6)
        )
        first_byte = _pointer(builder, row_data, args[1], ir.IntType(8))
        counters = [cgutils.alloca_once_value(builder, row_type(None)) for _ in range(_PLANES)]

        def listed_rows(position: Any) -> Any:
            for step in range(ROWS_PER_STEP):
                entry = builder.gep(offset_data, [builder.add(position, _INDEX(step))])
                byte = builder.mul(builder.zext(builder.load(entry), _INDEX), _INDEX(width))
                yield builder.load(_pointer(builder, first_byte, byte, row_type), align=8)

        steps = cgutils.for_range_slice(builder, args[4], args[5], _INDEX(ROWS_PER_STEP))
        with steps as (position, _):
            planes = [builder.load(counter) for counter in counters]
            carry = _add_tree(builder, planes, _TREE_PLANES, listed_rows(position))
            for level in range(_TREE_PLANES, _PLANES):
                plane = planes[level]
                planes[level], carry = builder.xor(plane, carry), builder.and_(plane, carry)
            for plane, counter in zip(planes, counters, strict=True):
                builder.store(plane, counter)

        planes = [builder.bitcast(builder.load(counter), narrow) for counter in counters]
        sums = _transposed(builder, planes + [narrow(None)] * (16 - _PLANES))
        first_count = _pointer(builder, count_data, args[7], wide)
        targets = [builder.gep(first_count, [_INDEX(group)]) for group in range(16)]
        with builder.if_else(args[8]) as (adding, writing):
            for branch in (adding, writing):
                with branch:
                    for target, value in zip(targets, sums, strict=True):
                        value = builder.uitofp(value, wide)
                        if branch is adding:
                            value = builder.fadd(value, builder.load(target, align=4))
                        builder.store(value, target, align=4)
        return context.get_dummy_value()

    index = types.intp
    return types.none(rows, index, words, offsets, index, index, counts, index, types.bool_), build


@intrinsic
def transpose_rows(typing: Any, words: Any, rows: Any, at: Any, stride: Any) -> Any:
    """Turn the uint16 `words` of 256 SNPs, 16 samples each, into 16 rows of 256 bits.

    They go into the uint64 array `rows`, `stride` words apart from the flat position `at` on.
    """
    row_type = ir.VectorType(ir.IntType(16), 16)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, target = (_data(context, builder, signature, args, position) for position in (0, 1))
        planes = [
            builder.load(_pointer(builder, source, _INDEX(16 * group), row_type), align=2)
            for group in range(16)
        ]
        for sample, row in enumerate(_transposed(builder, planes)):
            place = builder.add(args[2], builder.mul(args[3], _INDEX(sample)))
            builder.store(row, _pointer(builder, target, place, row_type), align=8)
        return context.get_dummy_value()

    return types.none(words, rows, types.intp, types.intp), build
