"""A row of numbers for each item, from a file, a DataFrame, a dict or an array."""

import collections
import functools
import math
import os
import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets.columns import Table, as_number, folded, tidy
from lewisgym.datasets.tables import HEADER_WITHIN, read_table

FEATURE_COLUMNS = ("item", "features")
NAME_HEADING = re.compile(r"items?|(.*[ _.-]|item|row)?(id|names?)")
INDEX_HEADING = re.compile(r"|index|unnamed: 0(\.\d+)?|\.\.\.1")
"""How pandas and R head their row numbers."""
NO_WORD = re.compile(r"|#?n/?a|nan|null|none|[?-]|\W*\d[\d\W]*\w{0,3}")
"""A missing value, or what is more likely a badly written number, such as "12 kg", than a name."""
YEAR = re.compile(r"(19|20)\d\d")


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
    layout = functools.partial(_layout, {*map(folded, own)}, items)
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
    if re.fullmatch(r"(grand )?totals?|sum", names[-1].casefold()) and np.isclose(values[-1], values[:-1].sum(0)).any():
        raise ValueError(f"{table.name}, line {table.lines[-1]}: this is a row of totals, and not an item; delete it")
    plain = [*map(plain_name, names)]
    return _checked(plain if all(map(str.isdecimal, plain)) else names, values)


def plain_name(name: str) -> str:
    """Return 12 for 12.0, as a spreadsheet or pandas may write a numbered item, and any other name as it is."""
    whole = re.fullmatch(r"\d+\.(0{1,2}|0{4,})|\d(\.\d+)?[eE]\+\d\d", name) and Decimal(name) == int(Decimal(name))
    return str(int(Decimal(name))) if whole else name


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
    indexes = [place for place in headings if _is_index(table, place)]
    varied = [at for at in headings if _has_words(table, at) and 2 * len(table[at].texts) > len(table.lines)]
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
    places = [
        place
        for place, heading in enumerate(table.headings)
        if not (place == name or _is_index(table, place) or NAME_HEADING.fullmatch(folded(heading)))
    ]
    if not places:
        raise ValueError(f"{table.name} has no column of features")
    for place in places:
        if _has_words(table, place):
            raise _unclear(table, place, "text, but features must be numbers")
    before_names = places[0] < (len(table.headings) - 1 if name is None or _is_index(table, name) else name)
    if before_names and len(table.lines) > 2 and _counts_up(table[places[0]].map(str).tolist()):
        raise _unclear(table, places[0], "row numbers or a feature")
    return places


def _unclear(table: Table, place: int, readings: str) -> ValueError:
    return ValueError(
        f"{table.name}: column {table.shown(place)} may hold {readings}; say which columns to use, by their headings, "
        "with columns={'item': ..., 'features': [...]}"
    )


def _is_index(table: Table, place: int) -> bool:
    headings = table.headings[: place + 1]
    return any(table.headings) and all(INDEX_HEADING.fullmatch(folded(heading)) for heading in headings)


def _has_words(table: Table, place: int) -> bool:
    cells = table.cells[place][:HEADER_WITHIN]
    return isinstance(cells, list) and 2 * sum(_is_word(tidy(cell)) for cell in cells) > len(cells)


def _is_word(cell: str) -> bool:
    return not NO_WORD.fullmatch(cell.casefold()) and not _is_number(cell)


def _is_number(cell: str) -> bool:
    return not math.isnan(as_number(cell))


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(start + step) for step in range(len(cells))] for start in (0, 1))


def _layout(
    given: set[str], items: Collection[str], head: list[list[str]], separator: str
) -> tuple[int, list[str]] | None:
    """The table starts at its first row that is as wide as the data, or holds no word. That row may be a header."""
    # Rows without their empty ends, and without NumPy's comments.
    trimmed = ("\0".join(map(tidy, row)).rstrip("\0").split("\0") for row in head)
    rows = {place: row for place, row in enumerate(trimmed) if any(row) and (separator, row[0]) != (" ", "#")}
    split = [row for place, row in rows.items() if len(head[place]) > 1 or separator in (" ", "")]
    widths = [len(row) for row in split if any(map(_is_number, row))]
    width = max(widths, key=lambda count: (widths.count(count), count), default=0)
    with_digits = sum(any(map(str.isdigit, "".join(row))) for row in rows.values())
    if not widths or 2 * len(widths) < with_digits:
        return None
    start = next(place for place, row in rows.items() if len(row) >= width or not any(map(_is_word, row)))
    # A title that is as wide as the table has an empty row below it, and then the header.
    for place in (place for place in rows if place > start):
        if any(map(_is_number, rows[place])) or not any(map(_is_word, rows[start])):
            break
        if place - 1 not in rows and len(rows[place]) >= width and all(map(_is_word, filter(None, rows[place]))):
            start = place
    first, below = rows[start], [row for place, row in rows.items() if place > start]
    if given & {*map(folded, first)} or _is_header(first, below, items):
        return start + 1, first
    if len(short := rows.get(start - 1, [])) == width - 1 > 0 and first[0].lstrip("-").isdecimal():
        # R gives its row numbers no heading. Any other short header is refused: a decimal comma may be the cause.
        return start, [""] * (first[0] == "1" and separator != ",") + short
    # With no title, empty rows above the first are missing items.
    return start if start > min(rows) or separator == " " else 0, [""] * width


def _is_header(first: list[str], below: list[list[str]], items: Collection[str]) -> bool:
    """Words head a table. Years, or 0, 1, 2 and so on, do so only where the rest shows it; else they are refused."""
    words, others = [*filter(_is_word, first)], [cell for cell in first if cell and not _is_word(cell)]
    if not others or not below:
        return not others
    if {*words} & {*items} or any(_is_number(cell) and not cell.isdecimal() for cell in others):
        return False
    if len(words) > 1 or NAME_HEADING.fullmatch(first[0].casefold()) or INDEX_HEADING.fullmatch(first[0].casefold()):
        return True
    years = all(map(YEAR.fullmatch, others)) and not any(map(YEAR.fullmatch, below[0]))
    places = _counts_up(others) and (others[0] == "0" or len(others) > 2)
    fractions = any(_is_number(cell) and as_number(cell) % 1 for row in below for cell in row)
    if ((years or places) and words and items) or (places and others[0] == "0" and len(others) > 1 and fractions):
        return True
    if years or places:
        raise ValueError(
            f"the features' first row, {checks.shown(first)}, may be a header or an item; give the file a header of "
            "words, or name a heading with columns={'item': ...}"
        )
    return False
