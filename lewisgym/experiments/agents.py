"""From an agent's name or class, and its arguments, to a trainer."""

import dataclasses
import inspect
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
        definition = self.fixed.get("agent", self.trainer)
        return None if definition.__module__.startswith("lewisgym.") else definition

    @property
    def keywords(self) -> list[str]:
        """The arguments it is known to take. A trainer with `options` passes any others on."""
        names = [name for name in inspect.signature(self.trainer).parameters if name not in {*self.fixed, "options"}]
        return [*names, "preset"] if self.trainer.presets else names

    @property
    def takes_options(self) -> bool:
        return "options" in inspect.signature(self.trainer).parameters

    def settings(self, trainer: Trainer) -> dict[str, Any]:
        """All that a built trainer was told, with the defaults."""
        if not dataclasses.is_dataclass(trainer):
            return dict(vars(trainer))
        settings = {field.name: getattr(trainer, field.name) for field in dataclasses.fields(trainer) if field.repr}
        options = settings.pop("options", {})
        if not settings.get("wrappers"):
            settings.pop("wrappers", None)
        return settings | getattr(trainer, "defaults", {}) | dict(options)

    def build(self, arguments: Mapping[str, Any]) -> Trainer:
        own = {name: value for name, value in arguments.items() if name in self.keywords}
        others = {name: value for name, value in arguments.items() if name not in own}
        if others and not self.takes_options:
            raise TypeError(checks.unknown(f"{self.name} argument", next(iter(others)), self.keywords))
        if "preset" in own:
            preset = checks.one_of("preset", str(own.pop("preset")), self.trainer.presets)
            own = {**self.trainer.presets[preset], **own}
        return self.trainer(**self.fixed, **own, **({"options": others} if others else {}))


def find_agent(agent: Any, game: Any) -> AgentKind:
    """A baseline's name, such as "sb3:PPO"; or a `Trainer` or an agent's class, also as "module:Class"."""
    agent = imported(agent)
    name = getattr(agent, "__name__", "")
    fixed: dict[str, Any] = {}
    if isinstance(agent, str):
        name, (agent, fixed) = agent, _baseline(agent, game)
    if not isinstance(agent, type):
        raise TypeError(f"agent must be a name or a class, not {checks.shown(agent)}")
    if issubclass(agent, Trainer):
        _adopt_settings(agent)
        if agent.__name__.endswith("Baseline") and agent.__module__.startswith("lewisgym."):
            fixed = {"name": name}
        return AgentKind(name, agent, fixed)
    if agent.__module__.startswith("stable_baselines3."):
        return find_agent(f"sb3:{name}", game)
    for method in ("act", "learn"):
        if not callable(getattr(agent, method, None)):
            raise TypeError(f"the agent {name} has no method {method!r}")
    return AgentKind(name, registry.entry_point(game.family.trainer), {"agent": agent})


def _adopt_settings(trainer: Any) -> None:
    """Make an undecorated subclass of a dataclass one too, or its parent's defaults would silently hide its own."""
    for each in reversed(trainer.__mro__):
        own = vars(each)
        if dataclasses.is_dataclass(each) and "__dataclass_fields__" not in own and "__init__" not in own:
            changed = dict.fromkeys(own.keys() & {field.name for field in dataclasses.fields(each)}, Any)
            if annotations := changed | inspect.get_annotations(each):  # type: ignore[arg-type]
                each.__annotations__ = annotations
                dataclasses.dataclass(each, frozen=each.__dataclass_params__.frozen, kw_only=True)  # type: ignore


def imported(agent: Any) -> Any:
    """The class that "module:Class" names. Any other agent stays as it is."""
    own = isinstance(agent, str) and ":" in agent and _stem(agent) not in map(_stem, _baseline_names())
    return registry.import_name(agent, "agent") if own else agent


def _baseline(name: str, game: Any) -> tuple[Any, dict[str, str]]:
    """A baseline's class, and the argument that follows a colon in its name."""
    entries = game.family.agents
    for known, entry in entries.items():
        if _stem(known) == _stem(name):
            fixed = {known.partition(":")[2].strip("<>"): name.partition(":")[2]} if ":" in name else {}
            return registry.entry_point(entry.build), fixed
    if _stem(name) in map(_stem, _baseline_names()):
        raise Unsuited(f"the agent {name!r} does not play {registry.name_of(game)} (these do: {', '.join(entries)})")
    raise ValueError(checks.unknown("agent", name, [*entries, "module:Class"]))


def _baseline_names() -> set[str]:
    return {name for entry in registry.GAMES.values() if entry.family for name in entry.family.agents}


def _stem(name: str) -> tuple[str, str]:
    return name.partition(":")[:2]
