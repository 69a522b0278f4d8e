"""KL-UCB (Garivier and Cappé 2011), with the exploration function ln t that the paper recommends in practice."""

import math
from typing import Any

import numpy as np

from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.bandits.ucb import UCB1
from lewisgym.baselines.trainer import Unsuited

EDGE = 1e-12
"""Means stay this far inside (0, 1), where the divergence is finite."""
NEWTON_STEPS = 6


def upper_bound(mean: Any, divergence: Any) -> Any:
    """Return the highest q with KL(mean, q) ≤ divergence between Bernoulli laws, for numbers or arrays."""
    p = np.minimum(np.maximum(mean, EDGE), 1 - 2 * EDGE)
    allowed = divergence + EDGE - p * np.log(p) - (1 - p) * np.log(1 - p)  # This is the cross-entropy at q.
    # Both of these lie above q, from where Newton's method descends a convex function without overshooting.
    q = np.minimum(p + np.sqrt((divergence + EDGE) / 2), 1 - np.maximum(np.exp(-allowed / (1 - p)), EDGE))
    for _ in range(NEWTON_STEPS):
        excess = np.maximum(-p * np.log(q) - (1 - p) * np.log(1 - q) - allowed, 0.0)
        q = q - excess * q * (1 - q) / (q - p)
    return q


@accelerated("kernels.bandits.kl_ucb:kl_ucb")
class KLUCB(UCB1):
    """Pulls each arm once, and then the arm with the highest q such that count × KL(mean, q) ≤ exploration² ln t.

    For Gaussian arms that is `UCB1`'s index.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        if task.distribution not in ("bernoulli", "gaussian"):
            raise Unsuited(f"the agent {type(self).__name__} needs Bernoulli or Gaussian arms")

    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        counts = self.counts[nodes]
        if self.task.distribution == "gaussian" or not counts.all():
            return super().index(nodes, observation)
        return upper_bound(self.totals[nodes] / counts, self.exploration**2 * math.log(counts.sum()) / counts)

    def update(self, node: int, observation: Any, reward: float) -> None:
        if self.task.distribution == "bernoulli" and not 0 <= reward <= 1:
            raise ValueError(f"a Bernoulli bound needs rewards in [0, 1], not {reward}; use distribution='gaussian'")
        super().update(node, observation, reward)
