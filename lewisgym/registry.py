"""The one table of games and agents. Entry points are strings, so reading it imports none of them."""

import copy
import inspect
import os
import pkgutil
import weakref
from collections.abc import Callable, Iterable, Mapping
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
    privileged: bool = False
    """Whether it reads what a learner may not know. Benchmarks mark it, and never rank against it."""


SIGNALING = Family(
    views={
        "gymnasium": "envs.signaling.single:SignalingEnv",
        "vector": "envs.signaling.vector:SignalingVectorEnv",
        "aec": "envs.signaling.multi:SignalingAECEnv",
        "parallel": "envs.signaling.multi:SignalingParallelEnv",
    },
    outside="baselines.seated:SeatedPair",
)
REFERENCE = Family(
    views={
        "gymnasium": "envs.reference.views:ReferenceEnv",
        "vector": "envs.reference.views:ReferenceVectorEnv",
        "aec": "envs.reference.views:ReferenceAECEnv",
        "parallel": "envs.reference.views:ReferenceParallelEnv",
    },
    outside="baselines.reference.seated:SeatedReferencePair",
)
NAMING = Family(
    views={"aec": "envs.naming.views:NamingAECEnv", "parallel": "envs.naming.views:NamingParallelEnv"},
    outside="baselines.naming.seated:SeatedPopulation",
)
MINIMAL_NAMING = Family(
    views={"aec": "envs.naming.views:MinimalNamingAECEnv", "parallel": "envs.naming.views:MinimalNamingParallelEnv"},
    outside="baselines.naming.seated:SeatedPopulation",
)
_ONE_SEAT = {"aec": "envs.one_seat:OneSeatAECEnv", "parallel": "envs.one_seat:OneSeatParallelEnv"}
BANDIT = Family(
    views={"gymnasium": "envs.bandits.single:BanditEnv", "vector": "envs.bandits.vector:BanditVectorEnv", **_ONE_SEAT},
    outside="baselines.bandits.seated:SeatedBandit",
)
CLUSTERED = Family(BANDIT.views, BANDIT.outside)
CONTEXTUAL = Family(BANDIT.views, BANDIT.outside)
CONSTRAINED = Family(
    views={"gymnasium": "envs.constrained:ConstrainedEnv", **_ONE_SEAT},
    outside="baselines.constrained.seated:SeatedExplorer",
)
ORDERING = Family(views={"gymnasium": "envs.ordering:OrderingEnv"}, outside="baselines.ordering.seated:SeatedRanker")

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
    "Numeral-v0": GameEntry(
        "games.numerals:numerals", SIGNALING, "Naming the numbers from 1 up", "experiments.pictures.numerals:PICTURES"
    ),
    "Reference-v0": GameEntry(
        "games.reference:reference",
        REFERENCE,
        "Pointing out a target in a context of meanings",
        "experiments.pictures.reference:PICTURES",
    ),
    "Naming-v0": GameEntry(
        "games.naming:naming",
        NAMING,
        "A population agrees on signals for meanings",
        "experiments.pictures.naming:PICTURES",
    ),
    "MinimalNaming-v0": GameEntry(
        "games.minimal_naming:minimal_naming",
        MINIMAL_NAMING,
        "A population agrees on one name",
        "experiments.pictures.naming:PICTURES",
    ),
    "Bandit-v0": GameEntry(
        "games.bandits:bandit", BANDIT, "A multi-armed bandit", "experiments.pictures.bandits:PICTURES"
    ),
    "ClusteredBandit-v0": GameEntry(
        "games.clustered:clustered_bandit",
        CLUSTERED,
        "A bandit with a tree over its arms",
        "experiments.pictures.bandits:PICTURES",
    ),
    "ContextualBandit-v0": GameEntry(
        "games.contextual:contextual_bandit",
        CONTEXTUAL,
        "A linear bandit with clustered arms",
        "experiments.pictures.bandits:PICTURES",
    ),
    "ConstrainedBandit-v0": GameEntry(
        "games.constrained:constrained_bandit",
        CONSTRAINED,
        "Finding the best policy under linear constraints",
        "experiments.pictures.constrained:PICTURES",
    ),
    "Ordering-v0": GameEntry(
        "games.ordering:ordering",
        ORDERING,
        "Ordering items from noisy comparisons",
        "experiments.pictures.ordering:PICTURES",
    ),
}

