"""A row of numbers for each item, from a file, a DataFrame, a dict or an array."""

import collections
import math
import os
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets.tables import HEADER_WITHIN, SEPARATORS, as_texts, read_text, split, tidy

NAME_HEADERS = re.compile(r"items?|names?|(.*[ _.-]|item|row)?(id|name)|index|unnamed: 0|", re.IGNORECASE)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
Row = tuple[int, list[str]]
"""A line's number and its cells."""


class Features(NamedTuple):
    names: tuple[str, ...]
    """Rows that the source does not name are "0", "1" and so on."""
    values: np.ndarray
    """(items, features)"""
    named: bool


def read_features(source: Any, items: Collection[str] = ()) -> Features:
    """A file may have a title, a header and a column of item names; a DataFrame, such a column or an index.

    Names that are numbers are told from a feature by a header such as `item`, `name` or `id`, or by holding all
    the `items` that are known to exist.
    """
    names: list[str] | None = None
    if isinstance(source, str | os.PathLike):
        names, source = _from_file(str(source), read_text(source), items)
    elif isinstance(source, Mapping) or hasattr(source, "iloc"):
        names, source = _from_frame(source, items)
    values = checks.table("features", source)
    values = checks.table("features", values[:, None] if values.ndim == 1 else values, (None, None))
    named = names is not None
    names = [tidy(name) for name in names or map(str, range(len(values)))]
    if "" in names:
        raise ValueError(f"features has no item name in row {names.index('') + 1} of its data")
    name, count = collections.Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"features has {count} rows for the item {checks.shown(name)}")
    return Features(tuple(names), values, named)


def _from_frame(source: Any, items: Collection[str]) -> tuple[list[str] | None, Any]:
    import pandas as pd

    if isinstance(source, Mapping):
        by_column = any(str(key).casefold() in ("item", "name", "id") for key in source)
        source = pd.DataFrame(source) if by_column else pd.DataFrame(list(source.values()), list(source))
    frame = pd.DataFrame(source)
    names = None if frame.index.identical(pd.RangeIndex(len(frame))) else as_texts(frame.index)
    if pd.api.types.is_integer_dtype(frame.index) and frame.index.name is None and frame.shape[1] > 1:
        # Only the first column can be told to hold names by more than its first cells.
        columns = [as_texts(frame.iloc[: HEADER_WITHIN if place else None, place]) for place in range(frame.shape[1])]
        place = _name_column([str(label) for label in frame.columns], columns, items)
        if place is not None:
            names, frame = as_texts(frame.iloc[:, place]), frame.drop(columns=frame.columns[place])
    for label, column in frame.items():
        if column.dtype.kind not in "biuf" and (bad := pd.to_numeric(column, errors="coerce").isna()).any():
            raise ValueError(f"features must be numbers, but column {label!r} has {checks.shown(column[bad].iloc[0])}")
    return names, frame.astype(float).to_numpy()


def _from_file(name: str, text: str, items: Collection[str]) -> tuple[list[str] | None, np.ndarray]:
    header, rows = _layout(name, [line for line in enumerate(text.split("\n"), 1) if line[1].strip(' \t,;"')])
    columns = [list(column) for column in zip(*(cells for _, cells in rows), strict=True)]
    place = _name_column(header, columns, items) if len(columns) > 1 else None
    names = None if place is None else columns.pop(place)
    values = np.array([_numbers(name, column, rows) for column in columns]).T
    if names and names[-1].casefold() in ("total", "sum") and np.allclose(values[-1], values[:-1].sum(0)):
        raise ValueError(f"{name}, line {rows[-1][0]}: this is a row of totals, and not an item; delete it")
    return names, values


