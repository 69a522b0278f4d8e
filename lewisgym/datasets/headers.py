"""Telling the header, the names and the row numbers from the data, in a table of numbers with any headings."""

import math
import re
from collections.abc import Collection
from decimal import Decimal

import numpy as np

from lewisgym import checks
from lewisgym.datasets.columns import Table, as_number, folded, tidy
from lewisgym.datasets.tables import HEADER_WITHIN

NAME_HEADING = re.compile(r"items?|(.*[ _.-]|item|row)?(id|names?)")
INDEX_HEADING = re.compile(r"|index|unnamed: 0(\.\d+)?|\.\.\.1")
"""How pandas and R head their row numbers."""
NO_WORD = re.compile(r"|#?n/?a|nan|null|none|[?-]|\W*\d[\d\W]*\w{0,3}")
"""A missing value, or what is more likely a badly written number, such as "12 kg", than a name."""
YEAR = re.compile(r"(19|20)\d\d")
TOTAL = re.compile(r"(grand )?totals?|sum")


def plain_name(name: str) -> str:
    """Return 12 for 12.0, as a spreadsheet or pandas may write a numbered item, and any other name as it is."""
    whole = re.fullmatch(r"\d+\.(0{1,2}|0{4,})|\d(\.\d+)?[eE]\+\d\d", name) and Decimal(name) == int(Decimal(name))
    return str(int(Decimal(name))) if whole else name


def data_columns(table: Table) -> list[int]:
    """Return the places of all the columns but those that are headed as ids, names or row numbers."""
    return [
        place
        for place, heading in enumerate(table.headings)
        if not (is_index(table, place) or NAME_HEADING.fullmatch(folded(heading)))
    ]


def refuse_totals(table: Table, values: np.ndarray) -> None:
    """Refuse a last row that calls itself a total, and holds the sum of a column of (rows, columns) `values`."""
    named = any(TOTAL.fullmatch(folded(cells[-1])) for cells in table.cells)
    if named and np.isclose(values[-1], values[:-1].sum(0)).any():
        raise ValueError(f"{table.name}, line {table.lines[-1]}: this is a row of totals; delete it")


def is_index(table: Table, place: int) -> bool:
    """Tell whether a column is headed as pandas and R head their row numbers."""
    headings = table.headings[: place + 1]
    return any(table.headings) and all(INDEX_HEADING.fullmatch(folded(heading)) for heading in headings)


def has_words(table: Table, place: int) -> bool:
    """Tell whether most of a column's first cells are words."""
    cells = table.cells[place][:HEADER_WITHIN]
    return isinstance(cells, list) and 2 * sum(is_word(tidy(cell)) for cell in cells) > len(cells)


def is_word(cell: str) -> bool:
    """Tell whether a cell is neither a number, however badly written, nor a missing value."""
    return not NO_WORD.fullmatch(cell.casefold()) and not _is_number(cell)


def _is_number(cell: str) -> bool:
    return not math.isnan(as_number(cell))


def counts_up(cells: list[str]) -> bool:
    """Tell whether the cells are 0, 1, 2 and so on, or 1, 2, 3 and so on."""
    return any(cells == [str(start + step) for step in range(len(cells))] for start in (0, 1))


def numeric_layout(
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
    start = next(place for place, row in rows.items() if len(row) >= width or not any(map(is_word, row)))
    # A title that is as wide as the table has an empty row below it, and then the header.
    for place in (place for place in rows if place > start):
        if any(map(_is_number, rows[place])) or not any(map(is_word, rows[start])):
            break
        if place - 1 not in rows and len(rows[place]) >= width and all(map(is_word, filter(None, rows[place]))):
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
    words, others = [*filter(is_word, first)], [cell for cell in first if cell and not is_word(cell)]
    if not others or not below:
        return not others
    if {*words} & {*items} or any(_is_number(cell) and not cell.isdecimal() for cell in others):
        return False
    if len(words) > 1 or NAME_HEADING.fullmatch(first[0].casefold()) or INDEX_HEADING.fullmatch(first[0].casefold()):
        return True
    years = all(map(YEAR.fullmatch, others)) and not any(map(YEAR.fullmatch, below[0]))
    places = counts_up(others) and (others[0] == "0" or len(others) > 2)
    fractions = any(_is_number(cell) and as_number(cell) % 1 for row in below for cell in row)
    if ((years or places) and words and items) or (places and others[0] == "0" and len(others) > 1 and fractions):
        return True
    if years or places:
        raise ValueError(
            f"the features' first row, {checks.shown(first)}, may be a header or an item; give the file a header of "
            "words, or name a heading with columns={'item': ...}"
        )
    return False
