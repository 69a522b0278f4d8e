"""A digest of users' code, so that an edited agent's old results are not taken for the new one's."""

import argparse
import functools
import hashlib
import inspect
import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib

import lewisgym

INSTALLED = [*lewisgym.__path__, *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))]
LOGGING_METHODS = {"append", "add", "extend"}
"""Code that calls these is taken to use its lists and sets as logs, which are not settings."""


def own_file(module: Any) -> str | None:
    """A module's file, unless it has none or is installed."""
    file = getattr(module, "__file__", None)
    return file if file and not any(Path(file).is_relative_to(home) for home in INSTALLED) else None


def code_digest(definition: Any) -> str:
    """Of a class or function, with the users' code and the values that it refers to.

    A main script counts only as far as it is referred to, since it also holds the call, which may change.
    """
    return hashlib.sha256(repr(list(_parts(definition, {}))).encode()).hexdigest()[:16]


def _parts(value: Any, seen: dict[int, Any], skip_logs: bool = False) -> Iterator[Any]:
    if value is None or isinstance(value, bool | int | float | complex | str | bytes | Path):
        yield value
    elif id(value) in seen or (skip_logs and isinstance(value, list | set)):
        return
    elif isinstance(value, set | frozenset):
        yield sorted(repr(list(_parts(item, seen))) for item in value)
    elif hasattr(value, "__array__") and not isinstance(value, type | types.ModuleType):
        yield joblib.hash(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    else:
        seen[id(value)] = value
        logs = not LOGGING_METHODS.isdisjoint(_names(value))
        for member in _members(value):
            yield from _parts(member, seen, logs)


def _members(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [part for item in value.items() for part in item]
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, property | staticmethod | classmethod | functools.partial | types.MethodType):
        return [getattr(value, name, None) for name in ("fget", "__func__", "__self__", "func", "args", "keywords")]
    if isinstance(value, types.ModuleType):
        if not (file := own_file(value)) or value.__name__ == "__main__":
            return []
        imported = [inspect.getmodule(member) for member in vars(value).values()]
        return [Path(file).read_bytes(), *imported]
    definition = value if isinstance(value, type | types.FunctionType) else type(value)
    module = sys.modules.get(definition.__module__)
    if definition.__module__ != "__main__" and module and not own_file(module):
        is_settings = isinstance(value, argparse.Namespace | types.SimpleNamespace)
        return [definition.__qualname__, vars(value) if is_settings else getattr(value, "__wrapped__", None)]
    if isinstance(value, types.FunctionType):
        used = [value.__globals__[name] for name in sorted(_names(value)) if name in value.__globals__]
        closed = inspect.getclosurevars(value).nonlocals.values()
        return [module, value.__code__, value.__defaults__, value.__kwdefaults__, *used, *closed]
    if isinstance(value, type):
        own = [member for name, member in vars(value).items() if not name.startswith("__") or callable(member)]
        return [module, *value.__bases__, *own]
    return [definition, getattr(value, "__dict__", None)]


def _names(value: Any) -> set[str]:
    """Those that a function or a class's methods use, in nested code too."""
    if isinstance(value, type):
        return set().union(*(_names(member) for member in vars(value).values() if inspect.isfunction(member)))
    code = value.__code__ if isinstance(value, types.FunctionType) else value
    return set(code.co_names).union(*map(_names, code.co_consts)) if isinstance(code, types.CodeType) else set()
