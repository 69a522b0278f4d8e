"""Reading the arguments of a measure one way: aligned by label, as shares, in one library and precision."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from array_api_compat import is_torch_array

from lewisgym import checks
from lewisgym.arrays import Array, namespace, to_numpy
from lewisgym.datasets.chart import N_CHIPS, munsell_chart
from lewisgym.datasets.labels import aligned, aligned_square, by_word, is_labeled, keys, labels_of
from lewisgym.datasets.order import as_cells, in_chart_order

CHUNK_ENTRIES = 2**19
"""Large batches are measured this many table entries at a time, which bounds memory and suits CPU caches."""
SQUARE = ("payoff", "similarity", "weights")
"""The arguments that have a column per meaning as well as a row."""

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def measure(**axes: int) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Align a function's tables by label, and run it on pieces of a large batch.

    `axes` gives the number of axes that each table has beside the batch.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        names = list(inspect.signature(function).parameters)

        @functools.wraps(function)
        def chunked(*positional: Any, **given: Any) -> Any:
            if len(positional) > len(names):
                return function(*positional, **given)
            arguments = dict(**dict(zip(names, positional, strict=False)), **given)
            arguments |= in_one_order({name: arguments[name] for name in axes if arguments.get(name) is not None})
            depth = {name: getattr(arguments.get(name), "ndim", 0) - own for name, own in axes.items()}
            deepest = max(1, *depth.values())
            batched = {n: arguments[n] for n in axes if depth[n] == deepest and len(arguments[n]) > 1}
            lengths = {len(array) for array in batched.values()}
            if len(lengths) != 1:
                return function(**arguments)
            # A map stands for a table of some ten words.
            entries = max(math.prod(array.shape[1:]) * 10 ** max(2 - axes[n], 0) for n, array in batched.items())
            size = max(1, CHUNK_ENTRIES // max(entries, 1))
            if size >= (length := lengths.pop()):
                return function(**arguments)
            pieces = [
                function(**arguments | {name: array[at : at + size] for name, array in batched.items()})
                for at in range(0, length, size)
            ]
            if isinstance(pieces[0], tuple):
                return type(pieces[0])(*map(namespace(pieces[0][0]).concat, zip(*pieces, strict=True)))
            return namespace(pieces[0]).concat(pieces)

        return chunked

    return decorate


def in_one_order(tables: dict[str, Any]) -> dict[str, Any]:
    """The tables with their rows in one order, where no game says which.

    That is the order that a bare array has: chart order for chips, and rising order for numbers. Other names follow
    the first table that has them, and cannot be matched with a bare array.
    """
    firsts = {name: t[0] if isinstance(t, list | tuple) and t else t for name, t in tables.items()}
    labeled = {name: first for name, first in firsts.items() if is_labeled(first)}
    if not labeled:
        return tables
    if "listener" in tables:
        spoken, known = by_word(tables["speaker"], tables["listener"])
        tables = tables | {"speaker": spoken, "listener": known}
    name, first = next(((n, t) for n, t in labeled.items() if labels_of(t)), next(iter(labeled.items())))
    labels, read = keys(labels_of(first) or range(len(first))), keys
    if len(first) == N_CHIPS and (labels_of(first) is None or None not in as_cells(labels)):
        in_chart_order(first, name)
        labels, read = list(munsell_chart().cells), as_cells
    elif set(labels) in (set(range(len(labels))), set(range(1, len(labels) + 1))):
        labels.sort()
    else:
        for other, table in tables.items():
            named = labels_of(firsts[other]) or (other in SQUARE and other in labeled and labels_of(table.T))
            if not named and not (other == "need" and np.ptp(to_numpy(table)) == 0):
                raise ValueError(
                    f"{name} has named rows and {other} has none, so their orders may differ; name the rows of "
                    f"both, or pass {name} as a bare array, which game.align({name!r}, {name}) puts in a game's order"
                )
    return {n: (aligned_square if n in SQUARE else aligned)(n, t, labels, read=read) for n, t in tables.items()}


def together(**arrays: Any) -> tuple[Any, ...]:
    """The array namespace, then the arrays as floats: tensors like the first tensor, if there is one.

    A `need` is (..., meanings) and every other array (..., meanings, any). The arguments `need`, `speaker`, `other`
    and `meanings` may be counts, and come back as shares.
    """
    values = list(arrays.values())
    tensors = [value for value in values if is_torch_array(value)]
    if tensors:
        import torch

        dtype = torch.float64 if any(t.dtype == torch.float64 for t in tensors) else torch.float32
        values = [value if is_torch_array(value) else torch.from_numpy(np.array(value)) for value in values]
        values = [value.to(tensors[0].device, dtype) for value in values]
    else:
        values = [np.asarray(value, dtype=float) for value in values]
    arrays = dict(zip(arrays, values, strict=True))

    sizes = {}
    for name, value in arrays.items():
        axis = 1 if name == "need" else 2
        if value.ndim < axis or 0 in value.shape[-axis:]:
            raise ValueError(f"{name} must have at least {axis} axes, none empty, not shape {tuple(value.shape)}")
        sizes[name] = value.shape[-axis]
    if len(set(sizes.values())) > 1:
        found = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise ValueError(f"the arrays must have a row per meaning, but {found}")
    for name, value in arrays.items():
        if name == "need":
            arrays[name] = shares(name, value)
        elif name in ("speaker", "other", "meanings"):
            arrays[name] = shares(name, value, arrays["need"] > 0 if "need" in arrays else False)
    return namespace(values[0]), *arrays.values()


def shares(name: str, weights: Array, needed: Array | bool = True) -> Array:
    """Weights scaled to sum to 1 along the last axis. A row that is not `needed` may be all zero, and stays so."""
    xp = namespace(weights)
    totals = weights @ xp.ones(weights.shape[-1], dtype=weights.dtype, device=weights.device)
    if 0 in weights.shape:
        return weights
    lowest, furthest = weights.min(), abs(totals - 1).max()
    if not (lowest >= 0 and furthest < math.inf):
        checks.distributions(name, weights)
    if xp is np and furthest < 1e-14:
        return weights
    if (empty := (totals == 0) & needed).any():
        where = f" in row {np.argwhere(to_numpy(empty))[0][-1]}" if weights.ndim > 1 and name != "need" else ""
        raise ValueError(f"{name} is all zero{where}")
    return ratio(weights, totals[..., None])


def listener_shares(listener: Array) -> Array:
    """(..., meanings, words) with columns that sum to 1. A word that the listener does not know leaves it guessing."""
    xp, columns = namespace(listener), listener.mT
    known = shares("the transpose of listener", columns, False)
    unknown = known.sum(-1) == 0
    return (known + xp.astype(unknown, known.dtype)[..., None] / known.shape[-1] if unknown.any() else known).mT


def refuse_transposed(listener: Array) -> None:
    """Refuse square (..., meanings, words) listeners whose sums show that they are words x meanings."""
    sum_to_one = ((abs(listener.sum(axis) - 1) < 1e-4).all() for axis in (-1, -2))
    if listener.shape[-1] == listener.shape[-2] and next(sum_to_one) and not next(sum_to_one):
        raise ValueError(
            "listener must be meanings x words, but its rows sum to 1 and its columns do not; "
            "pass its transpose or, if it is meanings x words already, divide each column by its sum"
        )


def ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, for a top that is 0 wherever the bottom is."""
    return top / namespace(bottom).where(bottom > 0, bottom, 1)


def log2(p: Array) -> Array:
    """The logarithm, but 0 at 0, so that 0 log 0 is 0 and has a finite gradient."""
    xp = namespace(p)
    return xp.log2(xp.where(p > 0, p, 1))
