"""Two intrinsics on bit matrices: summing listed rows column by column, and transposing.

A row holds one bit for each of 256 SNPs per 32 bytes. SNP ``16 * t + l`` is bit ``t`` of the
16-bit lane ``l``, so a 16 x 16 bit transpose in every lane turns bit-sliced counters into
ordinary counts in SNP order.
"""

from collections.abc import Iterator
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
_EACH_LANE = 0x0001_0001_0001_0001
_INDEX = ir.IntType(64)


def _pointer(builder: Any, data: Any, at: Any, target: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), target.as_pointer())


def _data(context: Any, builder: Any, signature: Any, args: Any, position: int) -> Any:
    return context.make_array(signature.args[position])(context, builder, args[position]).data


class _Logic:
    """Three-input logic on vectors of 64-bit words.

    AVX-512 does each in one instruction, but LLVM does not find that form by itself.
    """

    def __init__(self, context: Any, builder: Any) -> None:
        self._builder = builder
        self._is_native = "+avx512vl" in context.codegen().magic_tuple()[2]

    def add(self, first: Any, second: Any, third: Any) -> tuple[Any, Any]:
        """Return the sum bits and the carry bits."""
        builder = self._builder
        if self._is_native:
            return self._native(0x96, first, second, third), self._native(
                0xE8, first, second, third
            )
        differ = builder.xor(first, second)
        carry = builder.or_(builder.and_(first, second), builder.and_(differ, third))
        return builder.xor(differ, third), carry

    def select(self, mask: Any, if_set: Any, if_clear: Any) -> Any:
        """Choose bit by bit."""
        builder = self._builder
        if self._is_native:
            return self._native(0xE4, if_set, if_clear, mask)
        return builder.or_(builder.and_(if_set, mask), builder.and_(if_clear, builder.not_(mask)))

    def transposed(self, planes: list[Any]) -> list[Any]:
        """Transpose the 16 x 16 bits that 16 vectors have in each 16-bit lane."""
        planes, builder, vector = list(planes), self._builder, planes[0].type
        for width, pattern in _TRANSPOSE_STAGES:
            shift, low = (vector([value] * vector.count) for value in (width, pattern * _EACH_LANE))
            for at in (at for at in range(16) if not at & width):
                first, second = planes[at], planes[at + width]
                planes[at] = self.select(low, first, builder.shl(second, shift))
                planes[at + width] = self.select(low, builder.lshr(first, shift), second)
        return planes

    def add_tree(self, planes: list[Any], level: int, rows: Iterator[Any]) -> Any:
        """Add ``2 ** level`` rows into the planes below `level`; return the carry out of them."""
        if level == 0:
            return next(rows)
        first, second = (self.add_tree(planes, level - 1, rows) for _ in range(2))
        planes[level - 1], carry = self.add(first, second, planes[level - 1])
        return carry

    def _native(self, truth_table: int, *inputs: Any) -> Any:
        vector, table = inputs[0].type, ir.IntType(32)
        name = f"llvm.x86.avx512.pternlog.q.{64 * vector.count}"
        signature = ir.FunctionType(vector, [vector, vector, vector, table])
        function = cgutils.get_or_insert_function(self._builder.module, signature, name)
        return self._builder.call(function, [*inputs, table(truth_table)])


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
        logic = _Logic(context, builder)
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
            carry = logic.add_tree(planes, _TREE_PLANES, listed_rows(position))
            for level in range(_TREE_PLANES, _PLANES):
                plane = planes[level]
                planes[level], carry = builder.xor(plane, carry), builder.and_(plane, carry)
            for plane, counter in zip(planes, counters, strict=True):
                builder.store(plane, counter)

        planes = [builder.load(counter) for counter in counters]
        sums = logic.transposed(planes + [row_type(None)] * (16 - _PLANES))
        first_count = _pointer(builder, count_data, args[7], wide)
        targets = [builder.gep(first_count, [_INDEX(group)]) for group in range(16)]
        with builder.if_else(args[8]) as (adding, writing):
            for branch in (adding, writing):
                with branch:
                    for target, value in zip(targets, sums, strict=True):
                        value = builder.uitofp(builder.bitcast(value, narrow), wide)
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
    row_type = ir.VectorType(_INDEX, 4)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, target = (_data(context, builder, signature, args, position) for position in (0, 1))
        planes = [
            builder.load(_pointer(builder, source, _INDEX(16 * group), row_type), align=2)
            for group in range(16)
        ]
        for sample, row in enumerate(_Logic(context, builder).transposed(planes)):
            place = builder.add(args[2], builder.mul(args[3], _INDEX(sample)))
            builder.store(row, _pointer(builder, target, place, row_type), align=8)
        return context.get_dummy_value()

    return types.none(words, rows, types.intp, types.intp), build
