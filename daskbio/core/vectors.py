"""Explicit SIMD for kernels, on LLVM's generic vectors, which it lowers for any processor.

A vector is a value like a number: ``total = total + load(row, start, 16)``. It takes
``+ - * / & | ^ ~ << >>`` and comparisons, with another vector of its type or with a number,
which is cast to the lane type. Lane counts are compile-time constants. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):
    """The numba type of `lanes` numbers, or booleans, of one type."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _is_float(vector: Vector) -> bool:
    return isinstance(vector.dtype, types.Float)


def _is_signed(vector: Vector) -> bool:
    return getattr(vector.dtype, "signed", False)


def _lane_indices(indices: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), list(indices))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    lane = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(blank, lane, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, _lane_indices([0] * vector.lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, lanes: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), lanes.as_pointer())


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """In an intrinsic, call ``llvm.<name>`` as overloaded for the type of its first argument."""
    subject = arguments[0].type
    if isinstance(subject, ir.VectorType):
        suffix = f"v{subject.count}{subject.element.intrinsic_name}"
    else:
        suffix = subject.intrinsic_name
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, arguments)


def _intrinsic(definition: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(definition)


def _is_contiguous(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C"


@_intrinsic
def load(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Read `lanes` values of a C-contiguous array, from the flat position `start`."""
    if not (_is_contiguous(array) and isinstance(lanes, types.IntegerLiteral)):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(
            context, builder, array, args[0], args[1], context.get_value_type(vector)
        )
        return builder.load(address, align=1)

    return vector(array, types.intp, lanes), build


@_intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector into a C-contiguous array of its type, from the flat position `start`."""
    if not (_is_contiguous(array) and array.mutable and array.dtype == vector.dtype):
        return None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(
            args[2], _address(context, builder, array, args[0], args[1], args[2].type), align=1
        )
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), build


@_intrinsic
def splat(typing: Any, value: Any, lanes: Any) -> Any:
    """Repeat a number in every lane, as in ``splat(np.float32(0), 16)``."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(value), lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[0], vector.dtype, vector)

    return vector(vector.dtype, lanes), build


@_intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    """Return one lane."""
    return vector.dtype(vector, types.intp), lambda _, builder, __, args: builder.extract_element(
        *args
    )


@_intrinsic
def reinterpret(typing: Any, value: Any, dtype: Any) -> Any:
    """Read the bits of a vector or number as another type, such as ``np.uint16``."""
    result = dtype.instance_type
    if isinstance(value, Vector):
        result = Vector(result, value.lanes * value.dtype.bitwidth // result.bitwidth)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(value, dtype), build


@_intrinsic
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """Convert each lane to another type, as ``astype`` does."""
    result = Vector(dtype.instance_type, vector.lanes)
    widens = result.dtype.bitwidth > getattr(vector.dtype, "bitwidth", 1)
    if _is_float(vector) and _is_float(result):
        instruction = "fpext" if widens else "fptrunc"
    elif _is_float(vector):
        instruction = "fptosi" if _is_signed(result) else "fptoui"
    elif _is_float(result):
        instruction = "sitofp" if _is_signed(vector) else "uitofp"
    else:
        instruction = ("sext" if _is_signed(vector) else "zext") if widens else "trunc"

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(args[0], context.get_value_type(result))

    return result(vector, dtype), build


@_intrinsic
def window(typing: Any, first: Any, second: Any, start: Any, lanes: Any) -> Any:
    """Return `lanes` lanes from the constant position `start` of two vectors laid end to end."""
    if not (isinstance(start, types.IntegerLiteral) and isinstance(lanes, types.IntegerLiteral)):
        return None
    indices = range(start.literal_value, start.literal_value + lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.shuffle_vector(args[0], args[1], _lane_indices(indices))

    return Vector(first.dtype, len(indices))(first, second, start, lanes), build


@_intrinsic
def select(typing: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Choose lane by lane, as ``np.where`` does; one choice may be a number."""
    vector = if_true if isinstance(if_true, Vector) else if_false

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = _as_vector(context, builder, args[1], if_true, vector)
        return builder.select(
            args[0], chosen, _as_vector(context, builder, args[2], if_false, vector)
        )

    return vector(mask, if_true, if_false), build


@_intrinsic
def bitmask(typing: Any, mask: Any) -> Any:
    """Pack a comparison of up to 64 lanes into a uint64, lane 0 in the lowest bit."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.uint64(mask), build


@_intrinsic
def total(typing: Any, vector: Any) -> Any:
    """Sum the lanes of a vector whose width is a power of two, in a fixed order."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, add = args[0], builder.fadd if _is_float(vector) else builder.add
        while (count := value.type.count) > 1:
            halves = range(count // 2), range(count // 2, count)
            value = add(*(builder.shuffle_vector(value, value, _lane_indices(h)) for h in halves))
        return builder.extract_element(value, ir.IntType(32)(0))

    return (vector.dtype(vector), build) if vector.lanes.bit_count() == 1 else None


def _unary(name: str, summary: str, *flags: Any) -> Any:
    def definition(typing: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return call_llvm(builder, name, args[0].type, args[0], *flags)

        return types.unliteral(value)(types.unliteral(value)), build

    definition.__doc__ = summary
    return _intrinsic(definition)


popcount = _unary("ctpop", "Count the set bits of an integer, or of each lane.")
trailing_zeros = _unary("cttz", "Count the zeros below the lowest set bit.", ir.IntType(1)(0))
sqrt = _unary("sqrt", "Take the square root of each lane.")
absolute = _unary("fabs", "Take the magnitude of each floating-point lane.")


@_intrinsic
def multiply_add(typing: Any, vector: Any, factor: Any, addend: Any) -> Any:
    """Return ``vector * factor + addend``, fused where the processor can."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        operands = [_as_vector(context, builder, value, given, vector) for value, given in pairs]
        return call_llvm(builder, "fmuladd", args[0].type, *operands)

    return vector(vector, factor, addend), build


def _common_vector(left: Any, right: Any) -> Vector | None:
    vector, other = (left, right) if isinstance(left, Vector) else (right, left)
    fits = other == vector or isinstance(other, types.Number | types.Boolean)
    return vector if isinstance(vector, Vector) and fits else None


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn ``emit(builder, vector, left, right)`` into code that also takes a number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector: Any = _common_vector(*signature.args)
        pairs = zip(args, signature.args, strict=True)
        operands = [_as_vector(context, builder, value, given, vector) for value, given in pairs]
        return emit(builder, vector, *operands)

    return build


def _compare(symbol: str, builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    if _is_float(vector):
        compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
    else:
        compare = builder.icmp_signed if _is_signed(vector) else builder.icmp_unsigned
    return compare(symbol, left, right)


def _calculate(names: tuple[str, ...], builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    signed, unsigned, floating = names
    name = floating if _is_float(vector) else signed if _is_signed(vector) else unsigned
    return getattr(builder, name)(left, right)


def _extreme(symbol: str, summary: str) -> Any:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        return builder.select(_compare(symbol, builder, vector, left, right), left, right)

    def definition(typing: Any, left: Any, right: Any) -> Any:
        vector = _common_vector(left, right)
        return vector and (vector(left, right), _lanewise(emit))

    definition.__doc__ = summary
    return intrinsic(definition)


minimum = _extreme("<", "Take the lesser value of each lane.")
maximum = _extreme(">", "Take the greater value of each lane.")


def _define_operator(function: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    # Lowered in place: an overload would compile a function for every pair of types.
    def resolve(left: Any, right: Any) -> Any:
        vector = _common_vector(left, right)
        return Vector(types.boolean, vector.lanes) if vector and compares else vector

    type_callable(function)(lambda typing: resolve)
    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(_lanewise(emit))


_INSTRUCTIONS = {
    "add": ("add", "add", "fadd"),
    "sub": ("sub", "sub", "fsub"),
    "mul": ("mul", "mul", "fmul"),
    "truediv": ("", "", "fdiv"),
    "and": ("and_", "and_", ""),
    "or": ("or_", "or_", ""),
    "xor": ("xor", "xor", ""),
    "lshift": ("shl", "shl", ""),
    "rshift": ("ashr", "lshr", ""),
}
"""For signed, unsigned and floating-point lanes."""
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}

for _name, _names in _INSTRUCTIONS.items():
    for _method in (f"__{_name}__", f"__i{_name}__"):
        _define_operator(getattr(operator, _method), partial(_calculate, _names))
for _name, _symbol in _COMPARISONS.items():
    _define_operator(getattr(operator, _name), partial(_compare, _symbol), compares=True)


@type_callable(operator.invert)
def _type_invert(typing: Any) -> Any:
    return lambda vector: vector if isinstance(vector, Vector) else None


@lower_builtin(operator.invert, Vector)
def _invert(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.not_(args[0])
