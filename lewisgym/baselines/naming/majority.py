"""A learner for the minimal naming game who follows the crowd."""

from collections import Counter
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.naming.minimal import MinimalAgent
from lewisgym.baselines.naming.tasks import PopulationTask
from lewisgym.envs.naming.inventories import word_of
from lewisgym.games.population import HEARS, NEWCOMER


class Majority(MinimalAgent):
    """Says the word that it has heard most, whether or not a success has since removed it from the inventory.

    Args:
        recency: The n-th word that it hears counts n to this power.
    """

    def __init__(self, task: PopulationTask, seed: int, recency: float = 1.0) -> None:
        super().__init__(task, seed)
        self.recency = checks.real("recency", recency, high=20)
        self.heard: Counter[int] = Counter()
        self.n_heard = 0

    def choose(self) -> int:
        return self.heard.most_common(1)[0][0] if self.heard else super().choose()

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        super().learn(observation, action, reward, info)
        if observation[NEWCOMER]:
            self.heard, self.n_heard = Counter(), 0
        if observation[HEARS]:
            self.n_heard += 1
            self.heard[word_of(observation)] += self.n_heard**self.recency
