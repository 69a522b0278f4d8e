"""The one reader of users' tables: text files as spreadsheets save them, or DataFrames."""

import csv
import io
import itertools
import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lewisgym import checks

MAX_BYTES = 64 * 2**20
SEPARATORS = (",", ";", "\t")
HEADER_WITHIN = 50
"""The header is looked for in this many first lines; what stands above it is a title."""
INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
"""What fixed-width exports, web pages and joined files leave in cells."""


def tidy(text: str) -> str:
    """A cell without the differences that no reader of it would see."""
    return unicodedata.normalize("NFC", " ".join(text.translate(INVISIBLE).split()))


@dataclass(frozen=True)
class Column:
    """Cells as text, without surrounding spaces. Each distinct text is held, and parsed, once."""

    texts: list[str]
    """In order of first appearance."""
    codes: np.ndarray
    """(rows,) each cell's place in `texts`."""

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Column":
        raw: dict[str, int] = {}
        codes = np.array([raw.setdefault(cell, len(raw)) for cell in cells], dtype=np.int64)
        return cls(list(raw), codes).grouped(tidy, True)

    def grouped(self, key: Callable[[str], str], rename: bool = False) -> "Column":
        """With texts of equal `key` as one: spelled as the first was, or with `rename` as the key."""
        groups: dict[str, tuple[int, str]] = {}
        places = [groups.setdefault(key(text), (len(groups), text))[0] for text in self.texts]
        texts = list(groups) if rename else [first for _, first in groups.values()]
        return Column(texts, np.array(places, dtype=np.int64)[self.codes])

    def map(self, parse: Callable[[str], Any]) -> np.ndarray:
        """(rows,) the parsed cells."""
        return np.array([parse(text) for text in self.texts])[self.codes]


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, Column]
    """By their names in lower case."""
    lines: np.ndarray
    """(rows,) where each row is in the source, counting from 1."""

    def refuse(self, column: str, bad: np.ndarray, rule: str) -> None:
        """Name the first row that `bad` marks, if there is one."""
        if bad.any():
            row, cells = bad.argmax(), self.columns[column]
            text = checks.shown(cells.texts[cells.codes[row]][:60])
            raise ValueError(f"{self.name}, line {self.lines[row]}: the {column} {text} {rule}")


def read_table(
    source: Any,
    required: Sequence[str],
    optional: Sequence[str] = (),
    headerless: Callable[[list[str]], Sequence[str] | None] | None = None,
) -> Table:
    """Read the named columns from a file's path, a DataFrame or a dict of columns. Others are ignored.

    `headerless` may name the columns of a file with no header, given the cells of its first row.
    """
    if not isinstance(source, str | os.PathLike):
        return _from_columns(source, required, optional)
    text = read_text(source)
    first_lines = list(itertools.islice(io.StringIO(text), HEADER_WITHIN))
    for number, line in enumerate(first_lines):
        for separator in SEPARATORS:
            if set(required) <= set(names := [_name(cell) for cell in split(line, separator)]):
                return _from_rows(str(source), text, separator, number + 1, names, [*required, *optional])
    for number, line in enumerate(first_lines if headerless else ()):
        for separator in SEPARATORS:
            if headerless and (found := headerless(split(line, separator))):
                return _from_rows(str(source), text, separator, number, list(found), [*required, *optional])
    first = checks.shown(next((line.strip()[:80] for line in first_lines if line.strip()), ""))
    raise ValueError(
        f"{source} has no header with the columns {' and '.join(required)}, separated by commas, "
        f"semicolons or tabs; its first line is {first}"
    )


def read_text(path: str | os.PathLike[str]) -> str:
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None


def _name(cell: Any) -> str:
    return tidy(str(cell)).casefold()


def split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def _places(name: str, header: list[str], wanted: Sequence[str]) -> dict[str, int]:
    for column in wanted:
        if header.count(column) > 1:
            raise ValueError(f"{name} has more than one column {column!r}")
    return {column: header.index(column) for column in wanted if column in header}


def _from_rows(name: str, text: str, separator: str, skip: int, header: list[str], wanted: Sequence[str]) -> Table:
    places = _places(name, header, wanted)
    width = 1 + max(place for place, column in enumerate(header) if column)
    reader = csv.reader(itertools.islice(io.StringIO(text), skip, None), delimiter=separator, skipinitialspace=True)
    cells: list[str] = []
    lines, line = [], skip + 1
    try:
        for row in reader:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise csv.Error(f"it has more cells than the {width} columns; quote text that holds {separator!r}")
                row = (row + [""] * width)[:width]
            if skip + reader.line_num > line and any("\n" in row[place].strip() for place in places.values()):
                raise csv.Error("a quotation mark is not closed on its line")
            cells += row
            lines.append(line)
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{name}, line {line}: {error}") from None
    return _table(name, {column: cells[place::width] for column, place in places.items()}, lines)


def _from_columns(source: Any, required: Sequence[str], optional: Sequence[str]) -> Table:
    import pandas as pd

    if not isinstance(source, pd.DataFrame | Mapping):
        raise TypeError(
            f"a table of {' and '.join(required)} must be a file's path or a DataFrame, not {checks.shown(source)}"
        )
    frame = pd.DataFrame(source)
    places = _places("the table", [_name(column) for column in frame.columns], [*required, *optional])
    if missing := [column for column in required if column not in places]:
        raise ValueError(f"the table has no column {missing[0]!r}; it has {checks.shown(list(frame.columns))}")
    columns = {column: as_texts(frame.iloc[:, place]) for column, place in places.items()}
    return _table("the table", columns, range(1, len(frame) + 1))


def as_texts(cells: Any) -> list[str]:
    """A pandas column or index as text, with 3.0 as "3" and a missing value as ""."""
    import pandas as pd

    return ["" if pd.isna(cell) else str(cell) for cell in pd.Series(cells).convert_dtypes()]


def _table(name: str, cells: Mapping[str, list[str]], lines: Sequence[int]) -> Table:
    """Without the rows that are empty or repeat the header, as where files were joined."""
    columns = {column: Column.of(own) for column, own in cells.items()}
    empty = np.all([own.map(lambda text: not text) for own in columns.values()], axis=0)
    header = np.all([own.map(_name) == column for column, own in columns.items()], axis=0) if lines else empty
    keep = ~(empty | header)
    if not keep.any():
        raise ValueError(f"{name} has no rows")
    if not keep.all():
        columns = {column: Column.of(itertools.compress(own, keep)) for column, own in cells.items()}
    return Table(name, columns, np.array(lines)[keep])
