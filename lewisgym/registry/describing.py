"""What `help` and `lewisgym list ID` say of a game. Both read the signature and the docstring of its builder."""

import functools
import inspect
import re
import sys
import textwrap
from collections.abc import Callable
from typing import Any

from lewisgym import checks
from lewisgym.registry.building import builder, built, recipe_of
from lewisgym.registry.tables import GAMES, Family

ARGS = re.compile(r"^Args:\n((?:[ \t].*\n?)*)", re.MULTILINE)
WIDTH = 79


def meanings_of_arguments(build: Callable[..., Any]) -> dict[str, str]:
    """Return what the section "Args:" of a docstring says of each argument. A class inherits its bases' words."""
    meanings: dict[str, str] = {}
    for each in reversed(getattr(build, "__mro__", [build])):
        for section in ARGS.findall(_as_written(each)):
            entries = re.findall(r"^(\w+)(?: \(.*?\))?:(.*(?:\n[ \t].*)*)", textwrap.dedent(section), re.MULTILINE)
            meanings |= {name: " ".join(meaning.split()) for name, meaning in entries}
    return meanings


def _as_written(build: Any) -> str:
    """Return the docstring of a function or class, without what `Described` adds to it."""
    if isinstance(build, functools.partial):
        return _as_written(build.func)
    return inspect.cleandoc((vars(build).get("__doc__") if isinstance(build, type) else build.__doc__) or "")


def describe(id: str) -> str:
    """Return the page about an id: its rules, its arguments with their defaults and meanings, and its agents."""
    id, build = builder(id)
    family = getattr(GAMES.get(id), "family", None) or getattr(build, "family", None)
    if family is None and all(each.default is not each.empty for each in _parameters(build)):
        family = built(id, build, {}).family
    return _page(id, build, family)


def describe_game(game: Any) -> str:
    """Return that page for a game. One that was built by hand has the arguments of its class."""
    if recipe := recipe_of(game):
        return _page(recipe.id, recipe.build, game.family)
    return _page(type(game).__name__, type(game), game.family)


def _page(id: str, build: Callable[..., Any], family: Family | None) -> str:
    rules = ARGS.sub("", _as_written(build)).strip() or getattr(GAMES.get(id), "summary", "")
    paragraphs = re.split(r"\n{2,}", f"{id}: {rules}" if rules else id)
    # A paragraph with a layout of its own, such as a list or an example, keeps it.
    filled = [each if re.search(r"\n[\s>*-]", each) else textwrap.fill(each, WIDTH) for each in paragraphs]
    agents = [f"  {name:<18} {entry.summary}".rstrip() for name, entry in family.agents.items()] if family else []
    unknown = "  They depend on the game that is built from the required arguments."
    return "\n\n".join([*filled, _arguments(build), "\n".join(["Agents:", *(agents or [unknown])])])


def _arguments(build: Callable[..., Any]) -> str:
    meanings, lines = meanings_of_arguments(build), []
    for each in _parameters(build):
        lines.append(
            f"  {each.name}" + (" (required)" if each.default is each.empty else f"={checks.shown(each.default)}")
        )
        lines += textwrap.wrap(meanings.get(each.name, ""), WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(["Arguments:", *(lines or ["  It takes none."])])


def _parameters(build: Callable[..., Any]) -> list[inspect.Parameter]:
    every = inspect.signature(build).parameters.values()
    return [each for each in every if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


class Described:
    """A base for games and environments, so that `help` on an instance describes the game that it was built as."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # `dataclass` would replace an empty docstring.
        cls.__doc__ = _Docstring(cls.__doc__ or f"The class {cls.__name__}.")

    def _help(self) -> str:
        """Return the docstring of this instance."""
        raise NotImplementedError


class _Docstring(str):
    """A class's docstring, which is worked out only when someone asks for it."""

    def __get__(self, instance: Described | None, owner: type) -> str:
        if instance is not None:
            return instance._help()
        # The class of a built-in game also lists the arguments of the function beside it that builds it.
        for id, entry in GAMES.items():
            module, _, name = str(entry.build).partition(":")
            beside = f"lewisgym.{module}" == owner.__module__ and getattr(owner, "family", None) is entry.family
            if beside and inspect.isfunction(build := getattr(sys.modules[owner.__module__], name, None)):
                return f'{inspect.cleandoc(self)}\n\n`lewisgym.game("{id}", ...)` builds it.\n\n{_arguments(build)}'
        return str(self)
