"""Scoring a speaker and a listener of a signaling game."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lewisgym.arrays import Stream, one_hot
from lewisgym.datasets.labels import by_word
from lewisgym.datasets.speakers import shape_of, speaker_counts
from lewisgym.evaluation.agents import OBSERVATIONS, check_probabilities
from lewisgym.evaluation.players import PolicyPlayer, TablePlayer
from lewisgym.evaluation.policies import Policy, is_table
from lewisgym.evaluation.tables import listener_table, speaker_table, with_words
from lewisgym.games.members import has_population
from lewisgym.games.roles import ListenerRole, Role, SpeakerRole
from lewisgym.games.signaling import Rounds, SignalingGame
from lewisgym.metrics.scoring import earnings_of, paid, score

NOISY_BATCHES, NOISY_BATCH_SIZE = 32, 2048
"""Where noise leaves no closed form, the reward is the mean over this fixed, seeded set of rounds."""


class Assessment(NamedTuple):
    """The scores of two players, with the tables that they came from."""

    scores: dict[str, float]
    speaker: np.ndarray
    """(meanings, words)"""
    listener: np.ndarray | None
    """(meanings, words)"""


class SignalingEvaluator:
    """Makes players for a game, and scores them. Another kind of game names its own class as its `evaluator`."""

    roles: ClassVar[tuple[type[Role], type[Role]]] = SpeakerRole, ListenerRole
    policy_player: ClassVar[type[PolicyPlayer]] = PolicyPlayer
    understood: ClassVar[str] = "reward"
    """The score whose mean between different pairs of a population is its `cross_play`."""

    def __init__(self, game: Any) -> None:
        self.game = game

    def player(self, player: Any, role: type[Role], device: str | None = None) -> Any:
        """A table, a function of observations, a module, an agent or an SB3 model as the player of a role."""
        if is_table(player):
            return self.table_player(player, role(self.game, False, device))
        policy = dataclasses.replace(Policy.of(player))
        return self.policy_player(role(self.game, self.plays_both_roles(policy), device), policy)

    def table_player(self, table: Any, role: Any) -> Any:
        if role.name == "listener":
            return TablePlayer(role, listener_table(self.game, table).T)
        return TablePlayer(role, with_words(speaker_table(self.game, table), self.game, "speaker"))

    def plays_both_roles(self, player: Any) -> bool:
        """Whether a player is known to have been trained on the shared layout."""
        shape = None if is_table(player) else Policy.of(player).shape
        return shape is not None and shape == (self.roles[0](self.game, True).width,)

    def assess(self, speaker: Any, listener: Any = None) -> Assessment:
        """The scores of a speaker with a listener, or else with the best response. Neither is changed."""
        with contextlib.ExitStack() as stack:
            pair = self.isolated(stack, *by_word(speaker, listener))
            evaluator = self if (game := self._with_room_for(*pair)) is self.game else type(self)(game)
            return evaluator.score(*evaluator.checked_players(*pair))

    def isolated(self, stack: contextlib.ExitStack, *given: Any) -> list[Any]:
        """The same players, who can be asked without a trace until the stack is closed."""
        return [p if p is None or is_table(p) else stack.enter_context(Policy.of(p).isolated()) for p in given]

    def checked_players(self, *pair: Any) -> list[Any]:
        players = [None if p is None else self.player(p, role) for p, role in zip(pair, self.roles, strict=True)]
        self._check_play(*players)
        return players

    def score(self, speaker: Any, listener: Any) -> Assessment:
        """The scores of two players from `player`, of which the listener may be None."""
        game = self.game
        speaking, listening = speaker.table(), None if listener is None else listener.table().T
        scores = {name: value.item() for name, value in score(game, speaking, listening).items()}
        answers = [isinstance(player, PolicyPlayer) for player in (speaker, listener)]
        if game.channel == "continuous" and any(answers):
            scores["reward"] = _played_reward(game, speaker, listener)
        elif game.perception_noise:
            earnings = _earnings(game, speaker.probabilities) if answers[0] else table_earnings(game, speaking)
            scores["reward"] = float(paid(game, earnings, listening))
        return Assessment(scores, speaking, listening)

    def synchronization(self, speakers: np.ndarray) -> float:
        """The chance that two of the (speakers, meanings, words) say the same word for a target."""
        same = (speakers.sum(0) ** 2 - (speakers**2).sum(0)).sum(1)
        return float(self.game.need @ same) / (len(speakers) * (len(speakers) - 1))

    def arrays(self, speaker: np.ndarray, listener: np.ndarray | None) -> dict[str, np.ndarray]:
        """What a run keeps of an assessment. A population's "speaker" is a random one of its "speakers"."""
        given = {"speaker": speaker, "listener": listener}
        tables = {name: np.asarray(table, np.float32) for name, table in given.items() if table is not None}
        if not has_population(self.game):
            return tables
        return {name: own.mean(0) for name, own in tables.items()} | {f"{name}s": own for name, own in tables.items()}

    def n_words_of(self, table: Any) -> int:
        return speaker_counts(self.game, table).shape[1]

    def _with_room_for(self, speaker: Any, listener: Any) -> Any:
        """The game, with more words if the players are tables that have more."""
        if not (is_table(speaker) and is_table(listener)):
            return self.game
        n_words = self.n_words_of(speaker)
        if shape_of(listener)[:1] == (self.game.n_meanings,):
            n_words = max([n_words, *shape_of(listener)[1:2]])
        return self.game if n_words <= self.game.n_words else _with_words(self.game, n_words)

    def _check_play(self, speaker: Any, listener: Any) -> None:
        """Refuse agents whose probabilities contradict how they act in some rounds."""
        agents = [getattr(getattr(player, "policy", None), "source", None) for player in (speaker, listener)]
        if any(hasattr(agent, "probabilities") for agent in agents):
            stream = Stream(np.random.default_rng(0))
            rounds = self.game.draw(stream, OBSERVATIONS)
            cues = rounds, self.game.transmit(rounds, speaker.act(rounds, stream))
            for player, agent, cue in zip((speaker, listener), agents, cues, strict=True):
                if agent is not None and not player.role.sends_vectors:
                    check_probabilities(agent, player.policy.shown(player.role.observe(cue)), player.role.name)


