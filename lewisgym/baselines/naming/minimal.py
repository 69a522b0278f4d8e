"""The minimal naming game's learner (Baronchelli, Felici, Loreto, Caglioti and Steels 2006)."""

from typing import Any

import numpy as np

from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.naming.tasks import PopulationTask
from lewisgym.baselines.trainer import Unsuited
from lewisgym.envs.naming.inventories import word_of
from lewisgym.games.population import HEARS, NEWCOMER, SPEAKS


@accelerated("kernels.minimal:train")
class MinimalAgent:
    """Keeps an `inventory`, the list of the words that it holds, which a success reduces to one."""

    def __init__(self, task: PopulationTask, seed: int) -> None:
        if type(task) is not PopulationTask:
            raise Unsuited("MinimalAgent plays only MinimalNaming-v0")
        self.task, self.rng = task, np.random.default_rng(seed)
        self.inventory: list[int] = []

    def choose(self) -> int:
        """Return the word to say: any of the inventory, which is not empty."""
        return self.inventory[int(self.rng.random() * len(self.inventory))]

    def adopts(self, word: int) -> bool:
        """Return whether to add a word that it hears and does not hold."""
        return True

    def act(self, observation: np.ndarray) -> int:
        if observation[NEWCOMER]:
            self.inventory = []
        word = word_of(observation)
        if observation[SPEAKS]:
            self.inventory = self.inventory or [word]  # A speaker sees the word that is its own to invent.
            return self.choose()
        refuses = observation[HEARS] and word not in self.inventory and not self.adopts(word)
        return int(refuses)

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        word = word_of(observation) if observation[HEARS] else int(action)
        if info["success"] == 1 and (observation[SPEAKS] or observation[HEARS]):
            self.inventory = [word]
        elif observation[HEARS] and action % 2 == 0:
            self.inventory.append(word)
