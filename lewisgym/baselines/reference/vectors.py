"""Rows of float32 as values in Numba code, which LLVM keeps in vector registers.

Numba leaves most short loops over a row scalar, since it cannot rule out that the arrays overlap. With these,
`+ - * /` between rows, or with a number on the right, are always a few vector instructions. A row is padded
with zeros to whole vectors when it is loaded. Indices are not checked.
"""

import functools
import operator
from collections.abc import Iterator
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
VECTOR = ir.VectorType(ir.FloatType(), LANES)


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


class Row(types.Type):
    def __init__(self, width: int) -> None:
        self.vectors = padded(width) // LANES
        super().__init__(f"Row({self.vectors})")


@register_model(Row)
class RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(VECTOR, row.vectors))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments, **options)


def _places(context: Any, builder: Any, signature: Any, arguments: Any) -> Iterator[tuple[Any, Any, Any]]:
    """For each vector of `array[*index, :width]`: its address, its alignment, and which of its lanes exist."""
    array_type, index_type, width = signature.args[:3]
    array = context.make_array(array_type)(context, builder, arguments[0])
    parts = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    for start in range(0, width.literal_value, LANES):
        first = cgutils.get_item_pointer(context, builder, array_type, array, [*index, cgutils.intp_t(start)])
        lanes = ir.VectorType(cgutils.bool_t, LANES)([start + lane < width.literal_value for lane in range(LANES)])
        yield builder.bitcast(first, VECTOR.as_pointer()), cgutils.int32_t(4), lanes


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """`array[*index, :width]` of a C-contiguous array, for a constant width."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _places(context, builder, signature, arguments)
        vectors = [_call(builder, f"masked.load.v{LANES}f32.p0", VECTOR, *place, VECTOR(None)) for place in places]
        return cgutils.pack_array(builder, vectors)

    return Row(width.literal_value)(array, index, width), generate


@intrinsic(prefer_literal=True)
def store(_: Any, array: Any, index: Any, width: Any, row: Any) -> Any:
    """`array[*index, :width] = row`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors = cgutils.unpack_tuple(builder, arguments[3])
        for vector, place in zip(vectors, _places(context, builder, signature, arguments), strict=True):
            _call(builder, f"masked.store.v{LANES}f32.p0", ir.VoidType(), vector, *place)

    return types.none(array, index, width, row), generate


@intrinsic
def total(_: Any, row: Any) -> Any:
    """`row.sum()`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = functools.reduce(builder.fadd, cgutils.unpack_tuple(builder, arguments[0]))
        zero = ir.FloatType()(0)
        return _call(builder, f"vector.reduce.fadd.v{LANES}f32", zero.type, zero, lanes, fastmath=("reassoc",))

    return types.float32(row), generate


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, Row) else None

    @lower_builtin(operation, Row, Row)
    @lower_builtin(operation, Row, types.Number)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lefts, kind = cgutils.unpack_tuple(builder, arguments[0]), signature.args[1]
        if isinstance(kind, Row):
            rights = cgutils.unpack_tuple(builder, arguments[1])
        else:
            number = context.cast(builder, arguments[1], kind, types.float32)
            first = builder.insert_element(VECTOR(None), number, cgutils.int32_t(0))
            rights = [builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))] * len(lefts)
        apply = functools.partial(getattr(builder, instruction), flags=("contract",))
        return cgutils.pack_array(builder, list(map(apply, lefts, rights)))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