@functools.lru_cache(maxsize=8)
def _with_words(game: SignalingGame, n_words: int) -> SignalingGame:
    return dataclasses.replace(game, n_words=n_words)


def table_earnings(game: SignalingGame, speakers: np.ndarray) -> np.ndarray:
    """(..., words, guesses) what each word of (..., meanings, words) tables earns a round, by the guess at it."""
    return speakers.mT @ _earnings_by_recognized(game) if game.perception_noise else earnings_of(game, speakers)


@functools.lru_cache(maxsize=2)
def _earnings_by_recognized(game: SignalingGame) -> np.ndarray:
    return _earnings(game, lambda rounds: one_hot(game.recognize(rounds), game.n_meanings, float))


def _earnings(game: SignalingGame, speak: Callable[[Rounds], np.ndarray]) -> np.ndarray:
    """(words, guesses) from a function of rounds that gives (rounds, words) probabilities."""
    total: Any = sum(speak(rounds).T @ game.payoffs(rounds) for rounds, _ in _noisy_rounds(game))
    return total / (NOISY_BATCHES * NOISY_BATCH_SIZE)


def _played_reward(game: SignalingGame, speaker: Any, listener: Any) -> float:
    """On the continuous channel. The best response goes by each message's largest entry."""
    earned, total = np.zeros((game.n_words, game.n_meanings)), 0.0
    for rounds, stream in _noisy_rounds(game):
        heard = game.transmit(rounds, speaker.act(rounds, stream))
        if listener is None:
            earned += one_hot(heard.argmax(-1), game.n_words, float).T @ game.payoffs(rounds)
        else:
            total += game.pay(rounds, listener.act(heard, stream)).sum()
    return float(total + earned.max(1).sum()) / (NOISY_BATCHES * NOISY_BATCH_SIZE)


def _noisy_rounds(game: SignalingGame) -> Iterator[tuple[Rounds, Stream]]:
    stream = Stream(np.random.default_rng(0))
    return ((game.draw(stream, NOISY_BATCH_SIZE), stream) for _ in range(NOISY_BATCHES))
