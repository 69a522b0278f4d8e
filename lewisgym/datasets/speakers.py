"""Users' speakers, in any of their forms, read as languages of a signaling game."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.datasets.labels import is_labeled, keys, labels_of
from lewisgym.datasets.languages import Language
from lewisgym.datasets.responses import MAX_LANGUAGES, MAX_TERMS, read_responses


def read_languages(game: Any, source: Any, columns: Mapping[str, Any] | None = None) -> list[Language]:
    """Read responses, a dict from meanings to words, a dict of named speakers, or a list of `Language`."""
    if is_one_speaker(source):
        source = {"language": source}
    if isinstance(source, Mapping):
        named = [(str(name), speaker) for name, speaker in source.items()]
    elif isinstance(source, list | tuple) and all(isinstance(each, Language) for each in source):
        named = [(each.name, each) for each in source]
    else:
        return read_responses(source, columns, game)
    if columns:
        raise TypeError("columns is for a file or DataFrame of responses, not for a dict of tables")
    checks.whole("the number of named tables", len(named), high=MAX_LANGUAGES)
    return [as_language(game, name, speaker) for name, speaker in named]


def is_one_speaker(source: Any) -> bool:
    """Tell a `Language`, or a word for each meaning by name, from several systems."""
    if isinstance(source, Mapping):
        return bool(source) and all(map(np.isscalar, source.values()))
    return isinstance(source, Language) or (is_labeled(source) and source.ndim == 1)


def as_language(game: Any, name: str, speaker: Any) -> Language:
    """Return a speaker with its rows in the game's order, and zeros for the meanings that it does not name."""
    if not isinstance(speaker, Language):
        if callable(speaker) or not (is_labeled(speaker) or shape_of(speaker)):
            raise TypeError(f"{name!r} must be a table, not {checks.shown(speaker)}; evaluate scores any other player")
        counts, terms = _read(game, speaker, repr(name), True)
        return Language(name, terms, counts, game.labels)
    if speaker.meanings == game.labels:
        return dataclasses.replace(speaker, name=name)
    counts = _read(game, dict(zip(speaker.meanings, speaker.counts, strict=True)), repr(name), True)[0]
    if (responses := speaker.responses) is not None:
        source_rows = game.align(name, {label: row for row, label in enumerate(speaker.meanings, 1)}, True)
        places = np.argsort(source_rows)[-len(speaker.meanings) :]
        responses = responses._replace(meaning=places[responses.meaning])
    return dataclasses.replace(speaker, name=name, counts=counts, meanings=game.labels, responses=responses)


def speaker_counts(game: Any, speaker: Any, name: str = "speaker") -> np.ndarray:
    """(meanings, words) from a table, a language, or a word for each meaning. Rows without need may be missing."""
    if isinstance(speaker, Language) and speaker.meanings != game.labels:
        speaker = dict(zip(speaker.meanings, speaker.speaker, strict=True))
    return _read(game, speaker if is_labeled(speaker) else getattr(speaker, "speaker", speaker), name, game.need == 0)[
        0
    ]


def shape_of(table: Any) -> tuple[int, ...]:
    """The shape of a table that is not yet checked, as far as it has one."""
    return tuple(table.shape if hasattr(table, "shape") else np.asarray(table, dtype=object).shape)


def by_word_number(table: Any, game: Any) -> Any:
    """A DataFrame whose columns are numbers of the game's words, with each in its place. A crosstab lacks some."""
    words = keys(getattr(table, "columns", ()))
    if not words or len(set(words)) < len(words) or not set(words) <= set(range(max(game.n_words, len(words)))):
        return table
    return table.set_axis(words, axis=1).reindex(columns=range(max(words) + 1), fill_value=0)


def _read(game: Any, speaker: Any, name: str, optional: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """(meanings, words) counts and the words' names. The rows that `optional` marks may be missing."""
    speaker = by_word_number(speaker, game)
    table, terms = game.align(name, speaker, optional), getattr(speaker, "columns", None)
    if shape_of(table) == (game.n_meanings,) and not any(map(shape_of, table)):
        words, terms = _words(name, np.array(to_numpy(table).tolist()))
        table = words[:, None] == terms
        if labels := labels_of(speaker):
            table = table * game.align(name, dict.fromkeys(labels, 1), optional)[:, None]
    table = checks.table(name, table, (game.n_meanings, None))
    checks.refuse(name, table, table < 0, "not be negative")
    return table, tuple(map(str, range(table.shape[1]) if terms is None else terms))


def _words(name: str, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each meaning's word, as its number or as text, and the vocabulary in order."""
    if words.dtype.kind == "U":
        numbers = keys(words)
        if not all(isinstance(number, int) for number in numbers):
            return words, np.unique(words)
        words = np.array(numbers)
    words = checks.table(name, words)
    wrong = (words < 0) | (words >= MAX_TERMS) | (words != words.round())
    checks.refuse(name, words, wrong, f"be meanings x words, or name words from 0 to {MAX_TERMS - 1}")
    return words, np.arange(int(words.max()) + 1)
