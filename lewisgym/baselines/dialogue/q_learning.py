"""Tabular Q-learning for rounds in which a player may move several times."""

from typing import Any

import numpy as np

from lewisgym.baselines.dialogue.stepwise import DialogueTask
from lewisgym.baselines.q_learning import QLearning
from lewisgym.baselines.trainer import Unsuited


class DialogueQLearning(QLearning):
    """Q-learning for `Dialogue-v0`. A move's target is its reward, plus the best value of the player's next turn."""

    def __init__(self, task: DialogueTask, seed: int, learning_rate: float = 0.1, optimism: float = 1.0) -> None:
        if not isinstance(task, DialogueTask):
            raise Unsuited("DialogueQLearning plays only Dialogue-v0")
        super().__init__(task, seed, learning_rate, optimism)
        self.moves: list[tuple[np.ndarray, int, float]] = []

    def values(self, observation: np.ndarray) -> np.ndarray:
        is_new, values = self.state(observation) not in self.table, super().values(observation)
        if is_new:
            values[~self.task.action_masks(observation)] = -np.inf
        return values

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        self.moves.append((observation, action, reward))

    def end_episode(self) -> None:
        later = 0.0
        while self.moves:
            observation, action, reward = self.moves.pop()
            super().learn(observation, action, reward + later, {})
            later = self.values(observation).max()
