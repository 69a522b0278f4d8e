"""A user's data for a contextual bandit: a context in each row, with its label or with each arm's reward."""

import functools
import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets import headers
from lewisgym.datasets.columns import MISSING, SPREADSHEET_ERROR, Column, Table, as_number, as_texts, folded
from lewisgym.datasets.tables import read_table

MAX_ENTRIES = 2**25
"""This limits the one-hot table that is made of a column."""


class BanditData(NamedTuple):
    contexts: np.ndarray
    """(rows, features)"""
    rewards: np.ndarray
    """(rows, arms)"""
    arms: tuple[str, ...]


def read_bandit_data(contexts: Any, labels: Any, rewards: Any) -> BanditData:
    """Read arrays, DataFrames or files. `labels` may be a heading of `contexts`, and `rewards` a list of them."""
    if (labels is None) == (rewards is None):
        raise ValueError("contexts needs either labels, one for each row, or rewards, of shape (rows, arms)")
    name, answers = ("rewards", rewards) if labels is None else ("labels", labels)
    _check_order(name, answers, contexts)
    headings = _headings(name, answers)
    table = _read(contexts, headings)
    if headings and table is None:
        raise ValueError(f"{name} is {checks.shown(answers)}, which is no file, and an array has no headings")
    places = [table.place(heading) for heading in headings] if table else []
    values = _numbers("contexts", contexts) if table is None else _contexts(table, places)
    if name == "labels":
        column = table[places[0]] if table and places else _labels(labels, len(values))
        paid, arms = _one_hot("labels", column)
        rule = "which marks a missing value; drop the row, or rename the label"
        _refuse("labels", column, lambda text: text.casefold() in MISSING, rule)
    elif own := table if places else _read(rewards, []):
        places = places or headers.data_columns(own)
        paid, arms = own.numbers(places), [own.headings[place] or str(arm) for arm, place in enumerate(places)]
        headers.refuse_totals(own, paid)
    else:
        paid = checks.table("rewards", rewards, (None, None))
        arms = [*map(str, range(paid.shape[1]))]
    if len(paid) != len(values):
        raise ValueError(f"contexts has {len(values):,} rows, but {name} has {len(paid):,}")
    checks.whole(f"the number of arms in {name}", len(arms), 2)
    return BanditData(values, paid, tuple(arms))


def _check_order(name: str, answers: Any, contexts: Any) -> None:
    if hasattr(answers, "iloc") and hasattr(contexts, "iloc"):
        ours, theirs = contexts.index, answers.index
        if not ours.equals(theirs) and {*ours} == {*theirs}:
            raise ValueError(
                f"{name} has the index of contexts in another order; pass {name}.loc[contexts.index] to match rows by "
                f"index, or {name}.to_numpy() to match them by position"
            )


def _headings(name: str, answers: Any) -> list[str]:
    """Return the columns of `contexts` that hold the labels or the rewards, if that is where they are."""
    if isinstance(answers, str):
        return [] if os.path.isfile(os.path.expanduser(answers)) else [answers]
    listed = name == "rewards" and isinstance(answers, list | tuple) and all(isinstance(each, str) for each in answers)
    return list(answers) if listed else []


def _read(source: Any, headings: list[str]) -> Table | None:
    """Read a file or a table with headings. An array gives None."""
    if hasattr(source, "columns") and hasattr(source, "reset_index"):
        source = source.reset_index(drop=True)
    elif not isinstance(source, str | os.PathLike | Mapping):
        return None
    return read_table(source, layout=functools.partial(_layout, {*map(folded, headings)}))


def _layout(given: set[str], head: list[list[str]], separator: str) -> tuple[int, list[str]] | None:
    """A table that holds only words is found by the `given` headings."""
    headed = ((place + 1, row) for place, row in enumerate(head) if len(row) > len(given & {*map(folded, row)}) > 0)
    return headers.numeric_layout(given, (), head, separator) or next(headed, None)


def _numbers(name: str, array: Any) -> np.ndarray:
    values = checks.table(name, array)
    return checks.table(name, values[:, None] if values.ndim == 1 else values, (None, None))


