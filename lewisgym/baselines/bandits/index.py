"""What the regret agents share: they play whatever has the highest index, and count what it pays."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerated
from lewisgym.games.bandits import LARGEST
from lewisgym.games.trees import Tree


class IndexPolicy(ABC):
    """Pulls the arm with the highest `index`. `exploration` multiplies a confidence bonus or a normal draw's spread.

    A node is an arm or a cluster of arms. Node a is arm a, and any clusters follow the last arm. `counts` and
    `totals` are (nodes,), and hold the number and the sum of the rewards that each has seen.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        self.task, self.rng = task, np.random.default_rng(seed)
        self.exploration = checks.real("exploration", exploration, 1 / LARGEST, LARGEST)
        self.arms = np.arange(task.tree.n_arms)
        self.counts, self.totals = np.zeros((2, len(self.arms) + self._count_clusters(task.tree)))

    def act(self, observation: Any) -> int:
        return self.argmax(self.index(self.arms, observation))

    def learn(self, observation: Any, action: int, reward: float, info: Any = None) -> None:
        self.update(action, observation, reward)

    @abstractmethod
    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        """Return the index of each of the (n,) nodes that are to be chosen from."""

    def update(self, node: int, observation: Any, reward: float) -> None:
        """Count a reward toward one node."""
        if not math.isfinite(reward):
            raise ValueError(f"reward must be finite, not {reward}")
        self.counts[node] += 1
        self.totals[node] += reward

    def argmax(self, values: np.ndarray) -> int:
        """Return the place of the highest of (n,) values, with ties broken at random."""
        (best,) = (values == values[values.argmax()]).nonzero()
        if not len(best):
            raise ValueError(f"an index of {type(self).__name__} is NaN")
        return best.item(self.rng.integers(len(best)) if len(best) > 1 else 0)

    def _count_clusters(self, tree: Tree) -> int:
        return 0


@accelerated("kernels.bandits.loop:random_arm")
class RandomArm(IndexPolicy):
    """Pulls any arm, uniformly."""

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        if exploration != 1:
            raise ValueError("exploration scales a bonus or a normal draw, and random play has neither")

    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        return np.zeros(len(nodes))
