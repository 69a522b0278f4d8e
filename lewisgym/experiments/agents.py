"""From an agent's name or class, and its arguments, to a trainer."""

import collections
import dataclasses
import inspect
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from lewisgym import checks, registry
from lewisgym.baselines.trainer import Trainer, Unsuited


@dataclasses.dataclass(frozen=True)
class AgentSpec:
    """An agent with a label and arguments of its own, as `lewisgym.agent` returns it."""

    definition: Any
    label: str | None
    arguments: Mapping[str, Any]

    @property
    def title(self) -> str:
        """It goes by this name in tables and pictures."""
        if self.label or isinstance(self.definition, str):
            return self.label or self.definition
        return "sb3:" * _is_algorithm(self.definition) + getattr(self.definition, "__name__", "")


def agent(definition: Any, /, label: str | None = None, **arguments: Any) -> AgentSpec:
    """Give an agent arguments of its own, for `run` and `bench`: `agent("ucb1", label="bold", exploration=2)`.

    Args:
        definition: A baseline's name, "sb3:PPO", a class of your own or "module:Class".
        label: Its name in tables and pictures; by default that of the baseline or the class.
        arguments: They are added to the call's `agent_kwargs`, and replace any of the same name.
    """
    if isinstance(definition, AgentSpec):
        return agent(definition.definition, label or definition.label, **{**definition.arguments, **arguments})
    if not isinstance(definition, str | type):
        raise TypeError(f"agent must be a name or a class, not {checks.shown(definition)}")
    if label is not None and not (isinstance(label, str) and label.strip()):
        raise TypeError(f"label must be some text, not {checks.shown(label)}")
    return AgentSpec(imported(definition), label, arguments)


def listed(agents: Any) -> list[AgentSpec]:
    """Return one agent, or a list of them, as a list in which each has a name of its own."""
    specs = [agent(each) for each in (agents if isinstance(agents, list | tuple) else [agents])]
    if not specs:
        raise ValueError("agent must list at least one agent")
    for title, count in collections.Counter(spec.title for spec in specs).most_common(1):
        if count > 1:
            raise ValueError(f"agent must list each name only once; give each {title!r} a label with lewisgym.agent")
    return specs


