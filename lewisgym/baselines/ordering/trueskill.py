"""TrueSkill ratings for two players and no draws (Herbrich, Minka and Graepel). Features are ignored."""

import math

import numpy as np
from scipy.special import erfcx

from lewisgym.baselines.ordering.learners import CANDIDATES, Candidates, Uniform
from lewisgym.games.pairs import AllPairs

MEAN = 25.0
SPREAD, PERFORMANCE, DRIFT = MEAN / 3, MEAN / 6, MEAN / 300


class TrueSkill(Uniform):
    """Asks for the pair whose μ ± 3σ intervals have the greatest overlap / union × the wider one's length."""

    def __init__(
        self, features: np.ndarray, pairs: AllPairs, rng: np.random.Generator, candidates: int = CANDIDATES
    ) -> None:
        super().__init__(features, pairs, rng)
        self._candidates = Candidates(pairs, rng, candidates)
        self._means, self._variances = np.full(len(features), MEAN), np.full(len(features), SPREAD**2)

    def learn(self, winner: int, loser: int) -> None:
        super().learn(winner, loser)
        variances = [self._variances.item(item) + DRIFT**2 for item in (winner, loser)]
        c = math.sqrt(2 * PERFORMANCE**2 + sum(variances))
        t = (self._means[winner] - self._means[loser]) / c
        v = math.sqrt(2 / math.pi) / erfcx(-t / math.sqrt(2))  # φ(t) / Φ(t)
        for item, sign, variance in zip((winner, loser), (1, -1), variances, strict=True):
            self._means[item] += sign * variance / c * v
            self._variances[item] = variance * (1 - variance / c**2 * v * (v + t))

    def scores(self) -> np.ndarray:
        return self._means.copy()

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.full(len(features), MEAN)

    def _best(self) -> tuple[int, int]:
        return self._candidates.best(self._values)

    def _values(self, pairs: np.ndarray) -> np.ndarray:
        (first, second), reach = np.ascontiguousarray(pairs.T), 3 * np.sqrt(self._variances)
        one, other, apart = reach[first], reach[second], np.abs(self._means[first] - self._means[second])
        # Where one interval holds the other, the centers count as just far enough apart for their ends to meet.
        apart = np.maximum(apart, np.abs(one - other))
        return (one + other - apart) / (one + other + apart) * 2 * np.maximum(one, other)
