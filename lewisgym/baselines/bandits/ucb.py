"""UCB1 (Auer, Cesa-Bianchi and Fischer 2002)."""

import math
from typing import Any

import numpy as np

from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.bandits.index import IndexPolicy


@accelerated("kernels.bandits.loop:ucb")
class UCB1(IndexPolicy):
    """Pulls each arm once, and then the arm with the highest mean + σ √(2 ln t / count). σ is 1 unless it is given."""

    def index(self, nodes: np.ndarray, observation: Any) -> np.ndarray:
        counts = self.counts[nodes]
        if np.count_nonzero(counts) < len(nodes):
            return np.where(counts == 0, np.inf, 0)
        bonus = np.sqrt(2 * math.log(counts.sum()) / counts)
        return self.totals[nodes] / counts + self.exploration * (self.task.sigma or 1.0) * bonus
