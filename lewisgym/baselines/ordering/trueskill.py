"""TrueSkill ratings for two players (Herbrich, Minka and Graepel 2006). Features are ignored."""

import math

import numpy as np
from scipy.special import erfcx, ndtr, ndtri

from lewisgym.baselines.ordering.task import OrderingTask
from lewisgym.baselines.ordering.uniform import CANDIDATES, GreedyPairs


class TrueSkill(GreedyPairs):
    """Asks for the pair whose μ ± 3σ intervals have the greatest overlap / union × the wider one's length.

    The draw margin follows the share of ties so far, and so is 0 where there are none.
    """

    mu, sigma, beta, tau = 25.0, 25 / 3, 25 / 6, 25 / 300

    def __init__(self, task: OrderingTask, seed: int | None, candidates: int | None = CANDIDATES) -> None:
        super().__init__(task, seed, candidates)
        n_items, self.n_ties = len(task.features), 0
        self.means, self.variances = np.full(n_items, float(self.mu)), np.full(n_items, float(self.sigma**2))

    def value(self, pairs: np.ndarray) -> np.ndarray:
        (first, second), reach = np.ascontiguousarray(pairs.T), 3 * np.sqrt(self.variances)
        one, other, apart = reach[first], reach[second], np.abs(self.means[first] - self.means[second])
        # Where one interval holds the other, the centers count as just far enough apart for their ends to meet.
        apart = np.maximum(apart, np.abs(one - other))
        return (one + other - apart) / (one + other + apart) * 2 * np.maximum(one, other)

    def update(self, winner: int, loser: int, tie: bool) -> None:
        super().update(winner, loser, tie)
        self.n_ties += tie
        variances = [self.variances.item(item) + self.tau**2 for item in (winner, loser)]
        c = math.sqrt(2 * self.beta**2 + sum(variances))
        draw_margin = math.sqrt(2) * self.beta * ndtri((1 + self.n_ties / (self.n_judgments + 1)) / 2)
        t, margin = (self.means[winner] - self.means[loser]) / c, draw_margin / c
        if tie:
            v, w = _after_tie(t, margin)
        else:
            v = math.sqrt(2 / math.pi) / erfcx((margin - t) / math.sqrt(2))  # φ(t - margin) / Φ(t - margin)
        for item, sign, variance in zip((winner, loser), (1, -1), variances, strict=True):
            self.means[item] += sign * variance / c * v
            share = variance / c**2
            self.variances[item] = variance * (1 - (share * w if tie else share * v * (v + t - margin)))

    def scores(self) -> np.ndarray:
        return self.means.copy()

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.full(len(features), self.mu)


def _after_tie(t: float, margin: float) -> tuple[float, float]:
    """Return the paper's v and w for a draw. They are worked out in the lower tail, where Φ is exact."""
    low, high = -margin - abs(t), margin - abs(t)
    at_low, at_high = (math.exp(-(end**2) / 2) / math.sqrt(2 * math.pi) for end in (low, high))
    chance = ndtr(high) - ndtr(low)
    v = (at_low - at_high) / chance
    return math.copysign(v, -t), v**2 + (high * at_high - low * at_low) / chance
