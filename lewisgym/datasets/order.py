"""Putting users' rows into chart order. The literature's order, by chip number, is a shuffle of it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.chart import N_CHIPS, munsell_chart
from lewisgym.datasets.wcs import chip_numbers


def from_chip_order(array: Any) -> np.ndarray:
    """Reorder a bare array whose row i is the survey's chip number i + 1 into chart order."""
    array = np.asarray(array)
    if array.shape[:1] != (N_CHIPS,):
        raise ValueError(f"array must have a row for each of the {N_CHIPS} chips, not shape {array.shape}")
    return array[chip_numbers() - 1]


def is_labeled(value: Any) -> bool:
    return isinstance(value, Mapping) or hasattr(value, "iloc")


def in_chart_order(value: Any, name: str = "table") -> Any:
    """Align a pandas object or a dict, indexed by cell ("E29") or by chip number, by its labels.

    Anything else has no labels, is taken to be in chart order, and comes back as it is.
    """
    if not is_labeled(value):
        return value
    if isinstance(value, Mapping):
        labels, values = list(value), np.array(list(value.values()))
    else:
        labels, values = list(value.index), value.to_numpy()
    if labels == list(range(N_CHIPS)):
        raise ValueError(
            f"{name} is indexed 0 to 329, which does not say which row is which chip; index it by cell "
            "(E29) or by chip number (1 to 330), or pass a bare array in chart order"
        )
    positions = chip_positions(labels)
    if (positions < 0).any():
        label = checks.shown(labels[positions.argmin()])
        raise ValueError(f"{name} has the label {label}, which is no cell (E29) or chip number (1 to 330)")
    counts = np.bincount(positions, minlength=N_CHIPS)
    for fault, chips in (("more than one row", counts > 1), ("no row", counts == 0)):
        if chips.any():
            raise ValueError(f"{name} has {fault} for the chip {munsell_chart().cells[chips.argmax()]}")
    return values[np.argsort(positions)]


def chip_positions(labels: Iterable[Any]) -> np.ndarray:
    """The place in chart order of each cell or chip number, and -1 for a label that is neither."""
    position = {cell: index for index, cell in enumerate(munsell_chart().cells)}
    matches = [re.fullmatch(r"([A-J]?)\s*0*(\d+)(?:\.0*)?", str(label).strip().upper()) for label in labels]
    keys = [match[1] + match[2] if match else "" for match in matches]
    if any(key.isdigit() for key in keys):
        position |= {str(number): index for index, number in enumerate(chip_numbers())}
    return np.array([position.get(key, -1) for key in keys], dtype=int)
