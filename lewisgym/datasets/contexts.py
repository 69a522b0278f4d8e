"""A user's data for a contextual bandit: a context in each row, with its label or with each arm's reward."""

import functools
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.datasets import features
from lewisgym.datasets.columns import Column, Table, as_number, as_texts, folded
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
        paid, arms = _one_hot("labels", table[places[0]] if table and places else _labels(labels, len(values)))
    elif own := table if places else _read(rewards, []):
        places = places or _data_columns(own)
        paid, arms = own.numbers(places), [own.headings[place] or str(arm) for arm, place in enumerate(places)]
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
    return read_table(source, layout=functools.partial(features._layout, {*map(folded, headings)}, ()))


def _numbers(name: str, array: Any) -> np.ndarray:
    values = checks.table(name, array)
    return checks.table(name, values[:, None] if values.ndim == 1 else values, (None, None))


def _data_columns(table: Table) -> list[int]:
    """Return the places of all the columns but ids, names and row numbers."""
    return [
        place
        for place, heading in enumerate(table.headings)
        if not (features._is_index(table, place) or features.NAME_HEADING.fullmatch(folded(heading)))
    ]


def _contexts(table: Table, taken: list[int]) -> np.ndarray:
    """Return (rows, features): the columns of numbers, and then a column for each value of each column of words."""
    places = [place for place in _data_columns(table) if place not in taken]
    worded = [place for place in places if features._has_words(table, place)]
    if not places:
        raise ValueError(f"{table.name} has no column of contexts")
    for place in worded:
        if 2 * len(table[place].texts) > len(table.lines):
            raise ValueError(f"{table.name}: column {table.shown(place)} has another text in most rows; leave it out")
    categories = [_one_hot(f"{table.name}: column {table.shown(place)}", table[place])[0] for place in worded]
    return np.hstack([table.numbers([place for place in places if place not in worded]), *categories])


def _labels(source: Any, n_rows: int) -> Column:
    if not isinstance(source, str | os.PathLike):
        cells = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source, dtype=object)
        if cells.shape[1:] not in ((), (1,)) or not cells.ndim:
            raise ValueError(f"labels must have one entry a row, not shape {cells.shape}; a table goes in rewards")
        return Column.of(as_texts(cells.ravel()))
    table = read_table(source, layout=_one_column)
    *before, cells = (table[place].map(str).tolist() for place in range(len(table.headings)))
    if any(not features.INDEX_HEADING.fullmatch(folded(column[0])) for column in before):
        raise ValueError(f"{table.name} must have one column of labels, or else be contexts, with labels as a heading")
    return Column.of(cells[1:] if len(cells) == n_rows + 1 and cells[0] not in cells[1:] else cells)


def _one_column(head: list[list[str]], separator: str) -> tuple[int, list[str]] | None:
    width = max(map(len, head), default=0)
    return (0, [""] * width) if width > 1 or separator in (",", "") else None


def _one_hot(name: str, column: Column) -> tuple[np.ndarray, list[str]]:
    """Return a (rows, values) table, and the values in ascending order: numbers first, and then the words."""
    column = column.grouped(features.plain_name, rename=True)
    if (empty := column.map(len) == 0).any():
        raise ValueError(f"{name} has no value in row {empty.argmax() + 1}")
    checks.whole(f"rows × different values in {name}", len(empty) * len(column.texts), high=MAX_ENTRIES)
    order = np.lexsort([np.array(column.texts), np.array([*map(as_number, column.texts)])])
    return (column.codes[:, None] == order).astype(float), [column.texts[place] for place in order]
