"""Arguments as JSON and back. Nothing is ever pickled into a results folder."""

import functools
import inspect
import os
from collections.abc import Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd

from lewisgym import registry
from lewisgym.experiments.digest import code_digest
from lewisgym.games.network import adjacency

TAG = "$type"


def encode(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, pd.Series):
        return {TAG: "Series", "index": encode(list(value.index)), "data": encode(value.tolist())}
    if isinstance(value, pd.DataFrame):
        return {TAG: "DataFrame", **encode(value.to_dict("split"))}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value) and TAG not in value:
            return {key: encode(item) for key, item in value.items()}
        return {TAG: "dict", "items": encode(list(value.items()))}
    if isinstance(value, list | tuple | range):
        return [encode(item) for item in value]
    if isinstance(value, type):
        return {TAG: "object", "name": qualified_name(value), "digest": code_digest(value)}
    if hasattr(value, "adjacency") or hasattr(value, "tocoo"):
        matrix = (adjacency(value) if hasattr(value, "adjacency") else value).tocoo()
        return {TAG: "sparse", **encode({"data": matrix.data, "coords": matrix.coords, "shape": matrix.shape})}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.tolist()
    if hasattr(value, "tolist"):
        return encode(value.tolist())
    if recipe := registry.recipe_of(value):
        return {TAG: "game", "id": recipe[0], "arguments": encode(recipe[1])}
    if inspect.isroutine(value) or isinstance(value, functools.partial):
        return {TAG: "object", "name": qualified_name(getattr(value, "func", value)), "digest": code_digest(value)}
    return {TAG: "object", "name": qualified_name(type(value)), "digest": joblib.hash(value)}


def decode(value: Any) -> Any:
    """The arguments again. Other objects were stored by name only, and raise."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    parts = {key: decode(item) for key, item in value.items() if key != TAG}
    match value.get(TAG):
        case None:
            return parts
        case "Series":
            return pd.Series(parts["data"], _index(parts["index"]))
        case "DataFrame":
            return pd.DataFrame(parts["data"], _index(parts["index"]), _index(parts["columns"]))
        case "dict":
            return {tuple(key) if isinstance(key, list) else key: item for key, item in parts["items"]}
        case "sparse":
            from scipy.sparse import coo_array

            return coo_array((parts["data"], parts["coords"]), tuple(parts["shape"]))
        case "game":
            return registry.game(parts["id"], **parts["arguments"])
    raise ValueError(f"an argument of type {parts['name']} was stored by name only, and cannot be rebuilt")


def _index(labels: list[Any]) -> pd.Index:
    return pd.Index([tuple(label) if isinstance(label, list) else label for label in labels])


def qualified_name(definition: Any) -> str:
    return f"{definition.__module__}:{definition.__qualname__}"
