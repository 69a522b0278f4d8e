"""Users' speakers and listeners that are given as tables, read into (meanings, words) arrays."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.labels import labels_of
from lewisgym.datasets.speakers import by_word_number, shape_of, speaker_counts
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.inputs import listener_shares, refuse_transposed, shares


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
        table = game.align("listener", by_word_number(listener, game), game.need == 0)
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
