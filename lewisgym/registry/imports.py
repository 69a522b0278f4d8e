"""Importing what a name stands for, in this package or in a user's module."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping
from typing import Any

from lewisgym import checks


def entry_point(target: Any) -> Any:
    """What "module:name" names within this package. Anything but text stands for itself."""
    return pkgutil.resolve_name(f"lewisgym.{target}") if isinstance(target, str) else target


def on_first_use(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports each name from its module only when it is asked for."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"{package}.{homes[name]}:{name}" if homes[name] else f"{package}.{name}")

    return find


def import_name(target: str, what: str) -> Any:
    """What a user's "module:name" names, with the module in the current folder or installed."""
    module_name, _, name = target.partition(":")
    module = import_users_module(module_name, what)
    if not hasattr(module, name):
        known = [each for each, value in vars(module).items() if callable(value)]
        raise ValueError(checks.unknown(f"{what} in {module_name}:", name, known))
    return getattr(module, name)


def import_users_module(name: str, what: str) -> Any:
    """Import a module from the current folder, or an installed one. `what` says what it should hold."""
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    name = name.removesuffix(".py")
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f"your own {what} is named as module:Class, and {name!r} is not a module's name")
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise ValueError(f"the {what}'s module {name!r} is neither in {os.getcwd()} nor installed") from None
