"""What the games that can move to a torch device share."""

import copy
from typing import Self

import numpy as np

from lewisgym.arrays import place


class TabularGame:
    """A base for frozen dataclasses, whose NumPy fields it makes read-only."""

    def __post_init__(self) -> None:
        for table in self._tables().values():
            table.flags.writeable = False

    def on(self, device: str | None) -> Self:
        """The same game with its tables on a torch device; None leaves them in NumPy."""
        moved = copy.copy(self)
        vars(moved).update({name: place(table, device) for name, table in self._tables().items()})
        return moved

    def _tables(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
