"""Reading format 1, whose manifest held every argument whole and no game's tables. Its blocks need no change."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from lewisgym.experiments import encoding, stored_games
from lewisgym.experiments.encoding import TAG


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """Return a manifest of format 1 as one of format 2, but for the games."""
    records = manifest["settings"]
    return manifest | {
        "settings": list(map(_upgraded_record, records)),
        "keys": list(map(encoding.fingerprint, records)),
        "stamps": [{}] * len(records),
        "finished": any(manifest["seeds"]),
        # An unfinished experiment did not say which seeds it was to have.
        "seeds": manifest["seeds"] if any(manifest["seeds"]) else [None] * len(records),
    }


def _upgraded_record(record: dict[str, Any]) -> dict[str, Any]:
    def arguments(name: str) -> dict[str, Any]:
        return {key: _upgraded_value(value, name == "env_kwargs") for key, value in record[name].items()}

    kept = {name: record[name] for name in ("id", "agent", "labels", "device", "block_size", "game_digest")}
    unit = "language" if record["agent"] == "field data" else "seed"
    return kept | {"env_kwargs": arguments("env_kwargs"), "agent_kwargs": arguments("agent_kwargs"), "unit": unit}


def _upgraded_value(value: Any, of_game: bool) -> Any:
    if isinstance(value, dict) and value.get(TAG) == "game":
        return value | {"arguments": {name: _upgraded_value(item, True) for name, item in value["arguments"].items()}}
    return encoding.encode(_decoded(value), of_game)


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    parts = {key: _decoded(item) for key, item in value.items() if key != TAG}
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
            return encoding.built_in_game(parts["id"], parts["arguments"])
    # An empty class stands for whatever was stored by name.
    return type(parts["name"].rpartition(":")[2].rpartition(".")[2], (), {})


def _index(labels: list[Any]) -> pd.Index:
    return pd.Index([tuple(label) if isinstance(label, list) else label for label in labels])


@dataclasses.dataclass(frozen=True)
class GameByArguments:
    """A setting's game, which is built anew from the stored arguments."""

    manifest: Path
    record: dict[str, Any]

    def description(self) -> Any:
        return stored_games.describe(self.build())

    def build(self) -> Any:
        arguments = _decoded(self.record["env_kwargs"])
        game = encoding.built_in_game(self.record["id"], arguments)
        for file in [value for value in arguments.values() if isinstance(value, str) and os.path.isfile(value)]:
            newer = os.path.getmtime(file) > self.manifest.stat().st_mtime
            if newer and joblib.hash(game) != self.record["game_digest"]:
                raise stored_games.MissingCode(f"{file} has changed since the run, and format 1 kept no copy of it")
        return game
