"""The one reader of users' tables: text files and workbooks as spreadsheets save them, or DataFrames."""

import csv
import io
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from lewisgym import checks
from lewisgym.datasets.columns import OWN_HEADINGS, Table, as_texts, folded

MAX_BYTES = 64 * 2**20
ENCODINGS = ("utf-8", "cp1252", "utf-16le", "utf-16be")
SEPARATORS = ("\t", ";", ",", " ")
"""Commas come late, since they may be decimal marks."""
HEADER_WITHIN = 50
"""The header is looked for in this many first lines; what stands above it is a title."""
Layout = Callable[[list[list[str]], str], tuple[int, list[str]] | None]
"""Takes a file's first rows as one separator splits them, and that separator ("" for a workbook). Gives the place of
the first row of data and the headings, or None if the separator does not fit."""


def read_table(
    source: Any,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    columns: Mapping[str, Any] | None = None,
    layout: Layout | None = None,
) -> Table:
    """Read a file's path, a DataFrame or a dict of columns, in which `required` and `optional` name our columns.

    `columns` maps our names to the table's own headings, or to None for a column that is not to be used. `layout`
    finds the data in a file that has no header with the required columns.
    """
    given = checks.mapping("columns", columns)
    for ours, theirs in given.items():
        checks.one_of("key of columns", ours, [*required, *optional])
        if theirs is None and ours in required:
            raise ValueError(f"columns must give a heading for {ours!r}, which is required")
    taken = {folded(theirs) for theirs in given.values() if theirs is not None}
    headings = {ours: ours for ours in (*required, *optional) if ours in required or ours not in taken} | given
    if isinstance(source, str | os.PathLike):
        needed = [folded(headings[ours]) for ours in required]
        table = _from_file(Path(source).expanduser(), needed, {*map(folded, headings.values())}, layout)
    elif isinstance(source, Mapping) or hasattr(source, "iloc"):
        table = _from_frame(source)
    else:
        of = f" of {' and '.join(required)}" if required else ""
        raise TypeError(f"a table{of} must be a file's path or a DataFrame, not {checks.shown(source)}")
    for ours, theirs in headings.items():
        if theirs is None:
            table.declined.add(ours)
        elif ours in given or ours in required or ours in map(folded, table.headings):
            table.use(ours, table.place(theirs))
    table.drop_empty_rows(list(table.places.values() if required else range(len(table.headings))))
    return table


def _from_frame(source: Any) -> Table:
    import pandas as pd

    frame = pd.DataFrame(source)
    labeled = not frame.index.identical(pd.RangeIndex(len(frame)))
    levels = enumerate(frame.index.names if labeled else ())
    parts = [(name, frame.index.get_level_values(level)) for level, name in levels if name not in list(frame.columns)]
    parts += frame.items()
    cells = [part.to_numpy() if part.to_numpy().dtype.kind in "biuf" else as_texts(part) for _, part in parts]
    headings = ["" if name is None else str(name) for name, _ in parts]
    return Table("the table", headings, cells, np.arange(len(frame)) + 1)


def _from_file(path: Path, needed: list[str], known: set[str], layout: Layout | None) -> Table:
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        sheets = _sheets(path)
        found = {name: _find({"": rows[:HEADER_WITHIN]}, needed, known, layout) for name, rows in sheets.items()}
        if len(fitting := [name for name in sheets if found[name]]) > 1:
            raise ValueError(f"{path} has a table in each of the sheets {checks.shown(fitting)}; save one on its own")
        sheet = sheets[(fitting or [*sheets])[0]]
        _, start, headings = next(filter(None, found.values()), None) or _refuse(path, map(",".join, sheet), needed)
        return _table(path, headings, enumerate(sheet[start:], start + 1), "")
    lines = read_lines(path)
    first = [line.rstrip("\n") for line in lines[:HEADER_WITHIN]]
    heads = {mark: [next(_reader([line[: csv.field_size_limit()]], mark)) for line in first] for mark in SEPARATORS}
    separator, start, headings = _find(heads, needed, known, layout) or _refuse(path, first, needed)
    return _table(path, headings, _rows(path, lines, start, separator), separator)


def _limit(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB")


def read_lines(path: Path) -> list[str]:
    """Return the lines of a user's text file."""
    from bs4 import UnicodeDammit

    _limit(path, size := path.stat().st_size)
    if not size:
        return []
    # A byte-order mark decides; then the first of these that fits. Statistics would mistake short Western files.
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=ENCODINGS[:2])
    if decoded.original_encoding not in ENCODINGS:
        raise ValueError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text; save it as 'CSV UTF-8' or as .xlsx")
    return io.StringIO(decoded.unicode_markup, newline=None).readlines()


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    import pandas as pd

    _limit(path, path.stat().st_size)
    try:
        with zipfile.ZipFile(path) as archive:
            _limit(path, sum(part.file_size for part in archive.infolist()))
        sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise ValueError(f"{path} is not an Excel workbook, or is damaged ({error})") from None
    return {name: sheet.fillna("#N/A").map(str).to_numpy().tolist() for name, sheet in sheets.items()}


def _find(
    heads: dict[str, list[list[str]]], needed: list[str], known: set[str], layout: Layout | None
) -> tuple[str, int, list[str]] | None:
    """Find the separator, the place of the first row of data, and the headings."""
    rows = [(mark, place + 1, row) for mark, head in heads.items() if mark != " " for place, row in enumerate(head)]
    if headers := [each for each in rows if needed and set(needed) <= set(map(folded, each[2]))]:
        return max(headers, key=lambda each: len(known.intersection(map(folded, each[2]))))
    return next(((mark, *found) for mark, head in heads.items() if layout and (found := layout(head, mark))), None)


def _refuse(path: Path, lines: Iterable[str], needed: list[str]) -> NoReturn:
    if not needed:
        raise ValueError(f"{path} has no rows, or no numbers separated by commas, semicolons, tabs or spaces")
    first = next((line for line in lines if line.strip(",;\t ")), "")
    raise ValueError(
        f"{path} has no header with the column{'s' * (len(needed) > 1)} {' and '.join(needed)}; its first line is "
        f"{checks.shown(first[:80])}. {OWN_HEADINGS}"
    )


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(path: Path, lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader, done = _reader(lines[start:], separator), start
    try:
        for row in reader:
            if start + reader.line_num > done + 1:
                # A stray quotation mark would swallow the rows after it.
                next(_reader(lines[done : start + reader.line_num], separator, strict=True))
            yield done + 1, row
            done = start + reader.line_num
    except csv.Error as error:
        raise ValueError(f"{path}, line {done + 1}: a quotation mark is not closed ({error})") from None


def _table(path: Path, headings: list[str], rows: Iterable[tuple[int, list[str]]], separator: str) -> Table:
    width, lines = len(headings), []
    while width > 1 and not headings[width - 1].strip() and any(headings):
        width -= 1
    cells: list[str] = []
    for line, row in rows:
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise ValueError(
                    f"{path}, line {line}: it has more cells than the {width} columns; give each column a heading, "
                    "and quote text that holds the separator"
                )
            if len(row) < 2 <= width and not "".join(row).strip():
                continue
            row = (row + [""] * width)[:width]
        cells += row
        lines.append(line)
    return Table(
        str(path), headings[:width], [cells[place::width] for place in range(width)], np.array(lines), separator
    )
