"""Bringing the arguments of a measure to one library, device and precision."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from array_api_compat import is_torch_array

from lewisgym.arrays import Array, namespace
from lewisgym.datasets.chart import N_CHIPS
from lewisgym.datasets.order import in_chart_order, is_labeled

CHUNK_ENTRIES = 2**19
"""Large batches are measured this many table entries at a time, which bounds memory and suits CPU caches."""

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def in_chunks(**axes: int) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Run a measure on pieces of a large batch. `axes` gives each batched argument's axes beside the batch."""

    def decorate(measure: Callable[..., Any]) -> Callable[..., Any]:
        names = list(inspect.signature(measure).parameters)

        @functools.wraps(measure)
        def chunked(*positional: Any, **given: Any) -> Any:
            arguments = dict(zip(names, positional, strict=False)) | given
            depth = {name: getattr(arguments.get(name), "ndim", 0) - own for name, own in axes.items()}
            deepest = max(1, *depth.values())
            batched = {n: arguments[n] for n in axes if depth[n] == deepest and len(arguments[n]) > 1}
            lengths = {len(array) for array in batched.values()}
            if len(lengths) != 1:
                return measure(*positional, **given)
            # A map stands for a table of some ten words.
            entries = max(math.prod(array.shape[1:]) * 10 ** (2 - axes[n]) for n, array in batched.items())
            size = max(1, CHUNK_ENTRIES // max(entries, 1))
            if size >= (length := lengths.pop()):
                return measure(*positional, **given)
            pieces = [
                measure(**arguments | {name: array[at : at + size] for name, array in batched.items()})
                for at in range(0, length, size)
            ]
            if isinstance(pieces[0], tuple):
                return type(pieces[0])(*map(namespace(pieces[0][0]).concat, zip(*pieces, strict=True)))
            return namespace(pieces[0]).concat(pieces)

        return chunked

    return decorate


def by_chip(array: Any, name: str) -> Any:
    """A pandas object with a row per chip, in chart order. Anything else stays as it is."""
    return in_chart_order(array, name) if is_labeled(array) and len(array) == N_CHIPS else array


def together(**arrays: Any) -> tuple[Any, ...]:
    """The array namespace, then the arrays as floats: tensors like the first tensor, if there is one.

    A `need` is (..., meanings) and every other array (..., meanings, any).
    """
    values = [by_chip(array, name) for name, array in arrays.items()]
    # Pandas tables with the same row names are put in one order.
    framed = [value for value in values if hasattr(value, "iloc") and value.index.is_unique]
    values = [_like(value, framed) for value in values]
    tensors = [value for value in values if is_torch_array(value)]
    if tensors:
        import torch

        dtype = torch.float64 if any(t.dtype == torch.float64 for t in tensors) else torch.float32
        values = [value if is_torch_array(value) else torch.from_numpy(np.array(value)) for value in values]
        values = [value.to(tensors[0].device, dtype) for value in values]
    else:
        values = [np.asarray(value, dtype=float) for value in values]

    sizes = {}
    for name, value in zip(arrays, values, strict=True):
        axis = 1 if name == "need" else 2
        if value.ndim < axis:
            raise ValueError(f"{name} must have at least {axis} axes, not shape {tuple(value.shape)}")
        sizes[name] = value.shape[-axis]
    if len(set(sizes.values())) > 1:
        found = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise ValueError(f"the arrays must have a row per meaning, but {found}")
    return namespace(values[0]), *values


def _like(value: Any, framed: list[Any]) -> Any:
    """A pandas table in the order of the first of `framed` that has its row names."""
    if not any(value is other for other in framed):
        return value
    order = next(other.index for other in framed if set(other.index) == set(value.index))
    return value.loc[order, order] if set(getattr(value, "columns", ())) == set(order) else value.loc[order]


def ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, for a top that is 0 wherever the bottom is."""
    return top / namespace(bottom).where(bottom > 0, bottom, 1)


def log2(p: Array) -> Array:
    """The logarithm, but 0 at 0, so that 0 log 0 is 0 and has a finite gradient."""
    xp = namespace(p)
    return xp.log2(xp.where(p > 0, p, 1))
