"""Tables of which item won against which."""

import logging
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets.columns import MISSING_NUMBER, Table, folded
from lewisgym.datasets.features import FEATURE_COLUMNS, read_features
from lewisgym.datasets.headers import plain_name
from lewisgym.datasets.tables import read_table

OPTIONAL_COLUMNS = ("loser", "left", "right", "tie", "count")
MAX_JUDGMENTS = 2 * 10**7
TIED_OUTCOME = re.compile(r"(tie|draw)( ?\(.*\))?")
YES, NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no", "")
log = logging.getLogger("lewisgym")


class Comparisons(NamedTuple):
    names: tuple[str, ...]
    features: np.ndarray
    """(items, features), with no columns if none were given."""
    judgments: np.ndarray
    """(judgments, 2) the winner's and the loser's places in `names`, or those of two items that tied."""
    ties: np.ndarray
    """(judgments,) whether each was a tie."""


def read_comparisons(source: Any, features: Any = None, columns: Mapping[str, Any] | None = None) -> Comparisons:
    """Read the judgments in a file or DataFrame, or in a list of pairs of a winner and a loser.

    The columns are `winner` and `loser`, with an optional `tie` that is true or false; or `left`, `right` and a
    `winner` that is either item's name, its side, "tie" or "draw". An optional `count` repeats a row. `columns` maps
    these names, and those of `read_features`, to the tables' own. The items are the rows of `features`, or else
    those that were compared, in sorted order.
    """
    columns = checks.mapping("columns", columns)
    for ours in columns:
        checks.one_of("key of columns", ours, ["winner", *OPTIONAL_COLUMNS, *FEATURE_COLUMNS * (features is not None)])
    of_features = {ours: columns.pop(ours) for ours in FEATURE_COLUMNS if ours in columns}
    if isinstance(source, list | tuple | np.ndarray):
        pairs = np.array(source, dtype=object)
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise ValueError(f"comparisons must be pairs of a winner and a loser, not {checks.shown(source)}")
        source = dict(zip(("winner", "loser"), pairs.T.tolist(), strict=True))
    elif not isinstance(source, str | os.PathLike | Mapping) and not hasattr(source, "iloc"):
        raise TypeError(
            f"comparisons must be a file's path, a DataFrame or a list of pairs, not {checks.shown(source)}"
        )
    table = read_table(source, ("winner",), OPTIONAL_COLUMNS, columns)
    sides = ("winner", "loser") if "loser" in table and not columns.get("left") else ("left", "right")
    for side in sides:
        if side not in table:
            raise ValueError(
                f"{table.name} has a winner, and needs the column loser, or left and right; it has "
                f"{', '.join(table.headings)[:120]!r}. Name yours with columns={{'left': ..., 'right': ...}}"
            )
        table.refuse(side, table[side].map(len) == 0, "is empty; a comparison needs two items")

    compared = {name for side in sides for name in table[side].texts}
    key = plain_name if all(plain_name(name).isdecimal() for name in compared) else str
    # The order of first appearance would put winners first.
    names = tuple(sorted({*map(key, compared)}, key=lambda name: (len(name) * name.isdecimal(), name)))
    values = np.zeros((len(names), 0))
    if features is not None:
        names, values, _ = read_features(features, {*names}, of_features)
    else:
        _look_for_slips(table, sides, names)
    places = {spelling(name): place for spelling in (key, str) for place, name in enumerate(names)}

    def items(column: str) -> np.ndarray:
        return table[column].map(lambda name: places.get(name, places.get(key(name), -1)))

    judgments = np.column_stack([items(side) for side in sides])
    known = f"{checks.shown(names[0])} to {checks.shown(names[-1])}"
    for side, own in zip(sides, judgments.T, strict=True):
        table.refuse(side, own < 0, f"has no features; their rows are for the items {known}")
    table.refuse(sides[1], judgments[:, 0] == judgments[:, 1], f"is also the {sides[0]}: it is compared with itself")
    ties = _marked_ties(table)
    if sides[0] == "left":
        right_won, ties = _outcomes(table, judgments == items("winner")[:, None], ties)
        judgments[right_won] = judgments[right_won, ::-1]
    counts = table.counts()
    checks.whole(f"the number of judgments in {table.name}", int(counts.sum()), high=MAX_JUDGMENTS)
    return Comparisons(names, values, judgments.repeat(counts.astype(int), axis=0), ties.repeat(counts.astype(int)))


def _marked_ties(table: Table) -> np.ndarray:
    """Return the column `tie`, (rows,), which is all false if there is no such column."""
    table.refuse_unused("tie", r"(is[ _.]?)?(tie[ds]?|draw[ns]?)")
    if "tie" not in table:
        return np.zeros(len(table.lines), dtype=bool)
    table.refuse("tie", table["tie"].map(lambda text: text.casefold() not in YES + NO), "must be true or false")
    return table["tie"].map(lambda text: text.casefold() in YES)


def _outcomes(table: Table, named: np.ndarray, ties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where the right item won, and the ties. `named`, (rows, 2), says whose name the winner is."""
    winners = table["winner"].grouped(str.casefold, True)
    left, right = (
        named[:, at] | winners.map({side, folded(table.headings[table.places[side]])}.__contains__)
        for at, side in enumerate(("left", "right"))
    )
    said_tie = winners.map(lambda text: bool(TIED_OUTCOME.fullmatch(text)))
    readings = np.sum([left, right, said_tie], axis=0)
    table.refuse("winner", (readings == 0) & ~ties, "is neither of the row's items, nor left, right, tie or draw")
    table.refuse("winner", readings > 1, "is both an item and an outcome; rename the item")
    return right, ties | said_tie


def _look_for_slips(table: Table, sides: tuple[str, str], names: tuple[str, ...]) -> None:
    """Without features to check the names against, a slip would silently make a new item."""
    missing = {name for name in names if name.casefold() in MISSING_NUMBER}
    for side in sides if all(plain_name(name).isdecimal() or name in missing for name in names) else ():
        table.refuse(side, table[side].map(missing.__contains__), "is missing among numbered items")
    first_with: dict[str, str] = {}
    for name in names:
        if (other := first_with.setdefault(name.casefold().rstrip("."), name)) != name:
            log.warning("%s has the items %r and %r, which count as different", table.name, other, name)
            return
