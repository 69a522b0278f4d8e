"""Confidence bounds that know the horizon, after MOSS (Audibert and Bubeck 2009), down a tree of arms."""

from typing import Any

import numpy as np

from lewisgym.baselines.bandits.clustered import TreePolicy
from lewisgym.baselines.trainer import Unsuited


class HorizonUCB(TreePolicy):
    """Explores less as the rounds run out, and takes an unplayed arm to be like its siblings.

    Each of k siblings starts with one imagined reward, their pooled mean. With n rewards in all, its index is their
    mean + σ √(2 ln(1 + rounds left / kn) / n), where σ is 1/2 for Bernoulli arms.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        if task.distribution not in ("bernoulli", "gaussian"):
            raise Unsuited(f"the agent {type(self).__name__} needs Bernoulli or Gaussian arms")
        self.rounds_left = task.horizon

    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        counts, totals = self.counts[nodes] + 1, self.totals[nodes]
        pooled = totals.sum() / max(counts.sum() - len(nodes), 1)
        bonus = np.sqrt(2 * np.log1p(self.rounds_left / len(nodes) / counts) / counts)
        return (totals + pooled) / counts + self.exploration * (self.task.sigma or 0.5) * bonus

    def learn(self, observation: Any, action: int, reward: float, info: Any = None) -> None:
        self.rounds_left = max(self.rounds_left - 1, 0)
        super().learn(observation, action, reward, info)
