"""What every game is."""

import copy
from typing import Any, ClassVar, Self

import numpy as np

from lewisgym.arrays import place
from lewisgym.registry import Described, Family, describe_game


class Game(Described):
    """The base of every game: a frozen dataclass of tables and settings, with the rules as its methods."""

    family: ClassVar[Family]
    """How it is played, and by which baselines."""
    pictures: ClassVar[Any] = "experiments.pictures.general:PICTURES"
    """A tuple of functions of `Results` that return a figure or None. Each is saved under the function's name."""
    landmarks: ClassVar[Any] = None
    """A function of a `Part` that returns known scores to show beside it, by title."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Caches tell games apart by identity. A dataclass would otherwise compare and hash their tables.
        cls.__eq__, cls.__hash__ = object.__eq__, object.__hash__  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        for table in self._tables().values():
            table.flags.writeable = False

    def for_seed(self, seed: int) -> Self:
        """The instance that `lewisgym.run` gives to a seed."""
        return self

    def on(self, device: str | None) -> Self:
        """The same game with its tables on a torch device; None leaves them in NumPy."""
        moved = copy.copy(self)
        vars(moved).update({name: place(table, device) for name, table in self._tables().items()})
        return moved

    def overrides(self, base: type, *methods: str) -> bool:
        """Whether its class replaces any of these methods of `base`, so that no shortcut may stand in for them."""
        return any(getattr(type(self), method) is not getattr(base, method) for method in methods)

    def _help(self) -> str:
        kind = f"{type(self).__module__}.{type(self).__name__}"
        return f"{describe_game(self)}\n\n`help(type(game))` lists the tables and methods of\n{kind}."

    def _tables(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
