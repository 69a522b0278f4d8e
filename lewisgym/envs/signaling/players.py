"""Fixed players, for scoring and as partners: tables, functions, agents and trained SB3 models."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, Stream, cumulative, namespace, place, to_numpy
from lewisgym.envs.actions import choices
from lewisgym.envs.signaling.seats import Seat, as_words
from lewisgym.games.signaling import MAX_WORDS, SignalingGame

SAMPLES_PER_CUE = 1000
"""How often a player who cannot give probabilities is asked about each meaning or word."""


class Player(Protocol):
    seat: Seat

    def act(self, cue: Any, stream: Stream) -> Array:
        """A word, vector or guess for each round."""

    def table(self) -> np.ndarray:
        """(cues, choices) the probabilities for each meaning or word, without noise."""


class TablePlayer:
    def __init__(self, seat: Seat, table: np.ndarray) -> None:
        self.seat, self._table = seat, table
        # Row r's running sums, raised by r, so that one search serves a batch of different rows.
        stacked = (cumulative(table) + np.arange(len(table))[:, None]).ravel()
        self._stacked = namespace(seat.table).asarray(stacked, device=seat.device)

    def act(self, cue: Any, stream: Stream) -> Array:
        row = self.seat.row(cue)
        xp = namespace(row)
        draws = xp.astype(row, xp.float64) + stream.uniform(len(row))
        return xp.searchsorted(self._stacked, draws, side="right") % self._table.shape[1]

    def table(self) -> np.ndarray:
        return self._table


class FunctionPlayer:
    """A function from a batch of observations to a batch of probabilities, or of actions."""

    def __init__(self, seat: Seat, function: Callable[[Array], Any], gives_vectors: bool = False) -> None:
        self.seat, self._function, self._gives_vectors = seat, function, gives_vectors

    def act(self, cue: Any, stream: Stream) -> Array:
        answer = self._ask(self.seat.observe(cue))
        return answer if answer.ndim == 1 or self._gives_vectors else stream.categorical(answer)

    def table(self) -> np.ndarray:
        answer = self._ask(self.seat.table.copy())
        if answer.ndim == 2 and not self._gives_vectors:
            return answer
        table = np.zeros((len(answer), self.seat.n_choices))
        for _ in range(SAMPLES_PER_CUE):
            table[np.arange(len(table)), as_words(self._ask(self.seat.table.copy()))] += 1
        return table / SAMPLES_PER_CUE

    def _ask(self, observations: Array) -> Array:
        seat, count = self.seat, len(observations)
        answer = to_numpy(self._function(observations))
        if self._gives_vectors:
            return seat.decode_many(answer, count)
        if answer.shape == (count,) and answer.dtype.kind in "iu":
            return choices(answer, seat.n_actions, seat.role, count, seat.device) % seat.n_choices
        name = f"the {seat.role}'s probabilities for a batch of {count} observations"
        probabilities = checks.distributions(name, answer, (count, seat.n_actions))
        wrapped = np.pad(probabilities, [(0, 0), (0, -seat.n_actions % seat.n_choices)])
        return place(wrapped.reshape(count, -1, seat.n_choices).sum(1), seat.device)


def as_player(player: Any, role: type[Seat], game: SignalingGame, device: str | None = None) -> Player:
    """Seat a table, a function of observations, an agent or an SB3 model."""
    if is_model(player):
        from lewisgym.envs.sb3 import model_function

        seat = role(game, plays_both_roles(player, game), device)
        return FunctionPlayer(seat, model_function(player, seat), seat.sends_vectors)
    seat = role(game, False, device)
    if hasattr(player, "act") and (seat.sends_vectors or not hasattr(player, "probabilities")):
        return FunctionPlayer(seat, functools.partial(_act_on_each, player), seat.sends_vectors)
    if not is_table(player):
        return FunctionPlayer(seat, getattr(player, "probabilities", player))
    if seat.role == "listener":
        return TablePlayer(seat, listener_table(game, player).T)
    return TablePlayer(seat, with_words(speaker_table(game, player), game, "speaker"))


def is_model(player: Any) -> bool:
    return any(kind.__module__.startswith("stable_baselines3.") for kind in type(player).__mro__)


def is_table(player: Any) -> bool:
    return not (is_model(player) or callable(player) or any(hasattr(player, m) for m in ("act", "probabilities")))


def plays_both_roles(model: Any, game: SignalingGame) -> bool:
    """Whether an SB3 model was built on the shared layout."""
    return bool(model.observation_space.shape == (game.features.shape[1] + game.n_words + 3,))


def speaker_table(game: SignalingGame, speaker: Any, name: str = "speaker") -> np.ndarray:
    """(meanings, words) from probabilities, from counts, or from a word's number for each meaning."""
    table = checks.table(name, game.align(name, speaker))
    if table.shape == (game.n_meanings,) and (table == table.round()).all():
        checks.refuse(name, table, (table < 0) | (table >= MAX_WORDS), f"name words from 0 to {MAX_WORDS - 1}")
        table = table[:, None] == np.arange(table.max() + 1)
    return checks.distributions(name, table, (game.n_meanings, None))


def listener_table(game: SignalingGame, listener: Any) -> np.ndarray:
    """(meanings, words) L(m|w). A table is read as words x meanings only if it makes sense no other way."""
    table = checks.table("listener", listener, (None, None))
    transposed = len(table) != game.n_meanings and table.shape[1] == game.n_meanings
    if table.shape == (game.n_meanings, game.n_meanings):
        transposed = np.allclose(table.sum(1), 1) and not np.allclose(table.sum(0), 1)
    if hasattr(listener, "iloc"):
        table = game.align("listener", listener.T if transposed else listener)
    elif transposed:
        table = table.T
    table = with_words(checks.table("listener", table, (game.n_meanings, None)), game, "listener")
    checks.refuse("listener", table, table < 0, "not be negative")
    table[:, ~table.any(0)] = 1  # A word that the listener does not know leaves it guessing.
    return table / table.sum(0)


def with_words(table: np.ndarray, game: SignalingGame, name: str) -> np.ndarray:
    """A (meanings, words) table with a column for each of the game's words; added ones are unused."""
    if table.shape[1] > game.n_words:
        raise ValueError(f"{name} has {table.shape[1]} words, but n_words is only {game.n_words}")
    return np.pad(table, [(0, 0), (0, game.n_words - table.shape[1])])


def _act_on_each(agent: Any, observations: Array) -> list[Any]:
    return [agent.act(observation) for observation in to_numpy(observations)]
