"""Thompson sampling (Thompson 1933)."""

from typing import Any

import numpy as np

from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.bandits.index import IndexPolicy
from lewisgym.baselines.trainer import Unsuited

FEW_DRAWS = 16
"""NumPy takes as long to check arrays of parameters as to make this many draws one by one."""


@accelerated("kernels.bandits.thompson:thompson")
class Thompson(IndexPolicy):
    """Pulls the arm with the highest draw from its posterior.

    For Bernoulli arms that is Beta(1 + successes, 1 + failures). For Gaussian arms it is N(mean, σ² / count), from a
    flat prior, so that the agent plays alike wherever the means lie.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        if task.distribution not in ("bernoulli", "gaussian"):
            raise Unsuited(f"the agent {type(self).__name__} needs Bernoulli or Gaussian arms")
        self.gaussian = task.distribution == "gaussian"
        if exploration != 1 and not self.gaussian:
            raise ValueError("exploration scales a bonus or a normal draw, and a Beta posterior has neither")

    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        counts, totals = self.counts[nodes], self.totals[nodes]
        if not self.gaussian:
            return _beta(self.rng, 1 + totals, 1 + counts - totals)
        if not counts.all():
            return np.where(counts == 0, np.inf, 0)
        spread = self.exploration * self.task.sigma / np.sqrt(counts)
        return totals / counts + spread * self.rng.standard_normal(len(nodes))

    def posterior_mean(self, nodes: np.ndarray) -> np.ndarray:
        """Return the posterior mean of each of (n,) nodes. A Gaussian node that is unplayed has -∞."""
        counts, totals = self.counts[nodes], self.totals[nodes]
        if not self.gaussian:
            return (1 + totals) / (2 + counts)
        return np.divide(totals, counts, out=np.full(len(nodes), -np.inf), where=counts > 0)

    def update(self, node: int, observation: Any, reward: float) -> None:
        if not self.gaussian and not 0 <= reward <= 1:
            raise ValueError(f"a Beta posterior needs rewards in [0, 1], not {reward}; use distribution='gaussian'")
        super().update(node, observation, reward)


def _beta(rng: np.random.Generator, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the (n,) draws of `rng.beta(a, b)`."""
    return np.array([*map(rng.beta, a.tolist(), b.tolist())]) if len(a) < FEW_DRAWS else rng.beta(a, b)
