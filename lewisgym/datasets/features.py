"""A row of numbers for each item, from a file, a DataFrame, a dict or an array."""

import collections
import functools
import os
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets.columns import Table, folded, tidy
from lewisgym.datasets.headers import (
    NAME_HEADING,
    counts_up,
    data_columns,
    has_words,
    is_index,
    numeric_layout,
    plain_name,
    refuse_totals,
)
from lewisgym.datasets.tables import read_table

FEATURE_COLUMNS = ("item", "features")


class Features(NamedTuple):
    names: tuple[str, ...]
    """Rows that the source does not name are "0", "1" and so on."""
    values: np.ndarray
    """(items, features)"""
    named: bool


def read_features(source: Any, items: Collection[str] = (), columns: Mapping[str, Any] | None = None) -> Features:
    """Read a row of numbers per item. Columns of ids and row numbers are left out.

    `columns` may give the heading of the `item` names, and a list of the headings of the `features`. `items` are
    names that are known to exist, which help to tell the column of names.
    """
    columns = checks.mapping("columns", columns)
    for ours in columns:
        checks.one_of("key of columns", ours, FEATURE_COLUMNS)
    chosen = np.ravel(np.array(columns.pop("features", ()), dtype=object)).tolist()
    if isinstance(source, Mapping) and not (columns or chosen or {"item", "name", "id"} & {*map(folded, source)}):
        return _checked([tidy(str(name)) for name in source], list(source.values()))
    if not isinstance(source, str | os.PathLike | Mapping) and not hasattr(source, "iloc"):
        return _checked(None, source)
    if hasattr(source, "iloc") and source.index.name is not None:
        columns.setdefault("item", source.index.name)
    own = [heading for heading in (columns.get("item"), *chosen) if heading is not None]
    layout = functools.partial(numeric_layout, {*map(folded, own)}, items)
    table = read_table(source, (), tuple(columns), columns, layout)
    places = [table.place(heading) for heading in chosen]
    name = table.places.get("item") if columns else _name_column(table, items, places)
    if name is None and table.first_gap:
        raise ValueError(f"{table.name}, line {table.first_gap}: it is empty, and rows without names count by place")
    places = places or _feature_columns(table, name)
    values = table.numbers(places)
    if name is None:
        return _checked(None, values)
    table.use("item", name)
    table.refuse("item", table[name].map(len) == 0, "is empty; name the item on every row")
    names = table[name].map(str).tolist()
    refuse_totals(table, values)
    plain = [*map(plain_name, names)]
    return _checked(plain if all(map(str.isdecimal, plain)) else names, values)


def _checked(names: list[str] | None, values: Any) -> Features:
    values = checks.table("features", values)
    values = checks.table("features", values[:, None] if values.ndim == 1 else values, (None, None))
    for name, count in collections.Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"features has {count} rows for the item {checks.shown(name)}")
    return Features(tuple(names or map(str, range(len(values)))), values, names is not None)


def _name_column(table: Table, items: Collection[str], features: list[int]) -> int | None:
    """Of the columns that may hold names, take the first that lists all the known `items`, or else the first."""
    headings = {place: folded(heading) for place, heading in enumerate(table.headings) if place not in features}
    indexes = [place for place in headings if is_index(table, place)]
    varied = [at for at in headings if has_words(table, at) and 2 * len(table[at].texts) > len(table.lines)]
    found = [place for place in headings if NAME_HEADING.fullmatch(headings[place]) or place in varied]
    found.sort(key=lambda at: (headings[at] != "item", at not in varied, headings[at] != "name"))
    first = [place for place in headings if place not in indexes][:1] if len(table.headings) > 1 else []
    rows = [*map(str, range(len(table.lines)))]
    for place in [*found, *first, *indexes] if items else ():
        texts = [*map(plain_name, table[place].texts)]
        if len(texts) == len(rows) and {*map(plain_name, items)} <= {*texts}:
            if place not in found + indexes and texts != rows and {*items} <= {*rows}:
                raise _unclear(table, place, "the items' names or a feature")
            return place
    return next(iter(found + indexes), None)


def _feature_columns(table: Table, name: int | None) -> list[int]:
    """Return the places of all the columns but the names, ids and row numbers."""
    places = [place for place in data_columns(table) if place != name]
    if not places:
        raise ValueError(f"{table.name} has no column of features")
    for place in places:
        if has_words(table, place):
            raise _unclear(table, place, "text, but features must be numbers")
    before_names = places[0] < (len(table.headings) - 1 if name is None or is_index(table, name) else name)
    if before_names and len(table.lines) > 2 and counts_up(table[places[0]].map(str).tolist()):
        raise _unclear(table, places[0], "row numbers or a feature")
    return places


def _unclear(table: Table, place: int, readings: str) -> ValueError:
    return ValueError(
        f"{table.name}: column {table.shown(place)} may hold {readings}; say which columns to use, by their headings, "
        "with columns={'item': ..., 'features': [...]}"
    )
