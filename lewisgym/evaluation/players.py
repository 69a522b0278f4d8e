"""Fixed players, for scoring and as partners: tables, functions, agents and trained SB3 models."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, Stream, cumulative, namespace, place, to_numpy
from lewisgym.games.actions import choices
from lewisgym.games.roles import Role, as_words
from lewisgym.games.signaling import MAX_WORDS, SignalingGame

SAMPLES_PER_CUE = 1000
"""How often a player who cannot give probabilities is asked about each meaning or word."""


class Player(Protocol):
    role: Role

    def act(self, cue: Any, stream: Stream) -> Array:
        """A word, vector or guess for each round."""

    def table(self) -> np.ndarray:
        """(cues, choices) the probabilities for each meaning or word, without noise."""


class TablePlayer:
    def __init__(self, role: Role, table: np.ndarray) -> None:
        self.role, self._table = role, table
        # Row r's running sums, raised by r, so that one search serves a batch of different rows.
        stacked = (cumulative(table) + np.arange(len(table))[:, None]).ravel()
        self._stacked = namespace(role.table).asarray(stacked, device=role.device)

    def act(self, cue: Any, stream: Stream) -> Array:
        row = self.role.row(cue)
        xp = namespace(row)
        draws = xp.astype(row, xp.float64) + stream.uniform(len(row))
        return xp.searchsorted(self._stacked, draws, side="right") % self._table.shape[1]

    def table(self) -> np.ndarray:
        return self._table


class FunctionPlayer:
    """A function from a batch of observations to a batch of probabilities, or of actions."""

    def __init__(self, role: Role, function: Callable[[Array], Any], gives_vectors: bool = False) -> None:
        self.role, self._function, self._gives_vectors = role, function, gives_vectors

    def act(self, cue: Any, stream: Stream) -> Array:
        answer = self._ask(self.role.observe(cue))
        return answer if answer.ndim == 1 or self._gives_vectors else stream.categorical(answer)

    def table(self) -> np.ndarray:
        answer = self._ask(self.role.table.copy())
        if answer.ndim == 2 and not self._gives_vectors:
            return answer
        table = np.zeros((len(answer), self.role.n_choices))
        for _ in range(SAMPLES_PER_CUE):
            table[np.arange(len(table)), as_words(self._ask(self.role.table.copy()))] += 1
        return table / SAMPLES_PER_CUE

    def _ask(self, observations: Array) -> Array:
        role, count = self.role, len(observations)
        answer = to_numpy(self._function(observations))
        if self._gives_vectors:
            return role.decode_many(answer, count)
        if answer.shape == (count,) and answer.dtype.kind in "iu":
            return choices(answer, role.n_actions, role.name, count, role.device) % role.n_choices
        name = f"the {role.name}'s probabilities for a batch of {count} observations"
        probabilities = checks.distributions(name, answer, (count, role.n_actions))
        wrapped = np.pad(probabilities, [(0, 0), (0, -role.n_actions % role.n_choices)])
        return place(wrapped.reshape(count, -1, role.n_choices).sum(1), role.device)


def as_player(player: Any, kind: type[Role], game: SignalingGame, device: str | None = None) -> Player:
    """Give a role to a table, a function of observations, an agent or an SB3 model."""
    if is_model(player):
        from lewisgym.evaluation.models import model_function

        role = kind(game, plays_both_roles(player, game), device)
        return FunctionPlayer(role, model_function(player, role), role.sends_vectors)
    role = kind(game, False, device)
    if hasattr(player, "act") and (role.sends_vectors or not hasattr(player, "probabilities")):
        return FunctionPlayer(role, functools.partial(_act_on_each, player), role.sends_vectors)
    if not is_table(player):
        return FunctionPlayer(role, getattr(player, "probabilities", player))
    if role.name == "listener":
        return TablePlayer(role, listener_table(game, player).T)
    return TablePlayer(role, with_words(speaker_table(game, player), game, "speaker"))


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
