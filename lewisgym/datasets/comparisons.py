"""Tables of which item won against which."""

import logging
import re
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets.features import read_features
from lewisgym.datasets.tables import read_table

SIDES = ("winner", "loser")
WHOLE = re.compile(r"\d+(\.0+)?")
log = logging.getLogger("lewisgym")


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
    # A spreadsheet or pandas may write the number 12 as 12.0.
    numbered = all(map(WHOLE.fullmatch, compared))
    plain = {name: name.partition(".")[0] if numbered else name for name in compared}
    # The order of first appearance would put winners first.
    names = tuple(sorted(set(plain.values()), key=lambda name: (len(name) * name.isdecimal(), name)))
    values = np.zeros((len(names), 0))
    if features is not None:
        names, values, _ = read_features(features, set(plain.values()))
    else:
        _warn_of_lookalikes(table.name, names)
    places = {name: place for place, name in enumerate(names)}
    places = {name: places.get(name, places.get(plain[name], -1)) for name in compared}
    judgments = np.column_stack([table.columns[side].map(places.get) for side in SIDES])
    known = f"{checks.shown(names[0])} to {checks.shown(names[-1])}"
    for side, own in zip(SIDES, judgments.T, strict=True):
        table.refuse(side, own < 0, f"has no features; their rows are for the items {known}")
    table.refuse("loser", judgments[:, 0] == judgments[:, 1], "is also the winner: an item is compared with itself")
    return Comparisons(names, values, judgments)


def _warn_of_lookalikes(source: str, names: tuple[str, ...]) -> None:
    """Without features to check the names against, a slip would silently make a new item."""
    first_with: dict[str, str] = {}
    for name in names:
        if (other := first_with.setdefault(name.casefold(), name)) != name:
            log.warning("%s has the items %r and %r, which count as different", source, other, name)
            return
