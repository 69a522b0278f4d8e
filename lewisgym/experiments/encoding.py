"""Arguments as JSON, to be shown and compared. Large tables and code are only named."""

import argparse
import dataclasses
import enum
import functools
import hashlib
import json
import os
import types
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lewisgym import checks, registry
from lewisgym.games.network import adjacency

TAG = "$type"
MOST_ENTRIES = 1000
"""A list or an array with more is named by its shape."""


def encode(value: Any, of_game: bool = False) -> Any:
    """Return an argument as JSON.

    The tables of a game are stored with the game. So here they have no digest, and none with text is written out,
    since it may have columns that the game does not use.
    """
    inner = functools.partial(encode, of_game=of_game)
    if isinstance(value, enum.Enum):
        return {TAG: "object", "name": str(value)}
    if value is None or isinstance(value, bool | int | float | str | np.number | np.bool_):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if registry.is_game(value) and (recipe := registry.recipe_of(value)):
        return {TAG: "game", "id": recipe.id, "arguments": encode_game_arguments(recipe.arguments)}
    if hasattr(value, "__name__"):
        return {TAG: "object", "name": value.__name__}
    if hasattr(value, "detach"):
        value = value.detach().cpu().numpy()
    if hasattr(value, "adjacency") or hasattr(value, "tocoo"):
        matrix = (adjacency(value) if hasattr(value, "adjacency") else value).tocoo()
        return _named(matrix.shape, of_game, matrix.data, *matrix.coords)
    if isinstance(value, pd.Series | pd.DataFrame):
        return _named(value.shape, of_game, value, *value.axes)
    if isinstance(value, np.ndarray):
        return inner(value.tolist()) if value.size <= MOST_ENTRIES else _named(value.shape, of_game, value)
    if isinstance(value, list | tuple | range | Mapping):
        items = list(value.values() if isinstance(value, Mapping) else value)
        rows = [item for item in items if isinstance(item, list | tuple | Mapping | np.ndarray)]
        if len(items) + sum(map(len, rows)) > MOST_ENTRIES or (of_game and any(map(_has_text, rows))):
            return _named(_shape(value), of_game, *([list(value)] if isinstance(value, Mapping) else []), items)
        if not isinstance(value, Mapping):
            return list(map(inner, items))
        if all(isinstance(key, str) for key in value) and TAG not in value:
            return {key: inner(item) for key, item in value.items()}
        return {TAG: "dict", "items": [[inner(key), inner(item)] for key, item in value.items()]}
    return _object(value)


def encode_game_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: encode(value, of_game=True) for name, value in arguments.items()}


def _object(value: Any) -> dict[str, Any]:
    """Return an object's name, with a digest of its values if it is plainly a group of settings."""
    name = type(value).__name__
    settings: Any = None
    if isinstance(value, functools.partial):
        name, settings = encode(value.func)["name"], [value.args, value.keywords]
    elif dataclasses.is_dataclass(value):
        settings = [getattr(value, field.name, None) for field in dataclasses.fields(value) if field.init]
    elif isinstance(value, argparse.Namespace | types.SimpleNamespace):
        settings = vars(value)
    elif isinstance(value, set | frozenset):
        settings = sorted(json.dumps(encode(item)) for item in value)
    return {TAG: "object", "name": name} | ({} if settings is None else {"digest": fingerprint(encode(settings))})


def _has_text(row: Any) -> bool:
    return any(isinstance(cell, str) for cell in (row.values() if isinstance(row, Mapping) else row))


def _shape(value: Any) -> list[int]:
    return [len(value), *(_shape(value[0]) if isinstance(value, list | tuple) and value and np.ndim(value[0]) else [])]


def _named(shape: Any, of_game: bool, *contents: Any) -> dict[str, Any]:
    named = {TAG: "table", "shape": list(map(int, shape))}
    return named if of_game else named | {"digest": fingerprint(list(map(_contents_digest, contents)))}


def _contents_digest(contents: Any) -> str:
    try:
        return table_digest(np.asarray(contents, dtype=float))
    except (TypeError, ValueError):
        return fingerprint(list(map(encode, contents.to_numpy() if hasattr(contents, "to_numpy") else contents)))


