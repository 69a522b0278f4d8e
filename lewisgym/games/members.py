"""Populations of speakers and listeners, for any game of these two roles."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lewisgym import checks
from lewisgym.games.base import Game
from lewisgym.registry.describing import ARGS

MAX_MEMBERS = 1000
SIZES = ("n_speakers", "n_listeners")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TwoRoleGame(Game):
    """A game whose every round is played by a random one of its speakers and a random one of its listeners.

    Args:
        n_speakers: How many speakers there are. Each round is played by a random one.
        n_listeners: How many listeners there are, likewise.
    """

    n_speakers: int = 1
    n_listeners: int = 1

    def __post_init__(self) -> None:
        vars(self).update({name: checks.whole(name, getattr(self, name), high=MAX_MEMBERS) for name in SIZES})
        super().__post_init__()


def has_population(game: Any) -> bool:
    """Whether a game has several speakers or several listeners."""
    return isinstance(game, TwoRoleGame) and game.n_speakers * game.n_listeners > 1


def with_populations(build: Callable[..., Any]) -> Callable[..., Any]:
    """Give the function that builds a `TwoRoleGame` the arguments `n_speakers` and `n_listeners`."""

    @functools.wraps(build)
    def populated(*given: Any, n_speakers: int = 1, n_listeners: int = 1, **named: Any) -> Any:
        game = build(*given, **named)
        sizes = {name: checks.whole(name, size) for name, size in zip(SIZES, (n_speakers, n_listeners), strict=True)}
        return game if n_speakers == n_listeners == 1 else replace(game, **sizes)

    own = inspect.signature(build)
    added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=1, annotation=int) for name in SIZES]
    populated.__signature__ = own.replace(parameters=[*own.parameters.values(), *added])  # type: ignore[attr-defined]
    sizes = "".join(ARGS.findall(inspect.getdoc(TwoRoleGame) or ""))
    populated.__doc__ = ARGS.sub(lambda args: f"{args[0].rstrip()}\n{sizes}\n", inspect.getdoc(build) or "")
    return populated
