"""Scoring a speaker and a listener, whatever they are made of."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Stream, one_hot
from lewisgym.evaluation import players
from lewisgym.evaluation.context_scores import assess_in_context
from lewisgym.evaluation.players import Player, as_player
from lewisgym.games.reference import ReferenceGame
from lewisgym.games.roles import ListenerRole, SpeakerRole, as_words
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.scoring import score

NOISY_BATCHES, NOISY_BATCH_SIZE = 32, 2048
"""Where noise leaves no closed form, the reward is the mean over this fixed, seeded set of rounds."""


class Assessment(NamedTuple):
    scores: dict[str, float]
    speaker: np.ndarray
    """(meanings, words)"""
    listener: np.ndarray | None
    """(meanings, words)"""


def evaluate(game: SignalingGame | str, speaker: Any, listener: Any = None) -> dict[str, float]:
    """The exact scores of a speaker, and its reward with a listener or else with the best response.

    Each player is one of:

    - a table, meanings x words. The speaker's rows and the listener's columns are normalized, and there
      may be any number of words. For color, a bare array is in chart order, and a DataFrame is aligned by
      its index of cells or chip numbers;
    - a function from a batch of the role's observations to their action probabilities, or their actions;
    - an agent with `probabilities(observations)`, or else `act(observation)`, which is sampled;
    - a trained SB3 model. One that plays both roles is its own listener unless another is given.

    In the reference game a table is a lexicon that is taken literally, and a player may be an `RSAAgent`.
    The reward is that of a fixed, seeded set of contexts.
    """
    return assess(game, speaker, listener).scores


def assess(game: SignalingGame | str, speaker: Any, listener: Any = None) -> Assessment:
    """`evaluate`, with the tables that the scores came from."""
    game = registry.as_game(game, {})
    if not isinstance(game, SignalingGame):
        raise TypeError(f"game must be a signaling game from lewisgym.game, not {checks.shown(game)}")
    if isinstance(game, ReferenceGame):
        return Assessment(*assess_in_context(game, speaker, listener))
    if listener is None and players.is_model(speaker) and players.plays_both_roles(speaker, game):
        listener = speaker
    if hasattr(speaker, "columns") and hasattr(listener, "columns") and set(speaker.columns) == set(listener.columns):
        listener = listener[speaker.columns]
    only_tables = players.is_table(speaker) and players.is_table(listener)
    widened = game
    if players.is_table(speaker):
        speaker = players.speaker_table(game, speaker)
        if only_tables and speaker.shape[1] > game.n_words:
            widened = dataclasses.replace(game, n_words=speaker.shape[1])

    sender = as_player(speaker, SpeakerRole, widened)
    receiver = None if listener is None else as_player(listener, ListenerRole, widened)
    speaking, listening = sender.table(), None if receiver is None else receiver.table().T
    table = score(game, speaking[None], None if listening is None else listening[None])
    scores = {name: values.item() for name, values in table.items()}
    if game.perception_noise or (game.channel == "continuous" and not only_tables):
        scores["reward"] = _played_reward(widened, sender, receiver)
    return Assessment(scores, speaking, listening)


def _played_reward(game: SignalingGame, speaker: Player, listener: Player | None) -> float:
    stream = Stream(np.random.default_rng(0))
    earned = np.zeros((game.n_words, game.n_meanings))
    total = 0.0
    for _ in range(NOISY_BATCHES):
        rounds = game.draw(stream, NOISY_BATCH_SIZE)
        heard = game.transmit(rounds, speaker.act(rounds, stream))
        if listener is None:
            earned += one_hot(as_words(heard), game.n_words, float).T @ game.payoffs(rounds)
        else:
            total += game.pay(rounds, listener.act(heard, stream)).sum()
    return float(total + earned.max(1).sum()) / (NOISY_BATCHES * NOISY_BATCH_SIZE)