class AgentKind(NamedTuple):
    name: str
    trainer: Any
    """The trainer's class."""
    fixed: Mapping[str, Any]
    arguments: Mapping[str, Any] = MappingProxyType({})
    """Those that `lewisgym.agent` gave it."""

    @property
    def keywords(self) -> list[str]:
        """It is known to take these arguments. A trainer with `options` passes any others on."""
        names = [name for name in inspect.signature(self.trainer).parameters if name not in {*self.fixed, "options"}]
        return [*names, "preset"] if self.trainer.presets else names

    @property
    def takes_options(self) -> bool:
        return "options" in inspect.signature(self.trainer).parameters

    def settings(self, trainer: Trainer) -> dict[str, Any]:
        """Return all that a built trainer was told, with the defaults."""
        if not dataclasses.is_dataclass(trainer):
            return dict(vars(trainer))
        settings = {field.name: getattr(trainer, field.name) for field in dataclasses.fields(trainer) if field.repr}
        options = settings.pop("options", {})
        settings = {name: value for name, value in settings.items() if name not in ("wrappers", "relabeled") or value}
        return settings | getattr(trainer, "defaults", {}) | dict(options)

    def build(self, arguments: Mapping[str, Any]) -> Trainer:
        own = {name: value for name, value in arguments.items() if name in self.keywords}
        others = {name: value for name, value in arguments.items() if name not in own}
        if others and not self.takes_options:
            name = next(iter(others))
            if isinstance(vars(self.trainer).get(name), int | float) and not hasattr(Trainer, name):
                raise TypeError(f"{self.name}'s {name!r} is an argument only if it is annotated, as in `{name}: float`")
            raise TypeError(checks.unknown(f"{self.name} argument", name, self.keywords))
        if "preset" in own:
            preset = checks.one_of("preset", str(own.pop("preset")), self.trainer.presets)
            own = {**self.trainer.presets[preset], **own}
        return self.trainer(**self.fixed, **own, **({"options": others} if others else {}))

    def held_to(self, rounds: int, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments, with those that make the agent play no more than this many rounds."""
        try:
            budget = self.build(arguments).spending(rounds)
        except Unsuited as error:
            raise Unsuited(f"{self.name}: {error}") from None
        for name in budget.keys() & arguments.keys():
            raise ValueError(f"the budget is {rounds:,} rounds for all, so {self.name}'s {name!r} cannot be given")
        return {**arguments, **budget}


def find_agent(agent: Any, game: Any) -> AgentKind:
    """Find what trains a baseline such as "sb3:PPO", or a `Trainer` or an agent's class, also as "module:Class"."""
    if isinstance(agent, AgentSpec):
        return find_agent(agent.definition, game)._replace(arguments=agent.arguments)
    agent = imported(agent)
    name = getattr(agent, "__name__", "")
    fixed: dict[str, Any] = {}
    if isinstance(agent, str):
        name, (agent, fixed) = agent, _baseline(agent, game)
    if not isinstance(agent, type):
        raise TypeError(f"agent must be a name or a class, not {checks.shown(agent)}")
    if issubclass(agent, Trainer):
        _adopt_settings(agent)
        return AgentKind(name, agent, fixed)
    if _is_algorithm(agent):
        own = agent.__module__.startswith(("stable_baselines3.", "sb3_contrib."))
        return AgentKind(f"sb3:{name}", _baseline("sb3:", game)[0], {"algorithm": name if own else agent})
    for method in ("act", "learn"):
        if not callable(getattr(agent, method, None)):
            raise TypeError(f"the agent {name} has no method {method!r}")
    trainer = getattr(game.family, "batched", None) if getattr(agent, "batched", False) else game.family.trainer
    if trainer is None:
        raise Unsuited(f"{registry.name_of(game)} is played a run at a time, so {name} cannot have batched = True")
    return AgentKind(name, registry.entry_point(trainer), {"agent": agent})


def describe(agent: str, game: Any) -> str:
    """Return the page about an agent: its arguments, with the defaults that they have in this game."""
    kind = find_agent(agent, game)
    settings, entry = kind.settings(kind.build({}).for_game(game)), game.family.agents.get(agent)
    lines = [f"  {name}={checks.shown(value)}" for name, value in settings.items() if name not in kind.fixed]
    lines += [f"  preset: {' or '.join(kind.trainer.presets)}"] if kind.trainer.presets else []
    title = f"{kind.name} in {registry.name_of(game)}" + (f": {entry.summary}" if entry else "")
    return "\n".join([title, "", "Arguments:", *(lines or ["  It takes none."])])


def _is_algorithm(agent: Any) -> bool:
    """Whether a class has Stable-Baselines3's interface."""
    return hasattr(agent, "predict") and hasattr(agent, "learn") and not hasattr(agent, "act")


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
    """Return the class that "module:Class" names. Any other agent stays as it is."""
    own = isinstance(agent, str) and ":" in agent and _stem(agent) not in map(_stem, baseline_names())
    return registry.import_name(agent, "agent") if own else agent


def _baseline(name: str, game: Any) -> tuple[Any, dict[str, str]]:
    """Return a baseline's class, and the argument that follows a colon in its name."""
    entries = game.family.agents
    for known, entry in entries.items():
        if _stem(known) == _stem(name):
            fixed = {known.partition(":")[2].strip("<>"): name.partition(":")[2]} if ":" in name else {}
            return registry.entry_point(entry.build), fixed
    if _stem(name) in map(_stem, baseline_names()):
        raise Unsuited(f"the agent {name!r} does not play {registry.name_of(game)} (these do: {', '.join(entries)})")
    raise ValueError(checks.unknown("agent", name, [*entries, "module:Class"]))


def baseline_names() -> set[str]:
    return {name for entry in registry.GAMES.values() if entry.family for name in entry.family.agents}


def _stem(name: str) -> tuple[str, str]:
    return name.partition(":")[:2]
