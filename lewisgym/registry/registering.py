"""Making ids known to lewisgym, Gymnasium and PettingZoo."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import pettingzoo

from lewisgym import checks
from lewisgym.registry.building import Recipe
from lewisgym.registry.tables import GAMES, NAMESPACE, GameEntry


def register_game(id: str, build: Callable[..., Any], summary: str | None = None) -> None:
    """Give a game of your own an id, for `run`, `game`, `gym.make` and `pettingzoo.make`.

    Args:
        id: A name and a version, as "Hours-v0". Registering it again replaces it.
        build: A function that returns the game, or the game's class. Its arguments are the game's, and `help` and
            `lewisgym list ID` show what the section "Args:" of its docstring says of them.
        summary: A line for `lewisgym list`; by default the first line of the docstring.
    """
    if not isinstance(id, str) or not re.fullmatch(r"[A-Za-z][\w.-]*-v\d+", id := id.removeprefix(f"{NAMESPACE}/")):
        raise ValueError(f"id must be a name and a version, as 'Hours-v0', not {checks.shown(id)}")
    if id in GAMES and GAMES[id].family:
        raise ValueError(f"id {id!r} is one of lewisgym's own games; choose another")
    if not callable(build):
        raise TypeError(
            f"build must be a function that returns a game, such as lambda: game, not {checks.shown(build)}"
        )
    GAMES[id] = GameEntry(build, summary or (build.__doc__ or "").strip().partition("\n")[0])
    # The function travels in the spec, for spawned workers that never ran this call.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")
        _register_views(id, Recipe(id, {}, build), "envs.views:gymnasium_view", "envs.views:vector_view")


def register_environments() -> None:
    for id, entry in GAMES.items():
        _register_views(id, id, entry.family.gymnasium, entry.family.vector)


def _register_views(id: str, game: Any, single: str, vector: str | None) -> None:
    name = f"{NAMESPACE}/{id}"
    # The environments check order and actions themselves, at a fraction of the wrappers' cost.
    gymnasium.register(
        name,
        f"lewisgym.{single}",
        vector_entry_point=vector and f"lewisgym.{vector}",
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"game": game},
    )
    pettingzoo.register("aec", name, "lewisgym.envs.views:AECView", kwargs={"game": game})
    pettingzoo.register("parallel", name, "lewisgym.envs.views:ParallelView", kwargs={"game": game})
