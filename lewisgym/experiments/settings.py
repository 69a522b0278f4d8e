"""What to run: each setting is a game, an agent and their arguments. A sweep makes several."""

import builtins
import dataclasses
import functools
import hashlib
import inspect
import itertools
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import lewisgym
from lewisgym import checks, registry
from lewisgym.baselines.trainer import Block, Trainer
from lewisgym.experiments import parcels, storage, stored_games
from lewisgym.experiments.agents import AgentKind, find_agent, listed
from lewisgym.experiments.encoding import TAG, encode, encode_game_arguments, fingerprint, table_digest

MAX_SEEDS = 1_000_000
MAX_SETTINGS = 10_000
# Read on import, so that it stands for the code that runs even if the package is upgraded meanwhile.
_SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(lewisgym.__path__[0]).rglob("*.py"))))).hexdigest()


@dataclass(frozen=True)
class Setting:
    game: Any
    trainer: Trainer
    seeds: tuple[int, ...]
    record: dict[str, Any]
    """The game, the agent and their arguments, as JSON."""

    @functools.cached_property
    def stamp(self) -> dict[str, str]:
        """Digests of the user's own code, and of lewisgym with its libraries."""
        given = [value for name, value in self.record["agent_kwargs"].items() if name in self.record["given"]]
        # Like code, an object or a file can change without a trace in the record.
        opaque = f'"{TAG}": "object"' in json.dumps(given) or any(
            isinstance(v, str) and os.path.isfile(v) for v in given
        )
        return {"code": parcels.code_stamp(self.game, self.trainer) or "none" * opaque, "software": _software()}

    @property
    def outside(self) -> bool:
        """Whether any code or object of the user's takes part."""
        return bool(self.stamp["code"])

    @property
    def batch_size(self) -> int:
        """The number of seeds that cannot be split. On a GPU a block is always one program."""
        return self.record["block_size"] if self.trainer.batched or self.record["device"] != "cpu" else 1

    def blocks(self, seeds: Iterable[int]) -> list[Block]:
        """Return the blocks for these seeds, which are in order.

        The user's code gets one seed at a time, so that what it keeps or draws globally cannot reach another.
        """
        size = self.record["block_size"]
        together = self.batch_size if self.outside else size
        groups = (tuple(group) for _, group in itertools.groupby(seeds, lambda seed: seed // together))
        return [
            Block(range(wanted[0] // size * size, (wanted[0] // size + 1) * size), wanted, self.record["device"])
            for wanted in groups
        ]


@functools.cache
def _software() -> str:
    return fingerprint([_SOURCES, storage.versions()])


def seed_list(seeds: Any) -> tuple[int, ...]:
    """n means 0 to n - 1; a list names them."""
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return tuple(range(checks.whole("seeds", seeds, high=MAX_SEEDS)))
    named = [checks.whole("each of seeds", seed, 0, 2**31 - 1) for seed in itertools.islice(seeds, MAX_SEEDS + 1)]
    checks.whole("the number of seeds", len(named), high=MAX_SEEDS)
    if len(set(named)) < len(named):
        raise ValueError("seeds names a seed more than once")
    return tuple(named)


def make_setting(
    game: Any,
    kind: AgentKind,
    agent_kwargs: Mapping[str, Any],
    seeds: tuple[int, ...],
    device: str = "cpu",
    labels: Mapping[str, Any] | None = None,
    rounds: int | None = None,
) -> Setting:
    """Check that the agent suits the game, the device and any budget, and write down everything about them."""
    agent_kwargs, recipe = {**agent_kwargs, **kind.arguments}, registry.recipe_of(game)
    for name in agent_kwargs:
        if recipe and name in recipe.arguments and name not in kind.keywords and not kind.takes_options:
            raise TypeError(f"{name!r} is an argument of the game, and not of {kind.name}; use env_kwargs or --env")
    agent_kwargs = agent_kwargs if rounds is None else kind.held_to(rounds, agent_kwargs)
    if "wrappers" in agent_kwargs and "wrappers" not in kind.keywords:
        raise ValueError(f"wrappers are for agents that play step by step, and {kind.name!r} trains on the game itself")
    trainer = kind.build(agent_kwargs).for_game(game)
    device_kind = device.partition(":")[0]
    if device_kind not in trainer.block_sizes:
        raise ValueError(f"the agent {kind.name!r} runs only on device 'cpu'")
    trainer.admit(game)
    arguments = {name: value for name, value in kind.settings(trainer).items() if name != "agent"}
    record = {
        "id": registry.name_of(game),
        "agent": kind.name,
        "labels": encode(labels or {}),
        "env_kwargs": encode_game_arguments(recipe.arguments if recipe else {}),
        "agent_kwargs": {name: encode(value) for name, value in arguments.items()},
        "given": sorted({*agent_kwargs, *_given_to_game(recipe)} - {"preset"}),
        **({} if rounds is None else {"rounds": rounds}),
        "unit": trainer.unit,
        "device": device,
        "block_size": trainer.block_sizes[device_kind],
        # Arguments may name files, whose contents count too.
        "game_digest": stored_games.digest(game),
    }
    return Setting(game, trainer, seeds, record)


def _given_to_game(recipe: registry.Recipe | None) -> list[str]:
    if recipe is None:
        return []
    defaults = {name: each.default for name, each in inspect.signature(recipe.build).parameters.items()}
    return [name for name, value in recipe.arguments.items() if value is not defaults.get(name)]


def expand(
    id: Any,
    agents: Any,
    seeds: Any,
    env_kwargs: Any,
    agent_kwargs: Any,
    sweep: Any,
    device: Any,
    wrappers: Any = None,
    rounds: Any = None,
) -> list[Setting]:
    """The settings of a call to `run`, all checked before any starts."""
    env_kwargs, agent_kwargs = (
        checks.mapping("env_kwargs", env_kwargs),
        checks.mapping("agent_kwargs", agent_kwargs),
    )
    seeds, device, several = seed_list(seeds), checks.device(device, here=False), isinstance(agents, list | tuple)
    if wrappers is not None and "wrappers" in agent_kwargs:
        raise ValueError("wrappers is given twice, once among agent_kwargs")
    agent_kwargs |= {"wrappers": wrappers} if wrappers not in (None, [], ()) else {}
    # An agent's module may register the game.
    agents = listed(agents)
    build, of_game = _builder(id, env_kwargs)
    rounds = None if rounds is None else checks.whole("rounds", rounds)
    horizon = rounds if "horizon" in of_game else None
    if horizon:
        if {"horizon", "env.horizon"} & {*env_kwargs, *checks.mapping("sweep", sweep)}:
            raise ValueError("in this game rounds sets the horizon; give only one of the two")
        build, rounds = _builder(id, env_kwargs | {"horizon": horizon})[0], None
    axes = {name: _axis(name, values) for name, values in checks.mapping("sweep", sweep).items()}
    count = len(agents) * math.prod(map(len, axes.values()))
    checks.whole("the number of settings in a sweep", count, 0, MAX_SETTINGS)
    settings, games = [], {}
    tables: dict[str, np.ndarray] = {}
    for point in itertools.product(*(axis.items() for axis in axes.values())):
        swept = {name: value for _, arguments in point for name, value in arguments.items()}
        labels = dict(zip(axes, (label for label, _ in point), strict=True))
        for_env, for_agent = _divide(swept, of_game)
        if (key := tuple((name, builtins.id(value)) for name, value in for_env.items())) not in games:
            games[key] = build(for_env)
            if for_env:
                _share_tables(games[key], tables)
        for agent in agents:
            kind = find_agent(agent, games[key])
            for name in for_agent.keys() & kind.arguments.keys():
                raise ValueError(f"{name!r} is swept, so the agent {agent.title!r} cannot have a value of its own")
            _check_swept(swept, of_game, registry.name_of(games[key]), kind)
            named = {"agent": agent.title} | labels if several or agent.label else labels
            settings.append(make_setting(games[key], kind, agent_kwargs | for_agent, seeds, device, named, rounds))
    return settings


def _share_tables(game: Any, tables: dict[str, np.ndarray]) -> None:
    """Let the games of a sweep, and their recipes, hold one copy of each table that they have in common."""
    for held in (vars(game), recipe.arguments if (recipe := registry.recipe_of(game)) else {}):
        for name, table in held.items():
            if type(table) is np.ndarray and table.dtype.kind in "biuf":
                held[name] = tables.setdefault(f"{table_digest(table)}{table.strides}{table.flags.writeable}", table)


def _builder(game: Any, env_kwargs: dict[str, Any]) -> tuple[Callable[[dict[str, Any]], Any], list[str]]:
    """A function from swept arguments to the game, and the names that it takes.

    The arguments of a game that was built by hand are its fields.
    """
    if registry.is_game(game) and not registry.recipe_of(game):
        names = [field.name for field in dataclasses.fields(game) if field.init]
        for name in env_kwargs:
            checks.one_of(f"{registry.name_of(game)} argument", name, names)
        return lambda swept: dataclasses.replace(game, **env_kwargs | swept) if env_kwargs or swept else game, names
    if recipe := registry.recipe_of(game):
        id, build, given = recipe.id, recipe.build, recipe.arguments | env_kwargs
    else:
        (id, build), given = registry.builder(game), env_kwargs

    def rebuilt(swept: dict[str, Any]) -> Any:
        return game if recipe and not (env_kwargs or swept) else registry.built(id, build, given | swept)

    return rebuilt, list(inspect.signature(build).parameters)


def _axis(name: str, values: Any) -> dict[Any, dict[str, Any]]:
    """Each label of a sweep's column, with the arguments that it stands for."""
    if isinstance(values, Mapping) and values:
        if not all(label is None or np.isscalar(label) for label in values):
            raise TypeError(f"the labels of sweep[{name!r}] must be text or numbers")
        return {label: checks.mapping(f"sweep[{name!r}][{label!r}]", group) for label, group in values.items()}
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"sweep[{name!r}] must be a list of values, not {checks.shown(values)}")
    values = [encode(value) for value in itertools.islice(values, MAX_SETTINGS + 1)]
    if any(isinstance(value, list | dict) for value in values):
        raise TypeError(f"sweep[{name!r}] holds tables, which need labels: {{label: {{{name!r}: table}}}}")
    if not values or len(set(values)) < len(values):
        raise ValueError(f"sweep[{name!r}] must list at least one value, and each only once")
    return {value: {name: value} for value in values}


def _divide(swept: dict[str, Any], of_game: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Swept arguments into the game's and the agent's. "env." or "agent." before a name decides."""
    divided: dict[str, dict[str, Any]] = {"env": {}, "agent": {}}
    for name, value in swept.items():
        owner, _, bare = name.rpartition(".")
        owner = owner or ("env" if name in of_game else "agent")
        divided[checks.one_of("owner of a swept argument", owner, divided)][bare] = value
    return divided["env"], divided["agent"]


def _check_swept(swept: Iterable[str], of_game: list[str], id: str, kind: AgentKind) -> None:
    for name in swept:
        if name in of_game and name in kind.keywords:
            raise ValueError(f"both the game and the agent take {name!r}; sweep 'env.{name}' or 'agent.{name}'")
        if "." not in name and name not in of_game and name not in kind.keywords and not kind.takes_options:
            known = [*of_game, *kind.keywords]
            raise TypeError(checks.unknown(f"argument of {id} or {kind.name} to sweep:", name, known))
