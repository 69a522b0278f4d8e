"""Fixed players of the reference game, for scoring and as partners."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym.arrays import Array, Stream, namespace, place, rows
from lewisgym.datasets.speakers import speaker_counts
from lewisgym.evaluation.players import SAMPLES_PER_CUE, PolicyPlayer
from lewisgym.evaluation.tables import with_words
from lewisgym.games.context_roles import ContextRole
from lewisgym.games.reference import Heard, ReferenceGame, Scenes
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.inputs import ratio

CHUNK_ENTRIES = 2**18
CONTEXTS_PER_MEANING = 32
"""A speaker with no lexicon is described by what it says of each meaning in this many seeded contexts."""


@dataclass(frozen=True, eq=False)
class LiteralAgent:
    """Takes words at face value. A subclass reasons further by overriding `reason`."""

    lexicon: Any
    """(meanings, words) how true each word is of each meaning; or a language, or a word for each meaning."""

    def reason(self, lexicon: Array, game: ReferenceGame, context: Array | None) -> tuple[Array, Array]:
        """Weights of the speaker's words and the listener's meanings, each shaped as the lexicon.

        The lexicon's rows are those of (..., context_size) contexts, or for None of the whole domain.
        """
        return lexicon, lexicon

    def check(self, game: ReferenceGame) -> None:
        """Refuse a game that the agent cannot reason about."""

    def lexicon_for(self, game: SignalingGame, name: str = "lexicon") -> np.ndarray:
        """(meanings, words) in the game's order of meanings."""
        return speaker_counts(game, self.lexicon, name)


class ContextPlayer(ABC):
    role: ContextRole

    @abstractmethod
    def act(self, cue: Any, stream: Stream) -> Array:
        """A word or a position for each round."""

    @abstractmethod
    def table(self) -> np.ndarray:
        """(meanings, words) a speaker's probabilities, apart from any one context."""

    @abstractmethod
    def speech(self, context: np.ndarray) -> np.ndarray:
        """(contexts, context_size, words) a speaker's probabilities with each position as the target."""

    @abstractmethod
    def beliefs(self, context: np.ndarray, heard: np.ndarray) -> np.ndarray:
        """(contexts, context_size, words) a listener's probabilities, at least where (contexts, words) is true."""


class LexiconPlayer(ContextPlayer):
    """Where no word fits the target, or no meaning the word, it chooses at random."""

    def __init__(self, role: ContextRole, agent: LiteralAgent, game: ReferenceGame) -> None:
        agent.check(game)
        self.role, self._agent = role, agent
        # A meaning without need is in no context, so it must not compete for words in the whole domain either.
        lexicon = agent.lexicon_for(game, f"the {role.name}'s lexicon") * (game.need > 0)[:, None]
        self._unknown_words = game.n_words - lexicon.shape[1]
        with_words(lexicon, game, f"the {role.name}'s lexicon")
        self._lexicon = place(lexicon, role.device)

    def act(self, cue: Any, stream: Stream) -> Array:
        xp, words = namespace(cue.context), self._lexicon.shape[1]
        actions = []
        for chunk in chunks(len(cue.context), self.role.game.context_size * (words + self.role.game.context_size)):
            context = cue.context[chunk]
            speaker, listener = self._reason(context)
            each = xp.arange(len(context), device=context.device)
            if self.role.name == "speaker":
                weights = speaker[each, cue.at(chunk).position]
            else:
                word = cue.word[chunk]
                weights = listener[each, :, word % words] * (word < words)[:, None]
            actions.append(stream.categorical(or_uniform(weights, -1)))
        return xp.concat(actions)

    def table(self) -> np.ndarray:
        """(meanings, words) the speaker's probabilities with the whole domain as the context."""
        return self._padded(or_uniform(self._agent.reason(self._lexicon, self.role.game, None)[0], -1))

    def literal_table(self) -> np.ndarray:
        return or_uniform(self._lexicon, -1)

    def speech(self, context: np.ndarray) -> np.ndarray:
        return self._padded(or_uniform(self._reason(context)[0], -1))

    def beliefs(self, context: np.ndarray, heard: np.ndarray) -> np.ndarray:
        return or_uniform(self._padded(self._reason(context)[1]), -2)

    def _reason(self, context: Array) -> tuple[Array, Array]:
        return self._agent.reason(rows(self._lexicon, context), self.role.game, context)

    def _padded(self, table: np.ndarray) -> np.ndarray:
        return np.pad(table, [(0, 0)] * (table.ndim - 1) + [(0, self._unknown_words)])


class ObservingPlayer(PolicyPlayer, ContextPlayer):
    """A function of observations. One that gives actions counts as certain of each."""

    role: ContextRole

    def _table(self) -> np.ndarray:
        """(meanings, words) the speaker's mean probabilities over seeded contexts."""
        game, stream = self.role.game, Stream(np.random.default_rng(0))
        samples = self._ask(self.role.observe(game.draw(stream, 2)))[0] == "actions"
        repeats = SAMPLES_PER_CUE if samples else CONTEXTS_PER_MEANING
        table = []
        for chunk in chunks(game.n_meanings, repeats * (self.role.width + game.n_words)):
            target = np.repeat(np.arange(game.n_meanings)[chunk], repeats)
            scenes = Scenes(target, game.contexts(stream, len(target), including=target))
            table.append(self.probabilities(scenes).reshape(-1, repeats, game.n_words).mean(1))
        return np.concatenate(table)

    def speech(self, context: np.ndarray) -> np.ndarray:
        scenes = Scenes(context.reshape(-1), np.repeat(context, context.shape[1], axis=0))
        return self.probabilities(scenes).reshape(*context.shape, -1)

    def beliefs(self, context: np.ndarray, heard: np.ndarray) -> np.ndarray:
        beliefs = np.zeros((*context.shape, heard.shape[1]))
        each, word = np.nonzero(heard)
        for chunk in chunks(len(word), self.role.width):
            beliefs[each[chunk], :, word[chunk]] = self.probabilities(Heard(word[chunk], context[each[chunk]]))
        return beliefs


def or_uniform(weights: Array, axis: int) -> Array:
    """Distributions along an axis; uniform where all weights are 0."""
    xp = namespace(weights)
    totals = xp.sum(weights, axis=axis, keepdims=True)
    return ratio(weights, totals) + xp.astype(totals == 0, weights.dtype) / weights.shape[axis]


def chunks(count: int, entries_each: int) -> list[slice]:
    size = max(1, CHUNK_ENTRIES // entries_each)
    return [slice(start, start + size) for start in range(0, count, size)]
