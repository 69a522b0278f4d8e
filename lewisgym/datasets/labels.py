"""Matching the rows of users' tables to a game's meanings, by their labels."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lewisgym import checks

Labels = Sequence[Hashable]


def is_labeled(table: Any) -> bool:
    return isinstance(table, Mapping) or hasattr(table, "iloc")


def labels_of(table: Any) -> tuple[Hashable, ...] | None:
    """The names of a dict's or a pandas object's rows. A bare array has none, nor has pandas' default numbering."""
    if isinstance(table, Mapping):
        return tuple(table)
    if not hasattr(table, "iloc") or list(table.index) == list(range(len(table))):
        return None
    return tuple(table.index)


def key(label: Hashable) -> Hashable:
    """What a label is compared by, so that 7, 7.0 and "7" are one label."""
    if isinstance(label, tuple):
        return tuple(map(key, label))
    number = re.fullmatch(r"\s*([+-]?(?:0|[1-9]\d{0,30}))(\.0*)?\s*", str(label))
    return int(number[1]) if number else str(label)


def keys(labels: Iterable[Hashable]) -> list[Any]:
    """The `key` of each label."""
    return [key(label) for label in labels]


def aligned(
    name: str,
    table: Any,
    labels: Labels,
    optional: Any = False,
    read: Callable[[Any], list[Any]] = keys,
    row: str = "the state {!r}",
) -> Any:
    """A dict's or pandas object's rows as an array in the order of `labels`. A bare array is left as it is.

    Args:
        name: What messages call the table.
        table: It must have one row for each label, and no other. A list of such tables gives a list.
        labels: The meanings, in order.
        optional: Marks the labels whose rows may be missing, and are then zeros.
        read: Turns labels into what they are compared by.
        row: How messages show a label.
    """
    if isinstance(table, list | tuple) and table and is_labeled(table[0]):
        return [aligned(name, each, labels, optional, read, row) for each in table]
    if not is_labeled(table) or not _names_rows(table, labels, read):
        return table
    own = labels_of(table) or range(len(table))
    places = {label: place for place, label in enumerate(read(labels))}
    found = np.array([places.get(label, -1) for label in read(own)], dtype=int)
    counts = np.bincount(found[found >= 0], minlength=len(labels))
    missing = (counts == 0) & ~np.asarray(optional)
    faults = [
        f"{fault} for {row.format(labels[int(marked.argmax())])}"
        for fault, marked in (("more than one row", counts > 1), ("no row", missing))
        if marked.any()
    ]
    if (found < 0).any():
        faults.append(
            f"the label {checks.shown(own[int(found.argmin())])}, which is not among {checks.shown(list(labels))}; "
            "name its rows so, or pass a bare array in that order"
        )
    if faults:
        raise ValueError(f"{name} has {', and '.join(faults)}")
    values = _values(name, table)
    ordered = np.zeros((len(labels), *values.shape[1:]), values.dtype)
    ordered[found] = values
    return ordered


def aligned_square(name: str, table: Any, labels: Labels, read: Callable[[Any], list[Any]] = keys) -> Any:
    """As `aligned`, for a table with a column per meaning too. An axis that names no meanings follows the other."""
    if hasattr(table, "columns") and table.shape[0] == table.shape[1]:
        if not _names_rows(table.T, labels, read) or set(read(table.columns)).isdisjoint(read(labels)):
            table = table.set_axis(table.index, axis=1)
        elif not _names_rows(table, labels, read):
            table = table.set_axis(table.columns)
        table = type(table)(np.transpose(aligned(f"the transpose of {name}", table.T, labels, read=read)), table.index)
    return aligned(name, table, labels, read=read)


def by_word(speaker: Any, listener: Any) -> tuple[Any, Any]:
    """Two DataFrames with the same columns, matched by name. A word that one lacks is a column of zeros there."""
    if not (hasattr(speaker, "columns") and hasattr(listener, "columns")):
        return speaker, listener
    spoken, known = keys(speaker.columns), keys(listener.columns)
    if set(spoken).isdisjoint(known):
        raise ValueError(
            f"the speaker's words are {checks.shown(spoken)} and the listener's {checks.shown(known)}; "
            "both must be meanings x words, with the same names for the words"
        )
    if len(set(spoken)) < len(spoken) or len(set(known)) < len(known):
        raise ValueError("the speaker and the listener must each have one column for a word, not several")
    words = list(dict.fromkeys([*spoken, *known]))
    return (
        speaker.set_axis(spoken, axis=1).reindex(columns=words, fill_value=0),
        listener.set_axis(known, axis=1).reindex(columns=words, fill_value=0),
    )


def _names_rows(table: Any, labels: Labels, read: Callable[[Any], list[Any]]) -> bool:
    """Pandas' default numbering names the rows only where the meanings have those very numbers."""
    return labels_of(table) is not None or set(read(labels)) >= set(range(len(table)))


def _values(name: str, table: Any) -> np.ndarray:
    if hasattr(table, "columns"):
        return checks.table(name, table)
    rows = list(table.values()) if isinstance(table, Mapping) else table.tolist()
    # A word for each meaning may be text.
    return np.array(rows) if all(isinstance(row, str | int) for row in rows) else checks.table(name, rows)
