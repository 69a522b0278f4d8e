"""The agents. `lewisgym.run` finds them by name in the registry.

What is offered here loads on first use, since some of it needs torch or Numba.
"""

import importlib
from typing import Any

_HOMES = {
    "Agent": "task",
    "AmongBaselines": "naming.players",
    "ExemplarAgent": "naming.exemplar",
    "task_of": "naming.tasks",
    "BanditAgent": "bandits.agent",
    "MinimalAgent": "naming.minimal",
    "RSAAgent": "reference.agents",
    "Task": "task",
    "learnability": "iterated",
    "rsa": "reference.recursion",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(_HOMES)
