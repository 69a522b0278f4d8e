"""A table that has been read, and its columns as text or as numbers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lewisgym import checks

PLAIN = dict.fromkeys(map(ord, "\0\u200b\ufeff")) | {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
"""Drops the invisible characters that exports and web pages leave in cells, and narrows full-width ones."""
SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
MISSING = ("na", "n/a", "nan", "null", "inf", "?")
"""What programs and people write where a value is missing or could not be computed."""
OWN_HEADINGS = "Name your own headings with columns= or --column"
MISSING_NUMBER = (*MISSING, "none", "-")
"""Among words, the last two may well be values."""


def tidy(text: str) -> str:
    """Return a cell without the differences that no reader of it would see."""
    return unicodedata.normalize("NFC", " ".join(text.translate(PLAIN).split()))


def folded(heading: Any) -> str:
    return tidy(str(heading)).casefold()


def as_texts(cells: Any) -> list[str]:
    """Return an array, or a pandas column or index, as text, with 3.0 as "3" and a missing value as ""."""
    import pandas as pd

    series = pd.Series(cells).convert_dtypes()
    return np.where(series.isna(), "", np.array([*map(str, series.tolist())], dtype=object)).tolist()


def as_number(cell: str) -> float:
    """Return a cell's value, with a point or a comma as the decimal mark, or NaN if it is no number."""
    try:
        return np.nan if "_" in cell else float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


@dataclass(frozen=True)
class Column:
    """Cells as text, without surrounding spaces. Each distinct text is held, and parsed, once."""

    texts: list[str]
    """The distinct texts, in order of first appearance."""
    codes: np.ndarray
    """(rows,) each cell's place in `texts`."""

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Column":
        raw: dict[str, int] = {}
        codes = np.array([raw.setdefault(cell, len(raw)) for cell in cells], dtype=np.int64)
        return cls(list(raw), codes).grouped(tidy, True)

    def grouped(self, key: Callable[[str], str], rename: bool = False) -> "Column":
        """Merge the texts of equal `key`, spelled as the first was, or with `rename` as the key."""
        groups: dict[str, tuple[int, str]] = {}
        places = [groups.setdefault(key(text), (len(groups), text))[0] for text in self.texts]
        texts = list(groups) if rename else [first for _, first in groups.values()]
        return Column(texts, np.array(places, dtype=np.int64)[self.codes])

    def map(self, parse: Callable[[str], Any]) -> np.ndarray:
        """Return the parsed cells, (rows,)."""
        return np.array([parse(text) for text in self.texts])[self.codes]


