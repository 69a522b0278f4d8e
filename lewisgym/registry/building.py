"""Building a game from its id and arguments, and remembering how it was built."""

import copy
import inspect
import os
import weakref
from builtins import id as id_of
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from lewisgym import checks
from lewisgym.registry.imports import entry_point, import_name, import_users_module
from lewisgym.registry.tables import GAMES, NAMESPACE, Family


class Recipe(NamedTuple):
    id: str
    arguments: dict[str, Any]
    build: Callable[..., Any]


RECIPES: dict[int, Recipe] = {}
"""Each living game's recipe, by the game's identity: a user's dataclass of tables may not be hashable."""


def builder(id: Any) -> tuple[str, Callable[..., Any]]:
    """A game's short id, and the function that builds it.

    "module:Hours-v0" first imports the module that registers the id. "module:name" is a function or a game's class.
    """
    if isinstance(id, Recipe):
        return id.id, id.build
    if hasattr(id, "unwrapped"):
        raise TypeError("pass a game or its id, and not an environment; `env.unwrapped.game` is an environment's game")
    if isinstance(id, str):
        module, _, name = id.rpartition(":")
        if module and name.isidentifier():
            return name, import_name(id, "game")
        if module:
            import_users_module(module, "game")
        id = name.removeprefix(f"{NAMESPACE}/")
    return checks.one_of("id", id, GAMES), entry_point(GAMES[id].build)


def game(id: str, /, **arguments: Any) -> Any:
    """Return the rules of a game, as data: `lewisgym.game("Color-v0", n_words=8)`.

    Each game has arguments of its own. `help(lewisgym.game("Color-v0"))` lists them with their defaults and meanings,
    and so does the command `lewisgym list Color-v0`.

    The id is one that you gave to `register_game`, or one of these:
    """
    return built(*builder(id), arguments)


game.__doc__ = "\n    ".join([inspect.getdoc(game) or "", *(f"{id}: {entry.summary}" for id, entry in GAMES.items())])


def as_game(game: Any, arguments: Mapping[str, Any], also: Iterable[str] = ()) -> Any:
    """Build the game that an id names, or pass on one that is built. `also` lists the caller's keywords."""
    if not is_game(game):
        return built(*builder(game), arguments, also)
    if arguments:
        raise TypeError(checks.unknown("argument beside a built game", next(iter(arguments)), also))
    return game


def is_game(value: Any) -> bool:
    return not isinstance(value, type) and isinstance(getattr(value, "family", None), Family)


def built(id: str, build: Callable[..., Any], arguments: Mapping[str, Any], also: Iterable[str] = ()) -> Any:
    """The game that `build` makes of these arguments, which are remembered as its recipe."""
    checks.keywords(id, build, arguments, also)
    game = build(**arguments)
    if not is_game(game):
        raise TypeError(f"{id} must be built as a game, such as a SignalingGame, and not as {checks.shown(game)}")
    parameters = inspect.signature(build).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    # Copies, since the caller may go on to change its tables.
    copies = {name: _snapshot(value) for name, value in (defaults | dict(arguments)).items()}
    remember(game, Recipe(id, copies, build))
    return game


def remember(game: Any, recipe: Recipe) -> None:
    """Keep the game's recipe for as long as the game lives."""
    RECIPES[id_of(game)] = recipe
    weakref.finalize(game, RECIPES.pop, id_of(game), None)


def recipe_of(value: Any) -> Recipe | None:
    """How `value` was built, if it is a game that was not built by hand."""
    return RECIPES.get(id_of(value))


def name_of(game: Any) -> str:
    """A game's id, or the name of its class if it was built by hand."""
    return recipe.id if (recipe := recipe_of(game)) else type(game).__name__


def _snapshot(value: Any) -> Any:
    if isinstance(value, list | tuple | dict) or hasattr(value, "detach"):
        return copy.deepcopy(value.detach() if hasattr(value, "detach") else value)
    return value.copy() if hasattr(value, "copy") and not isinstance(value, os.PathLike) else value
