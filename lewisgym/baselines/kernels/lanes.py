"""Sixteen float32 numbers as one value of a kernel, which the compiler keeps in vector registers.

The compiler vectorizes long plain loops by itself, but not short rows, nor sums that should stay in registers. Lanes
take `+`, `-`, `*` and `/` with each other and with numbers. The functions here exist only inside kernels.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
_FLAGS = ["contract", "nsz", "nnan"]


def load(table: Any, row: int, column: int) -> Any:
    """Return the lanes that start at a column of a table whose rows are contiguous."""


def store(table: Any, row: int, column: int, lanes: Any) -> None:
    """Write what `load` reads."""


def spread(number: Any) -> Any:
    """Return a number in every lane."""


def maximum(first: Any, second: Any) -> Any:
    """Return the larger of two in each lane."""


def largest(lanes: Any) -> Any:
    """Return the largest lane."""


def total(lanes: Any) -> Any:
    """Return the sum of the lanes, which is taken in the same order on every machine."""


def running_sums(lanes: Any) -> Any:
    """Return in each lane the sum of those up to it."""


def count_within(lanes: Any, limit: Any) -> Any:
    """Return how many lanes are at most `limit`."""


class _Lanes(types.Type):
    """Is the type of lanes to Numba."""


_TYPE = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _on_lanes(function: Any, result: Any, generate: Callable[..., Any], binary: bool = False) -> None:
    """Compile a function as `generate(builder, *vectors)`. A number among its arguments is spread first."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return generate(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    if binary:
        type_callable(function)(lambda _: lambda first, second: result if _TYPE in (first, second) else None)
    else:
        type_callable(function)(lambda _: lambda only: result)
    for kinds in [(_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)] if binary else [(types.Any,)]:
        lower_builtin(function, *kinds)(lower)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _TYPE:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), _INDEX(0))
    return _shuffled(builder, first, [0] * LANES)


def _shuffled(builder: Any, vector: Any, order: Any) -> Any:
    """Return the vector's entries in this order, in which an index past its end stands for 0."""
    return builder.shuffle_vector(vector, vector.type(None), ir.VectorType(_INDEX, len(order))(list(order)))


def _arithmetic(instruction: str, builder: Any, first: Any, second: Any) -> Any:
    return getattr(builder, instruction)(first, second, flags=_FLAGS)


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _halving(combine: Callable[..., Any], builder: Any, vector: Any) -> Any:
    while half := vector.type.count // 2:
        vector = combine(builder, *(_shuffled(builder, vector, range(start, start + half)) for start in (0, half)))
    return builder.extract_element(vector, _INDEX(0))


def _running_sums(builder: Any, sums: Any) -> Any:
    for shift in (1, 2, 4, 8):
        sums = builder.fadd(sums, _shuffled(builder, sums, [LANES] * shift + list(range(LANES - shift))))
    return sums


def _count_within(builder: Any, vector: Any, limit: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", vector, limit), ir.IntType(LANES))
    return builder.zext(builder.ctpop(bits), ir.IntType(64))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _on_lanes(_operator, _TYPE, functools.partial(_arithmetic, _instruction), binary=True)
_on_lanes(spread, _TYPE, lambda _, vector: vector)
_on_lanes(maximum, _TYPE, _larger, binary=True)
_on_lanes(largest, types.float32, functools.partial(_halving, _larger))
_on_lanes(total, types.float32, functools.partial(_halving, ir.IRBuilder.fadd))
_on_lanes(running_sums, _TYPE, _running_sums)
_on_lanes(count_within, types.int64, _count_within, binary=True)
type_callable(load)(lambda _: lambda table, row, column: _TYPE if _is_table(table) else None)
type_callable(store)(lambda _: lambda table, row, column, lanes: types.void if _is_table(table) else None)


def _is_table(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, values[0])
    indices = [context.cast(builder, values[at], signature.args[at], types.intp) for at in (1, 2)]
    entry = cgutils.get_item_pointer(context, builder, signature.args[0], table, indices)
    return builder.bitcast(entry, _VECTOR.as_pointer())


@lower_builtin(load, types.Array, types.Integer, types.Integer)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4)


@lower_builtin(store, types.Array, types.Integer, types.Integer, _Lanes)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[3], _address(context, builder, signature, values), align=4)
    return context.get_dummy_value()