def table_digest(table: np.ndarray) -> str:
    digest = hashlib.sha256(f"{table.dtype.str}{table.shape}".encode())
    digest.update(np.ascontiguousarray(table).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:16]


def fingerprint(record: Any) -> str:
    """Return 16 hex digits that stand for a piece of JSON."""
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:16]


def decode(value: Any) -> Any:
    """Return an argument that was written out whole. One that was only named raises a ValueError."""
    if isinstance(value, list):
        return list(map(decode, value))
    if not isinstance(value, dict):
        return value
    parts = {key: decode(item) for key, item in value.items() if key != TAG}
    match value.get(TAG):
        case None:
            return parts
        case "dict":
            return {tuple(key) if isinstance(key, list) else key: item for key, item in parts["items"]}
        case "game":
            return built_in_game(parts["id"], parts["arguments"])
    raise ValueError(f"the argument {described(value)} was stored by name only")


def built_in_game(id: str, arguments: Mapping[str, Any]) -> Any:
    """Build a game of this package. A folder's word is never enough to import or call anything else."""
    return registry.built(id, built_in_builder(id), arguments)


def built_in_builder(id: str) -> Any:
    if id not in registry.GAMES or not isinstance(registry.GAMES[id].build, str):
        raise ValueError(f"{checks.shown(id)} is not a game of lewisgym's")
    return registry.entry_point(registry.GAMES[id].build)


def described(value: Any) -> str:
    """Return an encoded argument in a few words."""
    match value:
        case {"$type": "table", "shape": shape}:
            return f"a table of {' x '.join(map(str, shape))}"
        case {"$type": "object", "name": name} | {"$type": "game", "id": name}:
            return str(name)
    return checks.shown(value)


def difference(stored: Any, wanted: Any, name: str) -> str | None:
    """Return what first tells two encoded values apart, if anything does.

    Tables may differ by rounding. Of a tagged value, only what both have counts, since releases add and drop fields.
    """
    if isinstance(stored, np.ndarray) and isinstance(wanted, np.ndarray):
        return None if agree(stored, wanted, 1e-9) else f"its {name} differs"
    if isinstance(stored, dict) and isinstance(wanted, dict) and TAG in stored and stored[TAG] == wanted.get(TAG):
        if stored[TAG] in ("object", "table") and described(stored) != described(wanted):
            return f"its {name} is {described(stored)}, not {described(wanted)}"
        if stored[TAG] == "game":
            stored, wanted = ({"id": each["id"], **each["arguments"]} for each in (stored, wanted))
        whole = stored.get(TAG) in ("object", "table", "dict")
        shared = [key for key in stored if key in wanted and not key.startswith("$")]
        found = next(filter(None, (difference(stored[key], wanted[key], key) for key in shared)), None)
        return f"its {name} differs" if found and whole else found
    if isinstance(stored, list | dict) and type(stored) is type(wanted):
        keys = list(range(len(stored))) if isinstance(stored, list) else list(stored)
        alike = len(stored) == len(wanted) and (isinstance(stored, list) or {*stored} == {*wanted})
        if alike and not any(difference(stored[key], wanted[key], name) for key in keys):
            return None
    elif isinstance(stored, float) and isinstance(wanted, float):
        if np.isclose(stored, wanted, 1e-14, 0, equal_nan=True):
            return None
    elif not isinstance(stored, np.ndarray) and not isinstance(wanted, np.ndarray) and stored == wanted:
        return None
    there, here = ("unset" if value is None else described(value) for value in (stored, wanted))
    return f"its {name} differs" if there == here or len(there + here) > 80 else f"its {name} is {there}, not {here}"


def agree(first: Any, second: Any, tolerance: float) -> bool:
    """Return whether two arrays are equal, but for a rounding of this share of their largest entry."""
    first, second = np.asarray(first), np.asarray(second)
    if first.shape != second.shape or not {first.dtype.kind, second.dtype.kind} <= set("biuf"):
        return first.tolist() == second.tolist()
    if np.array_equal(first, second):
        return True
    first, second = first.astype(float), second.astype(float)
    largest = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, 0, tolerance * largest, equal_nan=True)
