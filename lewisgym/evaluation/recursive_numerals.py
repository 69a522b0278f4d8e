"""Scoring a numeral system, or a greedy speaker and listener who play the recursive numeral game."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, Stream
from lewisgym.evaluation.message import MessageEvaluator
from lewisgym.evaluation.signaling import Assessment
from lewisgym.games import expressions
from lewisgym.games.message import MessageRounds
from lewisgym.games.recursive_numerals import RecursiveNumeralGame
from lewisgym.metrics.recursive_numerals import measures_of


class LiteralListener:
    """A listener who guesses the value of what it hears."""

    def __init__(self, role: Any) -> None:
        self.role = role

    def act(self, cue: Any, stream: Stream) -> Array:
        return self.listener(*cue)

    def listener(self, heard: Array, context: None) -> Array:
        return self.role.game.literal_guess(heard)


class RecursiveNumeralEvaluator(MessageEvaluator):
    """A speaker's table is a dict from numbers to expressions, or an array of messages. The listener is "literal"."""

    def table_player(self, table: Any, role: Any) -> Any:
        if role.name == "listener":
            if not isinstance(table, str):
                raise TypeError(f"a listener of numerals must be 'literal' or a policy, not {checks.shown(table)}")
            checks.one_of("listener", table, ("literal",))
            return LiteralListener(role)
        if isinstance(table, Mapping):
            return super().table_player(language_of_system(self.game, table), role)
        if np.ndim(table) != 2:
            raise TypeError(
                "a speaker of numerals must be a dict such as {1: '1', 2: '1+1'}, an array of messages, or a policy, "
                f"not {checks.shown(table)}"
            )
        return super().table_player(self.game.clean(super().table_player(table, role).table()), role)

    def score(self, speaker: Any, listener: Any) -> Assessment:
        language, measures = self._language(speaker)
        return Assessment(understanding(self.game, language, listener) | measures, language, None)

    def position(self, speaker: Any, listener: Any) -> dict[str, float]:
        language = speaker.table()
        length = float(self.game.need @ (language >= 0).sum(1))
        return {"success": understanding(self.game, language, listener)["success"], "length": length}

    def _measured(self, speaker: Any) -> tuple[np.ndarray, dict[str, float]]:
        game, language = self.game, speaker.table()
        return language, measures_of(game.numerals(language), game.need, game.max_words)


def understanding(game: RecursiveNumeralGame, language: np.ndarray, player: Any = None) -> dict[str, float]:
    """Return a clean language's expected reward and chance of a right guess. With no player the listener is literal."""
    rounds = MessageRounds(np.arange(game.n_numbers))
    guesses = game.literal_guess(language) if player is None else player.listener(language, None)
    rewards, right = game.pay(rounds, language, guesses), game.succeeds(rounds, guesses)
    return {"reward": float(game.need @ rewards), "success": float(game.need @ right)}


def language_of_system(game: RecursiveNumeralGame, system: Any) -> np.ndarray:
    """Return (numbers, max_length) the messages for a dict of expressions, if the game's speaker could send them."""
    numerals, allowed = expressions.parse_system(system, game.n_numbers), set(game.symbols)
    for number, numeral in enumerate(numerals, 1):
        if foreign := set(numeral) - allowed:
            fault = f"uses the word {min(foreign)}, which is not in the game's lexicon"
        elif len(numeral) > game.max_length:
            fault = f"has more words than max_words={game.max_words}"
        elif expressions.well_formed(numeral, game.max_words, game.max_value) != numeral:
            fault = f"has a part whose value is outside 1 to {game.max_value}"
        else:
            continue
        raise ValueError(f"the numeral for {number} {fault}; metrics.numeral_measures scores any system")
    return game.messages(numerals)
