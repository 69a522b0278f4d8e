"""Tabular Q-learning with optimistic initial values (Watkins 1989; Sutton and Barto 2018, section 2.6).

A player moves once in a round and is then paid, so the target of a value is the reward itself.
"""

import zlib
from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym import checks
from lewisgym.baselines.signaling import ReferenceTask
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Unsuited

TIE_BREAK = 1e-9
"""Values start up to this far below the initial value, at random, so that each agent tries actions in its own order."""


class Greedy:
    """Takes the action with the highest of its `values`, which a subclass defines and learns."""

    def __init__(self, task: Task, seed: int) -> None:
        if not isinstance(task.action_space, spaces.Discrete):
            raise Unsuited(f"{type(self).__name__} needs Discrete actions, not {task.action_space}")
        self.task: Any = task
        self.rng, self.n_actions = np.random.default_rng(seed), int(task.action_space.n)

    def values(self, observation: np.ndarray) -> np.ndarray:
        """Return the (actions,) worth of each action."""
        raise NotImplementedError

    def act(self, observation: np.ndarray) -> int:
        return int(self.values(observation).argmax())

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        """Return the (observations, actions) chances of what `act` does."""
        return np.equal.outer([self.act(each) for each in observations], np.arange(self.n_actions)).astype(float)


class QLearning(Greedy):
    """Keeps a row of values for each state, and explores because whatever it has not tried looks best.

    Args:
        learning_rate: The share of the way that a value moves toward a reward.
        optimism: What values start at, as a multiple of the highest reward.
    """

    def __init__(self, task: Task, seed: int, learning_rate: float = 0.1, optimism: float = 1.0) -> None:
        super().__init__(task, seed)
        self.learning_rate = checks.positive("learning_rate", learning_rate, 1)
        lowest, highest = getattr(task, "reward_range", (0, 1))
        self.initial_value = lowest + checks.real("optimism", optimism) * (highest - lowest)
        self.table: dict[bytes, np.ndarray] = {}
        self._salt = int(self.rng.integers(2**32))

    def state(self, observation: np.ndarray) -> bytes:
        """Return what tells an observation from those that need another row of values."""
        return observation.tobytes()

    def row(self, state: bytes, length: int) -> np.ndarray:
        """Return the table's (length,) values for a state, which are added when it is first met."""
        if state not in self.table:
            # Drawn from the state, so that being asked about one for a score changes no later choice.
            order = np.random.default_rng(np.array([self._salt, zlib.crc32(state)], np.uint32)).random(length)
            self.table[state] = self.initial_value - TIE_BREAK * order
        return self.table[state]

    def values(self, observation: np.ndarray) -> np.ndarray:
        return self.row(self.state(observation), self.n_actions)

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        values = self.values(observation)
        values[action] += self.learning_rate * (reward - values[action])


class ReferenceQLearning(QLearning):
    """Q-learning for `Reference-v0`, where a whole context seldom comes twice.

    Both players keep a value for each meaning and word. The speaker says the best word for the target, and the
    listener points at the best meaning for the word.
    """

    def __init__(self, task: ReferenceTask, seed: int, learning_rate: float = 0.1, optimism: float = 1.0) -> None:
        if not isinstance(task, ReferenceTask):
            raise Unsuited("ReferenceQLearning plays only Reference-v0")
        super().__init__(task, seed, learning_rate, optimism)
        self._n_seen = task.context_size * task.n_features

    def words_for(self, observation: np.ndarray, position: int) -> np.ndarray:
        """Return the (words,) values of the meaning at a position of the context. A speaker's target is the first."""
        features = observation[position * self.task.n_features : (position + 1) * self.task.n_features]
        return self.row(self.state(features), self.task.n_words)

    def values(self, observation: np.ndarray) -> np.ndarray:
        if self.task.role == "speaker":
            return self.words_for(observation, 0)
        word = observation[self._n_seen : -1].argmax()
        return np.array([self.words_for(observation, position)[word] for position in range(self.n_actions)])

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        speaks = self.task.role == "speaker"
        position, word = (0, action) if speaks else (action, observation[self._n_seen : -1].argmax())
        values = self.words_for(observation, position)
        values[word] += self.learning_rate * (reward - values[word])
