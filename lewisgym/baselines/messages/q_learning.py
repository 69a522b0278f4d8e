"""Tabular Q-learning for messages of several symbols."""

from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym.baselines.q_learning import QLearning
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Unsuited


class MessageQLearning:
    """Has a `QLearning` for each entry of its action: each symbol, or each attribute. All learn from the one reward."""

    def __init__(self, task: Task, seed: int, learning_rate: float = 0.1, optimism: float = 1.0) -> None:
        if not isinstance(task.action_space, spaces.MultiDiscrete):
            raise Unsuited("MessageQLearning plays only Message-v0, without a context")
        own_tasks = [Task(task.observation_space, spaces.Discrete(n), task.horizon) for n in task.action_space.nvec]
        seeds = np.random.default_rng(seed).integers(2**32, size=len(own_tasks))
        self.entries = [QLearning(*each, learning_rate, optimism) for each in zip(own_tasks, seeds, strict=True)]

    def act(self, observation: np.ndarray) -> np.ndarray:
        return np.array([entry.act(observation) for entry in self.entries])

    def learn(self, observation: np.ndarray, action: np.ndarray, reward: float, info: dict[str, Any]) -> None:
        for entry, choice in zip(self.entries, action, strict=True):
            entry.learn(observation, choice, reward, info)

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        """Return the (observations, entries, choices) chances of what `act` does."""
        return np.eye(max(entry.n_actions for entry in self.entries))[np.array([*map(self.act, observations)])]
