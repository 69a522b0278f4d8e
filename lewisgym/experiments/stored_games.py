"""A game in a results folder: its fields as JSON, and each of its tables once, in binary.

Only this package's own classes are ever rebuilt. A user's class comes back as a stand-in with the same fields, on
the nearest class of ours, and a method that the user wrote raises `MissingCode`.
"""

import contextlib
import dataclasses
import functools
import importlib
import inspect
import json
import pkgutil
import re
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from lewisgym import games, registry
from lewisgym.experiments import encoding
from lewisgym.experiments.encoding import TAG
from lewisgym.experiments.files import Damaged, atomically, read_arrays, reading, write_arrays

GAMES = "games"
PRESENTATION = {"family", "label", "landmarks", "measures", "palette", "pictures", "_abc_impl"}
"""A stand-in takes these from its base, since they change no rule."""
_TEXTS: dict[int, tuple[str, dict[str, np.ndarray]]] = {}


class MissingCode(ValueError):
    """A loaded game was asked for something that the user's own code did."""


def describe(value: Any) -> Any:
    """Return a game, or any part of one, as JSON with arrays in it."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.ndarray):
        return describe(value.tolist()) if value.dtype.hasobject else value
    if isinstance(value, Mapping):
        return {TAG: "dict", "items": describe(list(value.items()))}
    ours = [each for each in type(value).__mro__ if each.__module__.startswith(f"{games.__name__}.")]
    if ours or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
        described: dict[str, Any] = {TAG: "instance", "$class": ours[0].__name__ if ours else None}
        names = _init_fields(ours[0]) if ours else []
        if type(value) not in ours:
            names += [name for name in _own_fields(value, ours[0] if ours else object) if name not in names]
            written = {name for each in type(value).__mro__[:-1] if each not in ours for name in vars(each)}
            methods = sorted(name for name in written - {*names, *PRESENTATION} if not name.startswith("__"))
            described |= {"$subclass": type(value).__name__, "$methods": methods}
        return described | {name: describe(getattr(value, name)) for name in names if hasattr(value, name)}
    if isinstance(value, list | tuple | range):
        return [item if type(item) is str else describe(item) for item in value]
    return {TAG: "code"} if callable(value) else encoding.encode(value, of_game=True)


def _init_fields(definition: type) -> list[str]:
    if dataclasses.is_dataclass(definition):
        return [field.name for field in dataclasses.fields(definition) if field.init]
    return list(inspect.signature(definition).parameters)


def _own_fields(value: Any, base: type) -> list[str]:
    names = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else vars(value)
    return [name for name in names if name not in getattr(base, "__dataclass_fields__", ())]


def _as_text(game: Any) -> tuple[str, dict[str, np.ndarray]]:
    """Return a game's JSON, and the tables that it names. Many settings may share a game."""
    if id(game) not in _TEXTS:
        tables = {}

        def name(table: np.ndarray) -> dict[str, str]:
            tables[key := encoding.table_digest(table)] = table
            return {TAG: "array", "file": key}

        _TEXTS[id(game)] = json.dumps(describe(game), default=name), tables
        weakref.finalize(game, _TEXTS.pop, id(game), None)
    return _TEXTS[id(game)]


def digest(game: Any) -> str:
    return encoding.fingerprint(_as_text(game)[0])


def write(folder: Path, played: list[Any]) -> set[Path]:
    """Store whatever is missing or damaged of these games, and return all their files."""
    (folder / GAMES).mkdir(exist_ok=True)
    files: dict[Path, Any] = {}
    for game in {id(game): game for game in played}.values():
        text, tables = _as_text(game)
        files[folder / GAMES / f"{digest(game)}.json"] = text.encode()
        files |= {folder / GAMES / f"{key}.npz": table for key, table in tables.items()}
    for path, contents in files.items():
        if not isinstance(contents, bytes):
            try:
                read_arrays(path)
            except Damaged:
                write_arrays(path, {"table": contents}, compress=True)
        elif not path.is_file() or path.read_bytes() != contents:
            with atomically(path) as file:
                file.write(contents)
    return set(files)


@dataclasses.dataclass(frozen=True)
class StoredGame:
    """A setting's game, which is read when it is needed."""

    folder: Path
    record: dict[str, Any]

    def description(self) -> Any:
        def with_table(entry: dict[str, Any]) -> Any:
            return read_arrays(self._path(entry["file"], "npz"))["table"] if entry.get(TAG) == "array" else entry

        with reading(path := self._path(self.record["game_digest"], "json")):
            return json.loads(path.read_bytes(), object_hook=with_table)

    def build(self) -> Any:
        description = self.description()
        with reading(self._path(self.record["game_digest"], "json")):
            game = _rebuilt(description)
        with contextlib.suppress(ValueError, TypeError, OSError):
            id, arguments = self.record["id"], encoding.decode(self.record["env_kwargs"])
            recipe = registry.Recipe(id, arguments, encoding.built_in_builder(id))
            # A function, such as the one that draws a bandit for each seed, can only be made anew.
            if {TAG: "code"} in [field for field in description.values() if isinstance(field, dict)]:
                anew = encoding.built_in_game(id, arguments)
                return game if encoding.difference(description, describe(anew), "game") else anew
            registry.remember(game, recipe)
        return game

    def _path(self, name: str, suffix: str) -> Path:
        if not re.fullmatch("[0-9a-f]{16}", str(name)):
            raise Damaged(f"{self.folder / GAMES} is damaged")
        return self.folder / GAMES / f"{name}.{suffix}"


def is_stand_in(game: Any) -> bool:
    return type(game).__module__ == __name__


def _rebuilt(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_rebuilt, value))
    if isinstance(value, np.ndarray) or not isinstance(value, dict):
        return value
    if value[TAG] == "dict":
        return dict(_rebuilt(value["items"]))
    if value[TAG] != "instance":
        return functools.partial(_refuse, "this field")
    definition = base = _game_classes()[value["$class"]] if value["$class"] else object
    fields = {name: _rebuilt(item) for name, item in value.items() if not name.startswith("$")}
    known = _init_fields(base) if value["$class"] else []
    if "$subclass" in value:
        absent = [name for name in value["$methods"] if not name.startswith("__")]
        stubs = {name: property(functools.partial(_refuse, f"{value['$subclass']}.{name}")) for name in absent}
        definition = type(value["$subclass"], (base,), stubs | {"__module__": __name__})
        definition.__abstractmethods__ = frozenset()  # type: ignore[attr-defined]
    elif not dataclasses.is_dataclass(base):
        return base(**{name: fields[name] for name in known if name in fields})
    # No field may stand in for a method or an entry point.
    fields = {name: item for name, item in fields.items() if name in known or not hasattr(base, name)}
    instance: Any = object.__new__(definition)
    vars(instance).update(fields)
    with contextlib.suppress(*([ValueError, TypeError] if "$subclass" in value else [MissingCode])):
        getattr(instance, "__post_init__", object)()
    # It may have normalized a table again, which changes last digits.
    for name, table in fields.items():
        if isinstance(table, np.ndarray):
            table.flags.writeable, vars(instance)[name] = False, table
    return instance


def _refuse(what: str, *_: Any, **__: Any) -> NoReturn:
    raise MissingCode(f"{what} is not in the results folder, which holds no code; build the game yourself to use it")


@functools.cache
def _game_classes() -> dict[str, type]:
    modules = [importlib.import_module(each.name) for each in pkgutil.walk_packages(games.__path__, "lewisgym.games.")]
    return {
        name: member
        for module in modules
        for name, member in inspect.getmembers(module, inspect.isclass)
        if member.__module__ == module.__name__
    }
