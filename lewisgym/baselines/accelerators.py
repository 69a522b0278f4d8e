"""Tuned versions of baselines, which run only in place of a definition that nobody has changed."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from lewisgym import registry

Class = TypeVar("Class", bound=type)
_ACCELERATORS: dict[type, tuple[str, dict[str, Any]]] = {}


def accelerated(entry_point: str) -> Callable[[Class], Class]:
    """Name a class's accelerator, as "kernels.module:name". Subclasses do not inherit it."""

    def mark(definition: Class) -> Class:
        _ACCELERATORS[definition] = entry_point, _members(definition)
        return definition

    return mark


def accelerator_of(definition: type) -> Any:
    """The accelerator of this very class. None for a subclass, or once one of its members has been replaced."""
    if definition not in _ACCELERATORS:
        return None
    entry_point, members = _ACCELERATORS[definition]
    intact = all(inspect.getattr_static(definition, name, None) is member for name, member in members.items())
    return registry.entry_point(f"baselines.{entry_point}") if intact else None


def _members(definition: type) -> dict[str, Any]:
    names = (name for name in dir(definition) if name.endswith("init__") or not name.startswith("__"))
    return {name: inspect.getattr_static(definition, name) for name in names}
