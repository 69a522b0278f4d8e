"""Agents that play the two-player games step by step: one instance speaks, and another listens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym.baselines.stepwise import ManyRounds
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Block, Outcome, Trainer
from lewisgym.envs.signaling.episode import LISTENER, SPEAKER
from lewisgym.games.signaling import SignalingGame


@dataclass(frozen=True)
class SignalingTask(Task):
    role: str
    """Either "speaker" or "listener"."""


@dataclass(frozen=True)
class ReferenceTask(SignalingTask):
    """An observation starts with `context_size` x `n_features` numbers; the listener's `n_words` follow."""

    context_size: int
    n_features: int
    n_words: int


@dataclass(frozen=True, kw_only=True)
class StepwisePair(ManyRounds):
    def task(self, episode: Any, agent: str) -> SignalingTask:
        return SignalingTask(**vars(super().task(episode, agent)), role=agent.removesuffix("_0"))

    def measure(self, episode: Any, agents: Mapping[str, Any]) -> dict[str, Any]:
        if episode.speaker.sends_vectors or not hasattr(agents[SPEAKER], "probabilities"):
            return {}
        return plane_position(episode.game, episode.as_player(agents[SPEAKER], episode.roles[0], episode.game).table())

    def outcome(self, episode: Any, agents: Mapping[str, Any], curve: Mapping[str, Any]) -> Outcome:
        return assessed(episode.game, agents[SPEAKER], agents[LISTENER], curve)


@dataclass(frozen=True, kw_only=True)
class StepwiseReferencePair(StepwisePair):
    def task(self, episode: Any, agent: str) -> ReferenceTask:
        game = episode.game
        sizes = {"context_size": game.context_size, "n_features": game.features.shape[1], "n_words": game.n_words}
        return ReferenceTask(**vars(super().task(episode, agent)), **sizes)


@dataclass(frozen=True, kw_only=True)
class RandomPair(Trainer):
    """Both choose uniformly at random. There is nothing to learn, so no rounds are played.

    In the reference game a uniform table is a lexicon in which every word fits everything.
    """

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 1024}
    batched = True

    def spending(self, rounds: int) -> dict[str, Any]:
        return {}

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        uniform = np.ones((game.n_meanings, game.n_words))
        return [assessed(game, uniform, uniform, {})] * len(block.wanted)
