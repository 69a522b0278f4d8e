"""Scoring players of the reference game."""

import dataclasses
from typing import Any

import numpy as np

from lewisgym.arrays import Stream, one_hot
from lewisgym.evaluation.context_players import (
    ContextPlayer,
    LexiconPlayer,
    LiteralAgent,
    as_player,
    chunks,
    or_uniform,
    plays_both_roles,
)
from lewisgym.evaluation.players import is_model, is_table
from lewisgym.games.context_roles import ContextListenerRole, ContextSpeakerRole
from lewisgym.games.reference import ReferenceGame
from lewisgym.metrics.information import complexity
from lewisgym.metrics.scoring import score

SCORED_TARGETS = 10_240
"""The reward is exact within each of a fixed, seeded set of contexts that hold this many meanings together."""
GUIDING_SAMPLES = 16


def assess_in_context(
    game: ReferenceGame, speaker: Any, listener: Any
) -> tuple[dict[str, float], np.ndarray, np.ndarray | None]:
    """The scores, the speaker apart from any one context, and what the listener took each word for."""
    if listener is None and is_model(speaker) and plays_both_roles(speaker, game):
        listener = speaker
    if is_table(speaker) and is_table(listener):
        game = _with_room_for(game, speaker)
    sender = as_player(speaker, ContextSpeakerRole, game)
    receiver = None if listener is None else as_player(listener, ContextListenerRole, game)
    speaking = sender.table()
    scores = {name: values.item() for name, values in score(game.domain, speaking[None]).items()}
    scores["reward"], listening = _played(game, sender, receiver)
    scores["lexicon_complexity"] = (
        float(complexity(game.need, sender.literal_table()))
        if isinstance(sender, LexiconPlayer)
        else scores["complexity"]
    )
    return scores, speaking, listening


def _with_room_for(game: ReferenceGame, speaker: Any) -> ReferenceGame:
    """Lexicons may have any number of words."""
    agent = speaker if isinstance(speaker, LiteralAgent) else LiteralAgent(speaker)
    n_words = agent.lexicon_for(game, "speaker").shape[1]
    return game if n_words <= game.n_words else dataclasses.replace(game, n_words=n_words)


def _played(
    game: ReferenceGame, speaker: ContextPlayer, listener: ContextPlayer | None
) -> tuple[float, np.ndarray | None]:
    size, n_words = game.context_size, game.n_words
    contexts = game.contexts(Stream(np.random.default_rng(0)), SCORED_TARGETS // size)
    total, taken_for = 0.0, np.zeros(game.n_meanings * n_words)
    for chunk in chunks(len(contexts), size * (n_words + size)):
        context = contexts[chunk]
        speech, rewards = speaker.speech(context), game.rewards(context)
        use = speech.sum(1)
        beliefs = _best_response(speaker, context, rewards) if listener is None else listener.beliefs(context, use > 0)
        total += np.vdot(rewards.mT @ speech, beliefs)
        cells = context[..., None] * n_words + np.arange(n_words)
        np.add.at(taken_for, cells.ravel(), (beliefs * use[:, None]).ravel())
    return float(total / contexts.size), None if listener is None else or_uniform(taken_for.reshape(-1, n_words), 0)


def _best_response(speaker: ContextPlayer, context: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """To fresh answers: fitted to the very words that are scored, it would decode even a random speaker."""
    samples = 1 if isinstance(speaker, LexiconPlayer) else GUIDING_SAMPLES
    speech = sum(speaker.speech(context) for _ in range(samples))
    return one_hot((rewards.mT @ speech).argmax(1), context.shape[1], float).mT
