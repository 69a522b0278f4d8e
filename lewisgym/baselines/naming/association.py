"""Members of a naming game's population who keep a value for each meaning and signal."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.naming.tasks import NamingTask
from lewisgym.baselines.q_learning import TIE_BREAK, Greedy, QLearning
from lewisgym.baselines.trainer import Unsuited
from lewisgym.games.population import HIDDEN, NEWCOMER, SPEAKS


class NamingQLearning(QLearning):
    """Q-learning for `Naming-v0`. A hearer who is shown the meaning learns what every guess would have earned."""

    def __init__(self, task: NamingTask, seed: int, learning_rate: float = 0.1, optimism: float = 1.0) -> None:
        if not isinstance(task, NamingTask) or task.feedback == "observation":
            raise Unsuited("NamingQLearning plays only Naming-v0, under a feedback that pays for success")
        super().__init__(task, seed, learning_rate, optimism)

    def state(self, observation: np.ndarray) -> bytes:
        return observation[:NEWCOMER].tobytes()

    def act(self, observation: np.ndarray) -> int:
        if observation[NEWCOMER]:
            self.table.clear()
        return super().act(observation)

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        if info["meaning"] == HIDDEN:
            return super().learn(observation, action, reward, info)
        values = self.values(observation)
        values += self.learning_rate * ((np.arange(self.n_actions) == info["meaning"]) - values)


class LateralInhibition(Greedy):
    """Speaks and hears from one table of `strengths`, (meanings, signals), as in Steels's naming games.

    A pair that is confirmed grows stronger, and its rivals for the meaning and for the signal grow weaker.

    Args:
        learning_rate: The share of the way to 1 that a confirmed pair moves.
        inhibition: The share of their strength that its rivals lose.
        punishment: The share of its strength that a pair loses when it fails.
        one_to_one: Whether to play the strongest lexicon without homonyms or synonyms, and not each strongest pair.
    """

    def __init__(
        self,
        task: NamingTask,
        seed: int,
        learning_rate: float = 0.1,
        inhibition: float = 0.1,
        punishment: float = 0.1,
        one_to_one: bool = True,
    ) -> None:
        if not isinstance(task, NamingTask):
            raise Unsuited("LateralInhibition plays only Naming-v0")
        super().__init__(task, seed)
        self.learning_rate = checks.positive("learning_rate", learning_rate, 1)
        self.inhibition = checks.real("inhibition", inhibition, high=1)
        self.punishment = checks.real("punishment", punishment, high=1)
        self.one_to_one = checks.flag("one_to_one", one_to_one)
        self.forget()

    def forget(self) -> None:
        self.strengths = 0.5 - TIE_BREAK * self.rng.random((self.task.n_meanings, self.task.n_signals))
        self.preferences = self.lexicon()

    def lexicon(self) -> np.ndarray:
        """Return the (meanings, signals) table whose highest entry in a row is said, and in a column is guessed."""
        from scipy.optimize import linear_sum_assignment

        preferences = self.strengths.copy()
        if self.one_to_one:
            preferences[linear_sum_assignment(self.strengths, maximize=True)] += 1
        return preferences

    def values(self, observation: np.ndarray) -> np.ndarray:
        cue = observation[:SPEAKS].argmax()
        return self.preferences[cue] if observation[SPEAKS] else self.preferences[:, cue - self.task.n_meanings]

    def act(self, observation: np.ndarray) -> int:
        if observation[NEWCOMER]:
            self.forget()
        return super().act(observation)

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        cue, shown = int(observation[:SPEAKS].argmax()), info["meaning"] != HIDDEN
        if observation[SPEAKS]:
            meaning, signal = cue, action
        else:
            meaning, signal = info["meaning"] if shown else action, cue - self.task.n_meanings
        strength = self.strengths[meaning, signal]
        if shown or info["success"] == 1:
            self.strengths[meaning] *= 1 - self.inhibition
            self.strengths[:, signal] *= 1 - self.inhibition
            self.strengths[meaning, signal] = strength + self.learning_rate * (1 - strength)
        elif info["success"] == 0:
            self.strengths[meaning, signal] = strength * (1 - self.punishment)
        self.preferences = self.lexicon()