@dataclass
class Table:
    """Every column of a source. `table["term"]` is one of ours as text, and `table[2]` is any, by its place."""

    name: str
    headings: list[str]
    """The source's own headings, which are empty where it has none."""
    cells: list[Any]
    """Each column as a list of texts, or as an array where a DataFrame held numbers."""
    lines: np.ndarray
    """(rows,) where each row is in the source, counting from 1."""
    separator: str = ""
    places: dict[str, int] = field(default_factory=dict)
    """The place of each of our columns that the table has."""
    declined: set[str] = field(default_factory=set)
    """Our columns that `columns=` maps to None."""
    first_gap: int | None = None
    """The first line of empty cells that has data below it."""
    _columns: dict[int, Column] = field(default_factory=dict)

    def __contains__(self, ours: str) -> bool:
        return ours in self.places

    def __getitem__(self, column: str | int) -> Column:
        place = self.places[column] if isinstance(column, str) else column
        if place not in self._columns:
            cells = self.cells[place]
            self._columns[place] = Column.of(cells if isinstance(cells, list) else as_texts(cells))
        return self._columns[place]

    @property
    def unused(self) -> list[int]:
        return [place for place in range(len(self.headings)) if place not in self.places.values()]

    def place(self, heading: Any) -> int:
        """Find the one column with this heading, in any letter case."""
        found = [place for place, own in enumerate(self.headings) if folded(own) == folded(heading)]
        if len(found) > 1:
            raise ValueError(f"{self.name} has more than one column {checks.shown(heading)}")
        if not found:
            raise ValueError(
                f"{self.name} has no column {checks.shown(heading)}; it has {', '.join(self.headings)[:120]!r}. "
                f"{OWN_HEADINGS}"
            )
        return found[0]

    def use(self, ours: str, place: int) -> None:
        """Take a column as one of ours."""
        if self.places.get(ours) != place and place not in self.unused:
            raise ValueError(f"columns gives the column {self.shown(place)} two meanings")
        self.places[ours] = place
        if self.separator and "\n" in "".join(self.cells[place]):
            broken = np.array(["\n" in cell.strip() for cell in self.cells[place]])
            self.refuse(ours, broken, "has a line break, as where a quotation mark is not closed on its line")
        if any(map(SPREADSHEET_ERROR.fullmatch, self[ours].texts)):
            self.refuse(ours, self[ours].map(SPREADSHEET_ERROR.fullmatch).astype(bool), "is a spreadsheet's error")

    def drop_empty_rows(self, places: Sequence[int]) -> None:
        """Drop the rows that are empty in these columns, or that repeat the header, as where files were joined."""
        empty, header = np.ones((2, len(self.lines)), dtype=bool)
        for place in places:
            if (empty | header).any():
                texts, heading = self[place].grouped(str.casefold, True), folded(self.headings[place])
                empty &= texts.map(len) == 0
                # A DataFrame's first row may well equal its headings 0, 1 and so on.
                header &= texts.map(heading.__eq__) & isinstance(self.cells[place], list)
        if not len(kept := np.flatnonzero(~(empty | header))):
            raise ValueError(f"{self.name} has no rows")
        if len(kept) < len(self.lines):
            self.first_gap = next(iter(self.lines[: kept[-1]][empty[: kept[-1]]]), None)
            self.cells = [[own[row] for row in kept] if isinstance(own, list) else own[kept] for own in self.cells]
            self.lines, self._columns = self.lines[kept], {}

    def refuse(self, column: str | int, bad: np.ndarray, rule: str) -> None:
        """Name the first row that `bad`, (rows,), marks, if there is one."""
        if bad.any():
            row, cells = bad.argmax(), self[column]
            text = checks.shown(cells.texts[cells.codes[row]][:60])
            what = (
                f"the {column} {text}" if isinstance(column, str) else f"the cell {text} in column {self.shown(column)}"
            )
            raise ValueError(f"{self.name}, line {self.lines[row]}: {what} {rule}")

    def shown(self, place: int) -> str:
        """Name a column in a message, by its heading or else by its number."""
        return checks.shown(tidy(self.headings[place]) or place + 1)

    def refuse_unused(self, ours: str, pattern: str, resembles: Callable[[Column], bool] | None = None) -> None:
        """Refuse to do without a column of ours if an unused one has a heading like `pattern`, or `resembles` it."""
        for place in () if ours in self or ours in self.declined else self.unused:
            # A column of times or notes has too many values to group the rows, and would be slow to tidy.
            grouping = resembles and 10 * len(set(self.cells[place])) <= len(self.lines) and resembles(self[place])
            suspect = grouping or re.fullmatch(pattern, folded(self.headings[place]))
            if suspect and len(self[place].texts) > 1:
                raise ValueError(
                    f"{self.name} has no column {ours!r}, but its column {self.shown(place)} may be that; pass "
                    f"columns={{{ours!r}: {self.shown(place)}}} (--column {ours}={tidy(self.headings[place])}) if it "
                    f"is, and columns={{{ours!r}: None}} (--column {ours}=) if it is not"
                )

    def counts(self) -> np.ndarray:
        """Return the column `count` as whole numbers, (rows,), which are ones if there is no such column."""
        self.refuse_unused("count", r"n|counts|freq\w*|weights?|(n|num|number)[ _.](of.)?(responses|votes|wins)")
        if "count" not in self:
            return np.ones(len(self.lines))
        # "1.000" and "1,000" could each be one or a thousand, so at most two zeros may follow a mark.
        counts = self["count"].map(
            lambda text: float(found[1]) if (found := re.fullmatch(r"\+?(\d{1,15})(?:[.,]0{0,2})?", text)) else -1.0
        )
        self.refuse("count", counts < 0, "must be a whole number of 0 or more, with no thousands separator")
        return counts

    def numbers(self, places: Sequence[int]) -> np.ndarray:
        """Return these columns as finite numbers, (rows, columns). All of them must have the same decimal mark."""
        values = np.empty((len(self.lines), len(places)))
        texts = {place: self.cells[place] for place in places if isinstance(self.cells[place], list)}
        texts = {place: own if "".join(own).isascii() else [*map(tidy, own)] for place, own in texts.items()}
        joined = "\n".join(["", *map("\n".join, texts.values()), ""])
        for at, place in enumerate(places):
            values[:, at] = [*map(as_number, texts[place])] if place in texts else self.cells[place]
            self.refuse(place, ~np.isfinite(values[:, at]), "is not a plain, finite number")
        # 1.200 and 1,200 may each be a thousand and more. Any other number with a mark shows which is the decimal one.
        shown = [mark for mark in ".," if re.search(rf"\n(?! *[-+−]?[1-9]\d?\d?[{mark}]\d\d\d *\n).*[{mark}]", joined)]
        decimal = shown[0] if shown else "." * (self.separator not in (";", "\t"))
        for mark in {".", ","} - {decimal}:
            for place in texts if mark in joined else ():
                bad = np.array([mark in cell for cell in texts[place]])
                self.refuse(
                    place, bad, "may hold a decimal comma or a thousands separator; write all numbers as 1234.5"
                )
        return values
