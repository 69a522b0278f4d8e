"""Putting users' rows into chart order. The literature's order, by chip number, is a shuffle of it."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from lewisgym.datasets.chart import N_CHIPS, munsell_chart
from lewisgym.datasets.labels import aligned, is_labeled, labels_of
from lewisgym.datasets.wcs import chip_numbers


def from_chip_order(array: Any) -> np.ndarray:
    """Reorder a bare array whose row i is the survey's chip number i + 1 into chart order."""
    array = np.asarray(array)
    if array.shape[:1] != (N_CHIPS,):
        raise ValueError(f"array must have a row for each of the {N_CHIPS} chips, not shape {array.shape}")
    return array[chip_numbers() - 1]


def in_chart_order(value: Any, name: str = "table", optional: Any = False) -> Any:
    """Align a pandas object or a dict, indexed by cell ("E29") or by chip number, by its labels.

    Anything else has no labels, is taken to be in chart order, and comes back as it is. `optional` (330,) marks
    the chips whose rows may be missing.
    """
    if is_labeled(value) and labels_of(value) is None:
        raise ValueError(
            f"{name} is indexed 0 to {len(value) - 1}, which does not say which row is which chip; index it by cell "
            "(E29) or by chip number (1 to 330), or pass a bare array in chart order"
        )
    return aligned(name, value, munsell_chart().cells, optional, as_cells, "the chip {}")


def as_cells(labels: Iterable[Any]) -> list[str | None]:
    """The cell that each cell or chip number names, and None for a label that is neither."""
    cells = (*munsell_chart().cells, None)
    return [cells[position] for position in chip_positions(labels)]


def chip_positions(labels: Iterable[Any]) -> np.ndarray:
    """The place in chart order of each cell or chip number, and -1 for a label that is neither."""
    position = {cell: index for index, cell in enumerate(munsell_chart().cells)}
    matches = [re.fullmatch(r"([A-J]?)\s*0*(\d+)(?:\.0*)?", str(label).strip().upper()) for label in labels]
    keys = [match[1] + match[2] if match else "" for match in matches]
    if any(key.isdigit() for key in keys):
        position |= {str(number): index for index, number in enumerate(chip_numbers())}
    return np.array([position.get(key, -1) for key in keys], dtype=int)
