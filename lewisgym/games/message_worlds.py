"""The meanings of the message game: their attributes, features and need, and which are held out."""

import math
from typing import Any

import numpy as np

from lewisgym import checks

MAX_WORLD, MAX_VALUES, MAX_ATTRIBUTES = 100_000, 4096, 64
MAX_FEATURE_ENTRIES = 10**8
DEFAULT_ATTRIBUTES, DEFAULT_VALUES = 3, 5


def attribute_table(attributes: Any, n_attributes: Any, n_values: Any) -> tuple[np.ndarray, tuple[int, ...]]:
    """(meanings, attributes) the user's table or all combinations, and each attribute's number of values."""
    if attributes is None:
        sizes = _sizes(n_attributes, DEFAULT_VALUES if n_values is None else n_values)
        checks.whole("the number of meanings that n_attributes and n_values give", math.prod(sizes), 2, MAX_WORLD)
        return np.column_stack(np.unravel_index(np.arange(math.prod(sizes)), sizes)), sizes
    table = _rows("attributes", attributes)
    rule = f"hold whole numbers from 0 to {MAX_VALUES - 1}"
    checks.refuse("attributes", table, (table != table.round()) | (table < 0) | (table >= MAX_VALUES), rule)
    table = table.astype(np.int64)
    width = table.shape[1] if n_attributes is None else n_attributes
    sizes = _sizes(width, table.max(0) + 1 if n_values is None else n_values)
    if len(sizes) != table.shape[1]:
        raise ValueError(f"attributes has {table.shape[1]} columns, but n_attributes and n_values give {len(sizes)}")
    checks.refuse("attributes", table, table >= sizes, "be below n_values")
    return table, sizes


def _sizes(n_attributes: Any, n_values: Any) -> tuple[int, ...]:
    if n_attributes is not None:
        checks.whole("n_attributes", n_attributes, high=MAX_ATTRIBUTES)
    if not isinstance(n_values, list | tuple | np.ndarray):
        n_values = [n_values] * (n_attributes or DEFAULT_ATTRIBUTES)
    if n_attributes not in (None, checks.whole("the length of n_values", len(n_values), high=MAX_ATTRIBUTES)):
        raise ValueError(f"n_attributes is {n_attributes}, but there are n_values for {len(n_values)} attributes")
    return tuple(checks.whole("n_values", size, high=MAX_VALUES) for size in n_values)


def _rows(name: str, value: Any) -> np.ndarray:
    if isinstance(value, list | tuple) and len({np.size(row) for row in value}) > 1:
        raise ValueError(f"{name} has rows of different lengths")
    table = checks.table(name, value)
    table = checks.table(name, table[:, None] if table.ndim == 1 else table, (None, None))
    checks.whole(f"the number of rows in {name}", len(table), 2, MAX_WORLD)
    return table


def feature_table(features: Any, attributes: np.ndarray | None, sizes: Any) -> np.ndarray:
    """(meanings, features) the user's table, or a one-hot block for each attribute."""
    if features is not None or attributes is None:
        table = _rows("features", features)
        if attributes is not None and len(table) != len(attributes):
            raise ValueError(f"features must have a row for each of the {len(attributes)} meanings, not {len(table)}")
        return table
    checks.whole("the number of meanings × the sum of n_values", len(attributes) * sum(sizes), 1, MAX_FEATURE_ENTRIES)
    table = np.zeros((len(attributes), sum(sizes)), np.float32)
    np.put_along_axis(table, attributes + np.cumsum([0, *sizes[:-1]]), 1, axis=1)
    return table


def scaled(features: np.ndarray) -> np.ndarray:
    """Features centered and divided by one common deviation, as float32. A table of 0 and 1 stays as it is."""
    if not ((features == 0) | (features == 1)).all():
        features = features - features.mean(0)
        features /= features.std() or 1
    return features.astype(np.float32, copy=False)


def need_of(need: Any, n_meanings: int) -> np.ndarray:
    """(meanings,) the shares that a name or weights stand for."""
    if isinstance(need, str):
        zipf = checks.one_of("need", need, ("uniform", "zipf")) == "zipf"
        need = 1 / np.arange(1, n_meanings + 1) if zipf else np.ones(n_meanings)
    return checks.shares("need", need, (n_meanings,))


def held_out(holdout: float | tuple[int, ...], seed: int, attributes: np.ndarray | None, n_meanings: int) -> np.ndarray:
    """(meanings,) marks the listed rows, or a random share of all. Every attribute's values stay among the rest."""
    listed = isinstance(holdout, tuple)
    wanted = len(holdout) if isinstance(holdout, tuple) else round(holdout * n_meanings)
    table = np.zeros((n_meanings, 1), int) if attributes is None else attributes
    values = table * table.shape[1] + np.arange(table.shape[1])
    left = np.bincount(values.ravel()).tolist()
    held, count = np.zeros(n_meanings, bool), 0
    for row in holdout if isinstance(holdout, tuple) else np.random.default_rng(seed).permutation(n_meanings):
        if count == wanted:
            break
        own = values[row].tolist()
        if all(left[value] > 1 for value in own):
            held[row], count = True, count + 1
            for value in own:
                left[value] -= 1
        elif listed:
            raise ValueError(f"holdout must leave every value in training, but row {row} is the last to have one")
    if count < wanted:
        raise ValueError(
            f"holdout={holdout} asks for {wanted} of the {n_meanings} meanings, but only {count} can be held out "
            "with every value still in training; lower it, or pass holdout=0"
        )
    return held
