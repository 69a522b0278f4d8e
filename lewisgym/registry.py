"""The one table of games and agents. Entry points are strings, so reading it imports none of them."""

import inspect
import pkgutil
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import pettingzoo

from lewisgym import checks

NAMESPACE = "lewisgym"
RECIPES: weakref.WeakKeyDictionary[Any, tuple[str, dict[str, Any]]] = weakref.WeakKeyDictionary()
"""The id and the full arguments that each living game was built from."""


@dataclass(frozen=True, eq=False)
class Family:
    """What games with the same rules share: their environments, and how outside agents are seated."""

    views: Mapping[str, str]
    """Environment classes by view: "gymnasium", "vector", "aec" and "parallel". Any may be absent."""
    outside: str
    """The trainer that plays a user's class."""


@dataclass(frozen=True)
class GameEntry:
    build: str
    family: Family
    summary: str
    pictures: str
    """A tuple of functions of `Results` that return a figure or None; each is saved under the function's name."""
    landmarks: str | None = None
    """A function of a `Part` that returns known scores to show beside it, by title."""


@dataclass(frozen=True)
class AgentEntry:
    name: str
    """A name such as "sb3:<algorithm>" takes what follows the colon as the argument in brackets."""
    families: tuple[Family, ...]
    build: str
    summary: str
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Arguments that the name stands for, where several names share one trainer."""


SIGNALING = Family(
    views={
        "gymnasium": "envs.signaling.single:SignalingEnv",
        "vector": "envs.signaling.vector:SignalingVectorEnv",
        "aec": "envs.signaling.multi:SignalingAECEnv",
        "parallel": "envs.signaling.multi:SignalingParallelEnv",
    },
    outside="baselines.seated:SeatedPair",
)

GAMES = {
    "Lewis-v0": GameEntry(
        "games.lewis:lewis",
        SIGNALING,
        "The Lewis signaling game, on any domain",
        "experiments.pictures.signaling:PICTURES",
    ),
    "Color-v0": GameEntry(
        "games.color:color",
        SIGNALING,
        "Naming the 330 chips of the World Color Survey",
        "experiments.pictures.color:PICTURES",
        "experiments.pictures.color:survey_means",
    ),
}

AGENTS = (
    AgentEntry("reinforce", (SIGNALING,), "baselines.reinforce:Reinforce", "Two networks trained by REINFORCE"),
    AgentEntry("iterated", (SIGNALING,), "baselines.iterated:Iterated", "Neural iterated learning"),
    AgentEntry("sb3:<algorithm>", (SIGNALING,), "baselines.sb3:SB3Pair", "Stable-Baselines3: PPO, A2C or DQN"),
    AgentEntry("random", (SIGNALING,), "baselines.seated:RandomPair", "Uniformly random play"),
)


def entry_point(name: str) -> Any:
    return pkgutil.resolve_name(f"lewisgym.{name}")


def short_id(id: Any) -> str:
    """A game's id without its namespace: "lewisgym:lewisgym/Color-v0" becomes "Color-v0"."""
    if isinstance(id, str):
        id = id.removeprefix("lewisgym:").removeprefix(f"{NAMESPACE}/")
    return checks.one_of("id", id, GAMES)


def agents_of(family: Family) -> dict[str, AgentEntry]:
    return {entry.name: entry for entry in AGENTS if family in entry.families}


def game(id: str, /, **arguments: Any) -> Any:
    """The rules of a game, as data: `lewisgym.game("Color-v0", n_words=8)`."""
    return as_game(short_id(id), arguments)


def as_game(game: Any, arguments: Mapping[str, Any], also: Iterable[str] = ()) -> Any:
    """Build the game that an id names, or pass on one that is built. `also` lists the caller's keywords."""
    if not isinstance(game, str):
        if arguments:
            raise TypeError(checks.unknown("argument beside a built game", next(iter(arguments)), also))
        return game
    id = short_id(game)
    build = entry_point(GAMES[id].build)
    checks.keywords(id, build, arguments, also)
    game = build(**arguments)
    given = inspect.signature(build).bind(**arguments)
    given.apply_defaults()
    RECIPES[game] = id, given.arguments
    return game


def register_environments() -> None:
    for id, entry in GAMES.items():
        name = f"{NAMESPACE}/{id}"
        views = {view: f"lewisgym.{target}" for view, target in entry.family.views.items()}
        if "gymnasium" in views:
            # The environments check order and actions themselves, at a fraction of the wrappers' cost.
            gymnasium.register(
                name,
                views["gymnasium"],
                vector_entry_point=views.get("vector"),
                order_enforce=False,
                disable_env_checker=True,
                kwargs={"game": id},
            )
        for view in {"aec", "parallel"} & views.keys():
            pettingzoo.register(view, name, views[view], kwargs={"game": id})
