"""Signaling agents that generalize over features: by smoothing their values, or by clustering the meanings."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.q_learning import TIE_BREAK, Greedy
from lewisgym.baselines.signaling import SignalingTask
from lewisgym.baselines.trainer import Unsuited
from lewisgym.games.signaling import squared_distances

UNTRIED = 1e-9
"""This is the count of an action that was never taken."""
RESTARTS = 10


class KernelSmoothing(Greedy):
    """Values an action by a mean of its rewards, in which similar observations and recent rounds weigh most.

    It adds a bonus to actions that it has seldom taken, which shrinks to nothing by the last round. `counts` and
    `totals` are (cues, actions) weighted sums; the cues are the meanings for a speaker, and the words for a listener.

    Args:
        bandwidth: The width of the Gaussian kernel, in standard deviations of the features.
        exploration: The bonus is this, times the range of the rewards, over the root of the count.
        recency: A speaker weighs round t by t to this power, and a listener by t to half of it.
    """

    def __init__(
        self, task: SignalingTask, seed: int, bandwidth: float = 0.25, exploration: float = 0.3, recency: float = 2.0
    ) -> None:
        if not isinstance(task, SignalingTask):
            raise Unsuited(f"{type(self).__name__} plays only signaling games such as Color-v0")
        super().__init__(task, seed)
        self.lowest, self.highest = task.reward_range
        self.exploration = checks.real("exploration", exploration, high=1e6) * (self.highest - self.lowest)
        self.recency = checks.real("recency", recency, high=20) / (1 if task.role == "speaker" else 2)
        cues = task.cues.astype(float)
        self.kernel = np.exp(-squared_distances(cues, cues) / (2 * checks.real("bandwidth", bandwidth, 1e-3, 1e6) ** 2))
        self.counts = np.full((len(cues), self.n_actions), UNTRIED)
        self.totals = self.counts * (self.lowest + TIE_BREAK * self.rng.random(self.counts.shape))
        self.round, self.weight = 0, 1.0
        self._rows = {cue.tobytes(): row for row, cue in enumerate(task.cues)}

    def row(self, observation: np.ndarray) -> int:
        """Return the cue that is nearest to an observation."""
        if (exact := self._rows.get(observation.tobytes())) is not None:
            return exact
        return int(squared_distances(observation, self.task.cues).argmin())

    def values(self, observation: np.ndarray) -> np.ndarray:
        row, left = self.row(observation), max(1 - self.round / self.task.horizon, 0)
        means = self.totals[row] / self.counts[row]
        bonus = self.exploration * np.sqrt(self.weight / self.counts[row])
        return means + left * np.minimum(bonus, self.highest - means)

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        self.round += 1
        self.weight = self.round**self.recency
        shares = self.weight * self.kernel[self.row(observation)]
        self.counts[:, action] += shares
        self.totals[:, action] += shares * reward


class KMeans(KernelSmoothing):
    """The speaker gives each word to a cluster of the meanings' features, whatever the rewards.

    The listener, who then faces a fixed language, learns as in `KernelSmoothing`.
    """

    def __init__(self, task: SignalingTask, seed: int, exploration: float = 0.3) -> None:
        super().__init__(task, seed, exploration=exploration, recency=0)
        self.words = self.clusters(task.cues * task.units) if task.role == "speaker" else None

    def clusters(self, features: np.ndarray) -> np.ndarray:
        """Return a (meanings,) word for each row of features: the best of a few runs of k-means."""
        from scipy.cluster.vq import kmeans, vq

        points = self.rng.permutation(np.unique(features, axis=0))
        centers = (
            points if len(points) <= self.n_actions else kmeans(points, self.n_actions, RESTARTS, seed=self.rng)[0]
        )
        return vq(features, centers)[0]

    def act(self, observation: np.ndarray) -> int:
        return super().act(observation) if self.words is None else int(self.words[self.row(observation)])

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        if self.words is None:
            super().learn(observation, action, reward, info)
