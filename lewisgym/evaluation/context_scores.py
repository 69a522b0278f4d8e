"""Scoring players of the reference game."""

from typing import Any

import numpy as np

from lewisgym.arrays import Stream, one_hot
from lewisgym.evaluation.context_players import (
    ContextPlayer,
    LexiconPlayer,
    LiteralAgent,
    ObservingPlayer,
    chunks,
    or_uniform,
)
from lewisgym.evaluation.signaling import Assessment, SignalingEvaluator
from lewisgym.games.context_roles import ContextListenerRole, ContextSpeakerRole
from lewisgym.games.reference import ReferenceGame
from lewisgym.metrics.information import complexity
from lewisgym.metrics.scoring import score

SCORED_TARGETS = 10_240
"""The reward is exact within each of a fixed, seeded set of contexts that hold this many meanings together."""
GUIDING_SAMPLES = 16


class ReferenceEvaluator(SignalingEvaluator):
    """A table is a lexicon here, and may be a `LiteralAgent` or its subclass."""

    roles = ContextSpeakerRole, ContextListenerRole
    policy_player = ObservingPlayer

    def table_player(self, table: Any, role: Any) -> LexiconPlayer:
        return LexiconPlayer(role, _as_agent(table), self.game)

    def n_words_of(self, table: Any) -> int:
        return _as_agent(table).lexicon_for(self.game, "speaker").shape[1]

    def score(self, speaker: Any, listener: Any) -> Assessment:
        """The scores, the speaker apart from any one context, and what the listener took each word for."""
        speaking = speaker.table()
        scores = {name: value.item() for name, value in score(self.game.domain, speaking).items()}
        scores["reward"], listening = _played(self.game, speaker, listener)
        lexicon = speaker.literal_table() if isinstance(speaker, LexiconPlayer) else speaking
        scores["lexicon_complexity"] = float(complexity(self.game.need, lexicon))
        return Assessment(scores, speaking, listening)


def _as_agent(table: Any) -> LiteralAgent:
    return table if isinstance(table, LiteralAgent) else LiteralAgent(table)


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
    """It answers fresh speech: fitted to the very words that are scored, it would decode even a random speaker."""
    samples = 1 if isinstance(speaker, LexiconPlayer) else GUIDING_SAMPLES
    speech = sum(speaker.speech(context) for _ in range(samples))
    return one_hot((rewards.mT @ speech).argmax(1), context.shape[1], float).mT