AGENTS = (
    AgentEntry("reinforce", (SIGNALING,), "baselines.reinforce:Reinforce", "Two networks trained by REINFORCE"),
    AgentEntry("iterated", (SIGNALING,), "baselines.iterated:Iterated", "Neural iterated learning"),
    AgentEntry("sb3:<algorithm>", (SIGNALING,), "baselines.sb3:SB3Pair", "Stable-Baselines3: PPO, A2C or DQN"),
    AgentEntry("random", (SIGNALING,), "baselines.seated:RandomPair", "Uniformly random play"),
    AgentEntry(
        "dropout-thompson",
        (SIGNALING,),
        "baselines.dropout_thompson:DropoutThompson",
        "Reward networks that explore by dropout",
    ),
    AgentEntry("roth-erev", (SIGNALING,), "baselines.roth_erev:RothErev", "Urn learning from rewards"),
    AgentEntry("replicator", (SIGNALING,), "baselines.replicator:Replicator", "The two-population replicator dynamic"),
    AgentEntry(
        "pragmatic", (REFERENCE,), "baselines.reference.pragmatic:Pragmatic", "Lexicon networks that learn through RSA"
    ),
    AgentEntry(
        "sb3:<algorithm>",
        (REFERENCE,),
        "baselines.reference.sb3:SB3ReferencePair",
        "Stable-Baselines3: PPO, A2C or DQN",
    ),
    AgentEntry("random", (REFERENCE,), "baselines.reference.seated:RandomReferencePair", "Uniformly random play"),
    AgentEntry("exemplar", (NAMING,), "baselines.naming.exemplar:Exemplar", "Learners who store meaning-signal pairs"),
    AgentEntry(
        "minimal", (MINIMAL_NAMING,), "baselines.naming.minimal:Minimal", "Inventories that collapse on success"
    ),
    AgentEntry("random", (NAMING, MINIMAL_NAMING), "baselines.naming.seated:RandomPopulation", "Uniformly random play"),
    AgentEntry(
        "ts", (BANDIT, CLUSTERED), "baselines.bandits.trainer:BanditBaseline", "Thompson sampling", {"name": "ts"}
    ),
    AgentEntry(
        "ucb1",
        (BANDIT, CLUSTERED),
        "baselines.bandits.trainer:BanditBaseline",
        "Upper confidence bounds",
        {"name": "ucb1"},
    ),
    AgentEntry(
        "tsc",
        (CLUSTERED,),
        "baselines.bandits.trainer:BanditBaseline",
        "Thompson sampling over clusters, then arms",
        {"name": "tsc"},
    ),
    AgentEntry(
        "hts",
        (CLUSTERED,),
        "baselines.bandits.trainer:BanditBaseline",
        "Thompson sampling down the whole tree",
        {"name": "hts"},
    ),
    AgentEntry(
        "tsmax",
        (CLUSTERED,),
        "baselines.bandits.trainer:BanditBaseline",
        "Thompson sampling on each cluster's best arm",
        {"name": "tsmax"},
    ),
    AgentEntry(
        "ucbc",
        (CLUSTERED,),
        "baselines.bandits.trainer:BanditBaseline",
        "Upper confidence bounds over clusters, then arms",
        {"name": "ucbc"},
    ),
    AgentEntry(
        "uct",
        (CLUSTERED,),
        "baselines.bandits.trainer:BanditBaseline",
        "Upper confidence bounds down the whole tree",
        {"name": "uct"},
    ),
    AgentEntry(
        "lints",
        (CONTEXTUAL,),
        "baselines.bandits.trainer:BanditBaseline",
        "Linear Thompson sampling",
        {"name": "lints"},
    ),
    AgentEntry(
        "lintsc",
        (CONTEXTUAL,),
        "baselines.bandits.trainer:BanditBaseline",
        "Linear Thompson sampling over clusters, then arms",
        {"name": "lintsc"},
    ),
    AgentEntry(
        "linucb",
        (CONTEXTUAL,),
        "baselines.bandits.trainer:BanditBaseline",
        "Linear upper confidence bounds",
        {"name": "linucb"},
    ),
    AgentEntry(
        "linucbc",
        (CONTEXTUAL,),
        "baselines.bandits.trainer:BanditBaseline",
        "Linear upper confidence bounds over clusters, then arms",
        {"name": "linucbc"},
    ),
    AgentEntry(
        "random",
        (BANDIT, CLUSTERED, CONTEXTUAL),
        "baselines.bandits.trainer:BanditBaseline",
        "Uniformly random play",
        {"name": "random"},
    ),
    AgentEntry(
        "sb3:<algorithm>",
        (BANDIT, CLUSTERED, CONTEXTUAL),
        "baselines.bandits.sb3:SB3Bandit",
        "Stable-Baselines3: PPO, A2C or DQN",
    ),
    AgentEntry(
        "ctns",
        (CONSTRAINED,),
        "baselines.constrained.trainer:ConstrainedBaseline",
        "Constrained Track-and-Stop",
        {"name": "ctns"},
    ),
    AgentEntry(
        "cge",
        (CONSTRAINED,),
        "baselines.constrained.trainer:ConstrainedBaseline",
        "Constrained Game Explorer",
        {"name": "cge"},
    ),
    AgentEntry(
        "ptns",
        (CONSTRAINED,),
        "baselines.constrained.trainer:ConstrainedBaseline",
        "Track-and-Stop, projected on the constraints",
        {"name": "ptns"},
    ),
    AgentEntry(
        "uniform",
        (CONSTRAINED,),
        "baselines.constrained.trainer:ConstrainedBaseline",
        "Uniform sampling",
        {"name": "uniform"},
    ),
    AgentEntry(
        "oracle",
        (CONSTRAINED,),
        "baselines.constrained.trainer:ConstrainedBaseline",
        "Sampling from the true optimal proportions",
        {"name": "oracle"},
        privileged=True,
    ),
    AgentEntry(
        "random",
        (CONSTRAINED,),
        "baselines.constrained.trainer:ConstrainedBaseline",
        "Uniformly random play",
        {"name": "random"},
    ),
    AgentEntry(
        "guro",
        (ORDERING,),
        "baselines.ordering.trainer:OrderingBaseline",
        "Greedy uncertainty reduction",
        {"name": "guro"},
    ),
    AgentEntry(
        "bayes-guro",
        (ORDERING,),
        "baselines.ordering.trainer:OrderingBaseline",
        "GURO with a Laplace posterior",
        {"name": "bayes-guro"},
    ),
    AgentEntry(
        "guro-hybrid",
        (ORDERING,),
        "baselines.ordering.trainer:OrderingBaseline",
        "GURO with a score per item too",
        {"name": "guro-hybrid"},
    ),
    AgentEntry(
        "bald",
        (ORDERING,),
        "baselines.ordering.trainer:OrderingBaseline",
        "Bayesian active learning by disagreement",
        {"name": "bald"},
    ),
    AgentEntry(
        "colstim",
        (ORDERING,),
        "baselines.ordering.trainer:OrderingBaseline",
        "A contextual dueling bandit",
        {"name": "colstim"},
    ),
    AgentEntry(
        "trueskill",
        (ORDERING,),
        "baselines.ordering.trainer:OrderingBaseline",
        "Ratings without features",
        {"name": "trueskill"},
    ),
    AgentEntry(
        "uniform", (ORDERING,), "baselines.ordering.trainer:OrderingBaseline", "Uniform sampling", {"name": "uniform"}
    ),
    AgentEntry(
        "random",
        (ORDERING,),
        "baselines.ordering.trainer:OrderingBaseline",
        "Uniformly random play",
        {"name": "random"},
    ),
)


def entry_point(name: str) -> Any:
    return pkgutil.resolve_name(f"lewisgym.{name}")


def on_first_use(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports each name from its module only when it is asked for."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"{package}.{homes[name]}:{name}" if homes[name] else f"{package}.{name}")

    return find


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
    # Copies, since the caller may go on to change its tables.
    RECIPES[game] = id, {name: _snapshot(value) for name, value in given.arguments.items()}
    return game


def recipe_of(value: Any) -> tuple[str, dict[str, Any]] | None:
    """The id and the arguments, if `value` is a game."""
    return next((recipe for game, recipe in RECIPES.items() if game is value), None)


def _snapshot(value: Any) -> Any:
    if isinstance(value, list | tuple | dict) or hasattr(value, "detach"):
        return copy.deepcopy(value.detach() if hasattr(value, "detach") else value)
    return value.copy() if hasattr(value, "copy") and not isinstance(value, os.PathLike) else value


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
