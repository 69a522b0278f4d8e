"""Tables of which item won against which."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets.features import read_features
from lewisgym.datasets.tables import read_table

SIDES = ("winner", "loser")


class Comparisons(NamedTuple):
    names: tuple[str, ...]
    features: np.ndarray
    """(items, features), with no columns if none were given."""
    judgments: np.ndarray
    """(judgments, 2) the winner's and the loser's places in `names`."""


def read_comparisons(source: Any, features: Any = None) -> Comparisons:
    """The judgments in a file or DataFrame with the columns `winner` and `loser`, or in a list of such pairs.

    The items are the rows of `features`, or else those that were compared, in sorted order.
    """
    if isinstance(source, list | tuple | np.ndarray):
        pairs = np.array(source, dtype=object)
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise ValueError(f"comparisons must be pairs of a winner and a loser, not {checks.shown(source)}")
        source = dict(zip(SIDES, pairs.T.tolist(), strict=True))
    table = read_table(source, SIDES)
    for side in SIDES:
        table.refuse(side, table.columns[side].map(len) == 0, "is empty; a comparison needs two items")
    compared = {name for side in SIDES for name in table.columns[side].texts}
    # The order of first appearance would put winners first.
    names = tuple(sorted(compared, key=lambda name: (len(name) * name.isdecimal(), name)))
    values = np.zeros((len(names), 0))
    if features is not None:
        names, values, _ = read_features(features, compared)
    places = {name: place for place, name in enumerate(names)}
    judgments = np.column_stack([table.columns[side].map(lambda name: places.get(name, -1)) for side in SIDES])
    known = f"{checks.shown(names[0])} to {checks.shown(names[-1])}"
    for side, own in zip(SIDES, judgments.T, strict=True):
        table.refuse(side, own < 0, f"has no features; their rows are for the items {known}")
    table.refuse("loser", judgments[:, 0] == judgments[:, 1], "is also the winner: an item is compared with itself")
    return Comparisons(names, values, judgments)
