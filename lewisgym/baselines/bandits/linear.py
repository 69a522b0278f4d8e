"""LinUCB (Li, Chu, Langford and Schapire 2010) and linear Thompson sampling (Agrawal and Goyal 2013)."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import rows
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.bandits.index import IndexPolicy
from lewisgym.baselines.trainer import Unsuited
from lewisgym.games.bandits import LARGEST

MAX_COVARIANCE = 2**27
"""The most entries of all nodes' B⁻¹, which take a gigabyte."""


class LinearPolicy(IndexPolicy):
    """Keeps a ridge regression of reward on context in every node: B = I + Σxxᵀ and m = B⁻¹Σrx.

    `weights` is m, (nodes, features). `roots` is the upper triangular S with SSᵀ = B⁻¹, (nodes, features, features).
    B⁻¹ itself would lose every digit to a feature as large as a Unix time.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        if task.n_features is None:
            raise Unsuited(f"the agent {type(self).__name__} needs a game with contexts")
        shape = len(self.counts), task.n_features
        checks.whole("(arms + clusters) × n_features²", shape[0] * shape[1] ** 2, high=MAX_COVARIANCE)
        self.weights, self.roots = np.zeros(shape), np.tile(np.eye(shape[1]), (shape[0], 1, 1))

    def predict(self, nodes: np.ndarray, observation: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return xᵀm and √(xᵀB⁻¹x) for each of (n,) nodes."""
        x = _context(observation)
        whitened = x @ rows(self.roots, nodes)
        return rows(self.weights, nodes) @ x, np.sqrt(np.vecdot(whitened, whitened))

    def update(self, node: int, observation: Any, reward: float) -> None:
        """Add xxᵀ to B and rx to the sum, by the triangular square root filter of Carlson (1973)."""
        x, root = _context(observation), self.roots[node]
        super().update(node, observation, reward)
        whitened = x @ root
        variances = np.concatenate([[1.0], whitened**2]).cumsum()
        before, after = variances[:-1], variances[1:]
        gains = (root * whitened).cumsum(1)  # The last column is B⁻¹x.
        self.weights[node] += gains[:, -1] * ((reward - x @ self.weights[node]) / after[-1])
        root[:, 1:] -= gains[:, :-1] * (whitened / before)[1:]
        root *= np.sqrt(before / after)


@accelerated("kernels.bandits.linear:lin_ucb")
class LinUCB(LinearPolicy):
    """Pulls the arm with the highest xᵀm + 2 √(xᵀB⁻¹x)."""

    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        means, deviations = self.predict(nodes, observation)
        return means + 2 * self.exploration * deviations


@accelerated("kernels.bandits.linear:lin_ts")
class LinTS(LinearPolicy):
    """Pulls the arm with the highest draw from N(xᵀm, xᵀB⁻¹x)."""

    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        means, deviations = self.predict(nodes, observation)
        return means + self.exploration * deviations * self.rng.standard_normal(len(nodes))


def _context(observation: Any) -> np.ndarray:
    x = np.asarray(observation, dtype=float)
    if not x @ x <= LARGEST**2:
        checks.refuse("observation", x, ~(abs(x) <= LARGEST), f"be at most {LARGEST:g} in size, so rescale it")
    return x
