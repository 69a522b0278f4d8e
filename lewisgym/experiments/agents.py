"""From an agent's name or class, and its arguments, to a trainer."""

import dataclasses
import importlib
import os
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from lewisgym import checks, registry
from lewisgym.baselines.trainer import Trainer, Unsuited


class AgentKind(NamedTuple):
    name: str
    trainer: Any
    """The trainer's class."""
    fixed: Mapping[str, Any]

    @property
    def outside(self) -> type | None:
        """The user's class, if it is one."""
        return self.fixed.get("agent")

    @property
    def keywords(self) -> list[str]:
        """The arguments it is known to take. A trainer with `options` passes any others on."""
        names = [field.name for field in dataclasses.fields(self.trainer) if field.init]
        names = [name for name in names if name not in self.fixed and name != "options"]
        return [*names, "preset"] if self.trainer.presets else names

    @property
    def takes_options(self) -> bool:
        return any(field.name == "options" for field in dataclasses.fields(self.trainer))

    def build(self, arguments: Mapping[str, Any]) -> Trainer:
        own = {name: value for name, value in arguments.items() if name in self.keywords}
        others = {name: value for name, value in arguments.items() if name not in own}
        if others and not self.takes_options:
            raise TypeError(checks.unknown(f"{self.name} argument", next(iter(others)), self.keywords))
        if "preset" in own:
            preset = checks.one_of("preset", str(own.pop("preset")), self.trainer.presets)
            own = {**self.trainer.presets[preset], **own}
        return self.trainer(**self.fixed, **own, **({"options": others} if others else {}))


def find_agent(agent: Any, id: str) -> AgentKind:
    """A baseline by name, such as "reinforce" or "sb3:PPO", or a user's class, also as "module:Class"."""
    family = registry.GAMES[id].family
    if isinstance(agent, str):
        entries = registry.agents_of(family)
        stem, colon, rest = agent.partition(":")
        for entry in sorted(registry.AGENTS, key=lambda entry: family not in entry.families):
            entry_stem, entry_colon, parameter = entry.name.partition(":")
            if (entry_stem, entry_colon) == (stem, colon):
                if family not in entry.families:
                    raise Unsuited(f"the agent {agent!r} does not play {id} (these do: {', '.join(entries)})")
                fixed = {**entry.fixed, parameter.strip("<>"): rest} if colon else entry.fixed
                return AgentKind(agent, registry.entry_point(entry.build), fixed)
        if not colon:
            raise ValueError(checks.unknown("agent", agent, [*entries, "module:Class"]))
        agent = _import_class(stem, rest)
    if not isinstance(agent, type):
        raise TypeError(f"agent must be a name or a class, not {checks.shown(agent)}")
    if agent.__module__.startswith("stable_baselines3."):
        return find_agent(f"sb3:{agent.__name__}", id)
    for method in ("act", "learn"):
        if not callable(getattr(agent, method, None)):
            raise TypeError(f"the agent {agent.__name__} has no method {method!r}")
    return AgentKind(agent.__name__, registry.entry_point(family.outside), {"agent": agent})


def _import_class(module_name: str, class_name: str) -> Any:
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in module_name.split(".")):
        raise ValueError(f"an agent is named as module:Class, and {module_name!r} is not a module's name")
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise ValueError(f"the agent's module {module_name!r} is neither in {os.getcwd()} nor installed") from None
    if not hasattr(module, class_name):
        classes = [name for name, value in vars(module).items() if isinstance(value, type)]
        raise ValueError(checks.unknown(f"agent in {module_name}:", class_name, classes))
    return getattr(module, class_name)
