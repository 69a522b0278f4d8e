"""Agents that play the two-player games step by step: one instance speaks, and another listens."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from lewisgym.baselines.players import Players
from lewisgym.baselines.stepwise import ManyRounds, Report
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Block, Outcome, Trainer, checkpoints
from lewisgym.envs.signaling.one_way import LISTENER, SPEAKER
from lewisgym.games.members import has_population
from lewisgym.games.signaling import SignalingGame

FREE_ENTRIES, CHOICES_PER_ENTRY = 2**22, 8
"""A curve may measure this many entries of tables, and one more for every few choices that are weighed in play."""


def by_role(agents: Mapping[str, Any]) -> list[list[Any]]:
    """The speakers, and the listeners."""
    return [[agent for name, agent in agents.items() if name.startswith(role)] for role in ("speaker", "listener")]


@dataclass(frozen=True)
class SignalingTask(Task):
    role: str
    """The role is "speaker" or "listener"."""
    cues: np.ndarray
    """(cues, width) holds the role's observation without noise: of each meaning, or for the listener of each word."""
    units: np.ndarray
    """(width,) turns a difference of observations into one of the game's features."""
    reward_range: tuple[float, float]
    """These are the lowest and the highest reward without noise."""


@dataclass(frozen=True)
class ReferenceTask(Task):
    """An observation starts with `context_size` x `n_features` numbers; the listener's `n_words` follow."""

    role: str
    context_size: int
    n_features: int
    n_words: int


@dataclass(frozen=True, kw_only=True)
class StepwisePair(ManyRounds):
    populations = True

    def task(self, episode: Any, agent: str) -> Task:
        role, rewards = episode.speaker if agent.startswith("speaker") else episode.listener, episode.game.reward_table
        cues, units = (np.broadcast_to(own, own.shape) for own in (role.table, role.units))  # Read-only views.
        shared, reward_range = vars(super().task(episode, agent)), (rewards.min().item(), rewards.max().item())
        return SignalingTask(**shared, role=role.name, cues=cues, units=units, reward_range=reward_range)

    def curve_steps(self, game: SignalingGame) -> list[int]:
        """The curve has fewer points where measuring the speaker's table would cost more than the play."""
        affordable = FREE_ENTRIES + self.rounds * (game.n_meanings + game.n_words) // CHOICES_PER_ENTRY
        entries = game.n_meanings * game.n_words if hasattr(self.agent, "probabilities") else 1
        return checkpoints(self.rounds, max(affordable // entries, 1))

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        outcome = super().play(episode, players, report)
        return replace(outcome, scores={**outcome.scores, "mean_reward": players.earned / max(players.n_payments, 1)})

    def measure(self, episode: Any, agents: Mapping[str, Any]) -> dict[str, Any]:
        if episode.speaker.sends_vectors or not hasattr(agents[SPEAKER], "probabilities"):
            return {}
        positions = [self.position(episode, speaker, None) for speaker in by_role(agents)[0]]
        return {name: np.mean([position[name] for position in positions]) for name in positions[0]}

    def position(self, episode: Any, speaker: Any, listener: Any) -> dict[str, Any]:
        return plane_position(episode.game, episode.as_player(speaker, episode.roles[0], episode.game).table())

    def outcome(self, episode: Any, agents: Mapping[str, Any], curve: Mapping[str, Any]) -> Outcome:
        speakers, listeners = by_role(agents) if has_population(episode.game) else (agents[SPEAKER], agents[LISTENER])
        return assessed(episode.game, speakers, listeners, curve)


@dataclass(frozen=True, kw_only=True)
class StepwiseReferencePair(StepwisePair):
    def task(self, episode: Any, agent: str) -> ReferenceTask:
        game = episode.game
        sizes = {"context_size": game.context_size, "n_features": game.features.shape[1], "n_words": game.n_words}
        return ReferenceTask(**vars(ManyRounds.task(self, episode, agent)), role=agent.partition("_")[0], **sizes)


@dataclass(frozen=True, kw_only=True)
class RandomPair(Trainer):
    """Both choose uniformly at random. There is nothing to learn, so no rounds are played.

    In the reference game a uniform table is a lexicon in which every word fits everything.
    """

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 1024}
    batched = True
    populations = True

    def spending(self, rounds: int) -> dict[str, Any]:
        return {}

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        uniform = np.ones((game.n_meanings, game.n_words))
        return [assessed(game, uniform, uniform, {})] * len(block.wanted)
