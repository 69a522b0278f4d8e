"""Users' speakers and listeners that are given as tables, read into (meanings, words) arrays."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.datasets.labels import is_labeled, keys, labels_of
from lewisgym.games.signaling import MAX_WORDS, SignalingGame
from lewisgym.metrics.inputs import listener_shares, refuse_transposed, shares


def speaker_counts(game: SignalingGame, speaker: Any, name: str = "speaker", optional: Any = None) -> np.ndarray:
    """(meanings, words) from a table, a language, or a word for each meaning.

    The rows that `optional` marks, by default those without need, may be missing, and are then zeros.
    """
    speaker = speaker if is_labeled(speaker) else getattr(speaker, "speaker", speaker)
    optional = game.need == 0 if optional is None else optional
    table = game.align(name, _by_number(speaker, game), optional)
    if shape_of(table) == (game.n_meanings,) and not any(map(shape_of, table)):
        table = _one_hot(name, np.array(to_numpy(table).tolist()))
        if labels := labels_of(speaker):
            table = table * game.align(name, dict.fromkeys(labels, 1), optional)[:, None]
    table = checks.table(name, table, (game.n_meanings, None))
    checks.refuse(name, table, table < 0, "not be negative")
    return table


def speaker_table(game: SignalingGame, speaker: Any, name: str = "speaker") -> np.ndarray:
    """(meanings, words) S(w|m), as `speaker_counts` reads it. A meaning with no need and no word gets any."""
    table = shares(name, speaker_counts(game, speaker, name), game.need > 0)
    table[~table.any(1)] = 1 / table.shape[1]
    return table


def listener_table(game: SignalingGame, listener: Any) -> np.ndarray:
    """(meanings, words) L(m|w), with a column for each of the game's words."""
    shape = shape_of(listener)
    if len(shape) == 2 and shape[0] != game.n_meanings == shape[1] and not labels_of(listener):
        raise ValueError(f"listener must be meanings x words, not {shape[0]} x {shape[1]}; pass its transpose")
    try:
        table = game.align("listener", _by_number(listener, game), game.need == 0)
    except ValueError as error:
        raise ValueError(f"{error} (a listener is meanings x words)") from None
    table = checks.table("listener", table, (game.n_meanings, None))
    if not labels_of(listener):
        refuse_transposed(table)
    return listener_shares(with_words(table, game, "listener"))


def with_words(table: np.ndarray, game: SignalingGame, name: str) -> np.ndarray:
    """A (meanings, words) table with a column for each of the game's words; added ones are unused."""
    if table.shape[1] > game.n_words:
        raise ValueError(f"{name} has {table.shape[1]} words, but n_words is only {game.n_words}")
    return np.pad(table, [(0, 0), (0, game.n_words - table.shape[1])])


def shape_of(table: Any) -> tuple[int, ...]:
    """The shape of a table that is not yet checked, as far as it has one."""
    return tuple(table.shape if hasattr(table, "shape") else np.asarray(table, dtype=object).shape)


def _by_number(table: Any, game: SignalingGame) -> Any:
    """A DataFrame whose columns are numbers of the game's words, with each in its place. A crosstab lacks some."""
    words = keys(getattr(table, "columns", ()))
    if not words or len(set(words)) < len(words) or not set(words) <= set(range(max(game.n_words, len(words)))):
        return table
    return table.set_axis(words, axis=1).reindex(columns=range(max(words) + 1), fill_value=0)


def _one_hot(name: str, words: np.ndarray) -> np.ndarray:
    """(meanings, words) from each meaning's word, as its number or as text."""
    if words.dtype.kind == "U":
        numbers = keys(words)
        if not all(isinstance(number, int) for number in numbers):
            return words[:, None] == np.unique(words)
        words = np.array(numbers)
    words = checks.table(name, words)
    wrong = (words < 0) | (words >= MAX_WORDS) | (words != words.round())
    checks.refuse(name, words, wrong, f"be meanings x words, or name words from 0 to {MAX_WORDS - 1}")
    return words[:, None] == np.arange(words.max() + 1)