def _layout(name: str, lines: list[tuple[int, str]]) -> tuple[list[str], list[Row]]:
    """The header, which is empty if there is none, and the rows of data, all of one width."""
    sample = [line for _, line in lines[-HEADER_WITHIN:]]
    # Commas come late, since they may be decimal marks. Spaces are how NumPy saves a table.
    separator = next((mark for mark in (*SEPARATORS[::-1], " ") if _separates(sample, mark)), "\t")
    rows = [(number, _trimmed(line, separator)) for number, line in lines if not _is_comment(line, separator)]
    if not rows:
        raise ValueError(f"{name} has no rows")
    for number, line in lines:
        if line.count('"') % 2 and split(line + "\n", separator)[-1].endswith("\n"):
            raise ValueError(f"{name}, line {number}: a quotation mark is not closed on its line")
    widths = collections.Counter(len(cells) for _, cells in rows[-HEADER_WITHIN:] if any(map(_is_number, cells)))
    if not widths:
        raise ValueError(f"{name} has no numbers, separated by commas, semicolons, tabs or spaces")
    width = max(widths, key=lambda count: (widths[count], count))
    start = 0
    while not _is_data(rows[start][1], width):
        start += 1
    header = rows[start - 1][1] if start and len(rows[start - 1][1]) >= width - 1 else []
    if not header and _numbers_the_columns(rows[start:]):
        header, start = rows[start][1], start + 1
    # R leaves out the header of the names. A header may come again where files were joined.
    data = [row for row in rows[start:] if row[1] != header]
    width = max(width, len(header))
    for number, cells in data:
        if len(cells) != width:
            raise ValueError(f"{name}, line {number}: it has {len(cells)} cells, and the table has {width} columns")
    return [""] * (width - len(header)) + header if header else [], data


def _separates(lines: list[str], separator: str) -> bool:
    """Whether the separator splits most lines that have digits into cells, with a number among them."""
    rows = [_trimmed(line, separator) for line in lines if any(map(str.isdigit, line))]
    return 2 * sum(len(cells) > 1 and any(map(_is_number, cells)) for cells in rows) >= len(rows)


def _trimmed(line: str, separator: str) -> list[str]:
    cells = [cell.strip() for cell in split(line.strip() if separator == " " else line, separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_comment(line: str, separator: str) -> bool:
    return line.startswith("#") and not any(map(_is_number, _trimmed(line, separator)[1:]))


def _is_data(cells: list[str], width: int) -> bool:
    """A row with a gap counts too, so that it is refused and not skipped. A title has more words than numbers."""
    numbers = sum(map(_is_number, cells))
    return numbers > 0 and (len(cells) == width or 2 * numbers > len(cells))


def _numbers_the_columns(rows: list[Row]) -> bool:
    """Whether the first row is a header of numbers: after a heading for the names, or 0, 1, 2… as pandas writes."""
    first = rows[0][1]
    if len(rows) < 2 or len(first) < 2:
        return False
    if NAME_HEADERS.fullmatch(first[0]) and all(cell.isdecimal() for cell in first[1:]):
        return True
    fractions = any(not cell.lstrip("-").isdecimal() for _, cells in rows[1:HEADER_WITHIN] for cell in cells)
    return first == [str(place) for place in range(len(first))] and (fractions or len(first) > 3)


def _name_column(header: list[str], columns: list[list[str]], items: Collection[str]) -> int | None:
    for place, cells in enumerate(columns):
        if 2 * sum(not _is_number(cell) and cell != "" for cell in cells[:HEADER_WITHIN]) > len(cells[:HEADER_WITHIN]):
            return place
    for place, label in enumerate(header):
        if NAME_HEADERS.fullmatch(label) and (label or place == 0):
            return place
    first = {*map(tidy, columns[0])}
    return 0 if items and len(first) == len(columns[0]) and first.issuperset(items) else None


def _numbers(name: str, cells: list[str], rows: list[Row]) -> np.ndarray:
    values = np.array([_number(cell) for cell in cells])
    bad, rule = ~np.isfinite(values), "is not a plain, finite number, as every cell but an item's name must be"
    commas = [cell for cell in cells if "," in cell]
    if not bad.any() and commas and (all(map(GROUPED.fullmatch, commas)) or any("." in cell for cell in cells)):
        # 1,234 is a decimal only where another cell shows that commas are decimal marks, and none that points are.
        others = [cell for _, row in rows for cell in row if _is_number(cell)]
        if any("." in cell for cell in others) or all(GROUPED.fullmatch(cell) for cell in others if "," in cell):
            bad = np.array(["," in cell for cell in cells])
            rule = "may hold a decimal comma or a thousands separator; write numbers as 1234.5"
    if bad.any():
        raise ValueError(
            f"{name}, line {rows[bad.argmax()][0]}: the feature {checks.shown(cells[bad.argmax()])} {rule}"
        )
    return values


def _number(cell: str) -> float:
    try:
        return math.nan if "_" in cell else float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def _is_number(cell: str) -> bool:
    return not math.isnan(_number(cell))