def _contexts(table: Table, taken: list[int]) -> np.ndarray:
    """Return (rows, features): the columns of numbers, and then a column for each value of each column of words."""
    places = [place for place in headers.data_columns(table) if place not in taken]
    worded = [place for place in places if headers.has_words(table, place)]
    if not places:
        raise ValueError(f"{table.name} has no column of contexts")
    for place in worded:
        if 2 * len(table[place].texts) > len(table.lines):
            raise ValueError(f"{table.name}: column {table.shown(place)} has another text in most rows; leave it out")
    numbers = table.numbers([place for place in places if place not in worded])
    headers.refuse_totals(table, numbers)
    categories = [_one_hot(f"{table.name}: column {table.shown(place)}", table[place])[0] for place in worded]
    return np.hstack([numbers, *(each for each in categories if each.shape[1] > 1)])


def _labels(source: Any, n_rows: int) -> Column:
    if isinstance(source, str | os.PathLike):
        return Column.of(_labels_in_file(read_table(source, layout=_one_column), n_rows))
    cells = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source, dtype=object)
    if cells.shape[1:] not in ((), (1,)) or not cells.ndim:
        raise ValueError(f"labels must have one entry a row, not shape {cells.shape}; a table goes in rewards")
    return Column.of(as_texts(cells.ravel()))


def _labels_in_file(table: Table, n_rows: int) -> list[str]:
    """Return the last `n_rows` cells if those above can only be a title and a header, and otherwise all the cells."""
    extra = max(len(table.lines) - n_rows, 0)
    header = max(extra - 1, 0)
    columns = [table[place].map(str).tolist() for place in range(len(table.headings))]
    *indexes, cells = [column for column in columns if any(column[header:])]
    if any(not headers.INDEX_HEADING.fullmatch(folded(column[header])) for column in indexes):
        raise ValueError(f"{table.name} must have one column of labels, or else be contexts, with labels as a heading")
    counts = Counter(cells)
    may_head = [not cell or (counts[cell] == 1 and np.isnan(as_number(cell))) for cell in cells[: extra + 1]]
    if indexes and extra == 1:
        return cells[1:]
    if len(cells) < n_rows or not all(may_head[:extra]):
        return cells
    # Where a label is missing, the header would take the first one's place, and shift the others.
    if may_head[extra] and not (extra == 1 and table.lines[1] == table.lines[0] + 1):
        raise ValueError(
            f"{table.name}, line {table.lines[extra]}: {checks.shown(cells[extra])} occurs only once, and may be a "
            f"header; give the file one line of header, and then a label for each of the {n_rows:,} rows"
        )
    return cells[extra:]


def _one_column(head: list[list[str]], separator: str) -> tuple[int, list[str]] | None:
    width = max(map(len, head), default=0)
    return (0, [""] * width) if width > 1 or separator in (",", "") else None


def _one_hot(name: str, column: Column) -> tuple[np.ndarray, list[str]]:
    """Return a (rows, values) table, and the values in ascending order: numbers first, and then the words."""
    column = column.grouped(headers.plain_name, rename=True)
    if (empty := column.map(len) == 0).any():
        raise ValueError(f"{name} has no value in row {empty.argmax() + 1}")
    checks.whole(f"rows × different values in {name}", len(empty) * len(column.texts), high=MAX_ENTRIES)
    _refuse(name, column, SPREADSHEET_ERROR.fullmatch, "which is a spreadsheet's error")
    # "a" and "A" may be a slip, or two letters to tell apart.
    alike = set(column.grouped(lambda text: text.casefold().removesuffix(".")).texts)
    rule = "and also in another letter case or with another final period; spell the two alike, or further apart"
    _refuse(name, column, lambda text: text not in alike, rule)
    order = np.lexsort([np.array(column.texts), np.array([*map(as_number, column.texts)])])
    return (column.codes[:, None] == order).astype(float), [column.texts[place] for place in order]


def _refuse(name: str, column: Column, is_bad: Callable[[str], Any], rule: str) -> None:
    if (bad := column.map(lambda text: bool(is_bad(text)))).any():
        row = bad.argmax()
        raise ValueError(f"{name} has {checks.shown(column.texts[column.codes[row]])} in row {row + 1}, {rule}")
