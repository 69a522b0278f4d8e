"""Agents that play the dialogue step by step: one instance speaks, and another listens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym.baselines.signaling import RandomPair
from lewisgym.baselines.stepwise import ManyRounds
from lewisgym.baselines.systems import assessed
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.envs.signaling.one_way import LISTENER, SPEAKER


@dataclass(frozen=True)
class DialogueTask(Task):
    """An observation starts with `n_objects` numbers for each object of the private view, and the exchange follows."""

    role: str
    n_objects: int
    context_size: int
    n_words: int
    n_questions: int
    max_turns: int
    bit_cost: float
    listener_opens: bool

    def action_masks(self, observation: np.ndarray) -> np.ndarray:
        """(actions,) which apply after one of the role's observations."""
        if self.role == "speaker":
            return np.ones(self.n_words, bool)
        words = (len(observation[self.context_size * self.n_objects : -1].nonzero()[0]) + 1) // 2
        return np.array([words > 0] * self.context_size + [words < self.max_turns] * self.n_questions)


@dataclass(frozen=True, kw_only=True)
class StepwiseDialogue(ManyRounds):
    def task(self, episode: Any, agent: str) -> DialogueTask:
        shared = vars(super().task(episode, agent))
        rules = {name: getattr(episode.game, name) for name in DialogueTask.__annotations__ if name != "role"}
        return DialogueTask(**shared, role=episode.roles[agent].name, **rules)

    def outcome(self, episode: Any, agents: Mapping[str, Any], curve: Mapping[str, Any]) -> Outcome:
        return assessed(episode.game, agents[SPEAKER], agents[LISTENER], curve)


@dataclass(frozen=True, kw_only=True)
class RandomDialogue(RandomPair):
    """Both take any action of their spaces, whether it applies or not."""

    def train(self, game: Any, block: Block) -> list[Outcome]:
        sizes = game.n_words, game.context_size + game.n_questions
        speaker, listener = (lambda seen, n=n: np.full((len(seen), n), 1 / n) for n in sizes)
        return [assessed(game, speaker, listener, {})] * len(block.wanted)
