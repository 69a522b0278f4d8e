"""The agents that fit the logistic model. Between refits θ stays, and H takes rank-one updates."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.games.pairs import AllPairs
from lewisgym.jit import vectorized
from lewisgym.solvers.logistic import Regression
from lewisgym.solvers.uncertainty import most_uncertain, shrink, slope

FIRST_RANDOM = 10
CANDIDATES, MAX_CANDIDATES = 20_000, 5 * 10**6
MAX_REFIT, MAX_DRAWS = 10**6, 1000


class Uniform:
    """A random pair. The other agents start so too, and then follow their own `_best`."""

    def __init__(self, features: np.ndarray, pairs: AllPairs, rng: np.random.Generator, hybrid: bool = False) -> None:
        self.pairs, self.rng = pairs, rng
        self.regression = Regression(features, checks.flag("hybrid", hybrid))
        self.told = 0

    def choose(self) -> tuple[int, int]:
        return self._random() if self.told < FIRST_RANDOM else self._best()

    def learn(self, winner: int, loser: int) -> None:
        self.told += 1
        self.pairs.take(winner, loser)
        self.regression.add(winner, loser)

    def scores(self) -> np.ndarray:
        return self.regression.scores()

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.regression.predict(features)

    def _random(self) -> tuple[int, int]:
        first, second = self.pairs.draw(self.rng, 1)[0].tolist()
        return first, second

    def _best(self) -> tuple[int, int]:
        return self._random()


class Random(Uniform):
    """Any action of the environment, even one that wastes the round."""

    def _random(self) -> tuple[int, int]:
        return divmod(int(self.rng.integers(self.pairs.n_items**2)), self.pairs.n_items)


class Guro(Uniform):
    """The greatest σ'(θᵀz)·√(zᵀH⁻¹z). No outcome changes that before the next refit, so it plans that far."""

    def __init__(self, features: np.ndarray, pairs: AllPairs, rng: np.random.Generator, refit: int = 10) -> None:
        super().__init__(features, pairs, rng)
        self._refit = checks.whole("refit", refit, high=MAX_REFIT)
        self._plan: list[list[int]] = []

    def learn(self, winner: int, loser: int) -> None:
        super().learn(winner, loser)
        if self._plan and not (winner in (planned := self._plan.pop()) and loser in planned):
            self._plan.clear()

    def _best(self) -> tuple[int, int]:
        if not self._plan:
            estimate = self.regression.estimate(keep=True)
            self._plan = most_uncertain(self.regression.features, estimate, self.pairs, self._refit)[0][::-1].tolist()
        first, second = self._plan[-1]
        return first, second


class GuroHybrid(Guro):
    """GURO with a score ζ of each item's own, for what the features miss."""

    def __init__(self, features: np.ndarray, pairs: AllPairs, rng: np.random.Generator, refit: int = 10) -> None:
        super().__init__(features, pairs, rng, refit)
        self.regression = Regression(features, hybrid=True)


class Candidates:
    """All the pairs that can be asked or, where they are more than `most`, that many new random ones each time."""

    def __init__(self, pairs: AllPairs, rng: np.random.Generator, most: int) -> None:
        self._pairs, self._rng, self._most = pairs, rng, checks.whole("candidates", most, high=MAX_CANDIDATES)
        self._listed = np.zeros((0, 2), dtype=np.int64)

    def best(self, value: Any) -> tuple[int, int]:
        """The pair with the greatest `value`, a function of a (pairs, 2) array. Ties go to a random one."""
        if self._pairs.size > self._most:
            pairs = self._pairs.draw(self._rng, self._most)
        elif len(pairs := self._listed) != self._pairs.size:
            self._listed = pairs = self._pairs.listed()
        values = value(pairs)
        tied = np.flatnonzero(values == values.max())
        first, second = pairs[tied[int(self._rng.random() * len(tied))]].tolist()
        return first, second


class Laplace(Uniform, ABC):
    """Keeps the Laplace posterior as whitened items: zᵀH⁻¹z = |y_i - y_j|² + own_i + own_j."""

    def __init__(
        self,
        features: np.ndarray,
        pairs: AllPairs,
        rng: np.random.Generator,
        refit: int = 10,
        candidates: int = CANDIDATES,
    ) -> None:
        super().__init__(features, pairs, rng)
        self._refit, self._due = checks.whole("refit", refit, high=MAX_REFIT), 0
        self._candidates = Candidates(pairs, rng, candidates)

    def learn(self, winner: int, loser: int) -> None:
        super().learn(winner, loser)
        if self.told < self._due:
            shrink(self._whitened, self._own, winner, loser, slope(self._scores[winner] - self._scores[loser]))

    def _best(self) -> tuple[int, int]:
        if self.told >= self._due:
            estimate, self._due = self.regression.estimate(keep=True), self.told + self._refit
            self._scores: np.ndarray = estimate.scores
            self._whitened: np.ndarray = self.regression.features @ estimate.root
            self._own: np.ndarray = estimate.own.copy()
        return self._candidates.best(self._values)

    @abstractmethod
    def _values(self, pairs: np.ndarray) -> np.ndarray:
        """(pairs,) of which the greatest is asked."""


class Bald(Laplace):
    """The information that the outcome gives about θ, in the approximation of Houlsby et al."""

    def _values(self, pairs: np.ndarray) -> np.ndarray:
        m, v = moments(self._scores, self._whitened, self._own, pairs)
        logit = np.abs(m) / np.sqrt(1 + np.pi * v / 8)
        odds = np.exp(-logit)
        entropy = (np.log1p(odds) + logit * odds / (1 + odds)) / math.log(2)
        c2 = 4 * math.log(2)
        return entropy - np.sqrt(c2 / (v + c2)) * np.exp(-(m**2) / (2 * (v + c2)))


class BayesGuro(Laplace):
    """The greatest variance of σ(θᵀz) over draws from the posterior."""

    def __init__(
        self,
        features: np.ndarray,
        pairs: AllPairs,
        rng: np.random.Generator,
        refit: int = 10,
        candidates: int = CANDIDATES,
        draws: int = 50,
        prior_mean: Any = None,
        prior_covariance: Any = None,
    ) -> None:
        super().__init__(features, pairs, rng, refit, candidates)
        self._draws = checks.whole("draws", draws, 2, MAX_DRAWS)
        # With θ = Lφ, where LLᵀ is the prior's covariance, φ has a unit ridge.
        n_features = features.shape[1]
        self._scale = np.eye(n_features) if prior_covariance is None else _cholesky(prior_covariance, n_features)
        mean = np.zeros(n_features) if prior_mean is None else checks.table("prior_mean", prior_mean, (n_features,))
        self.regression = Regression(features @ self._scale, center=np.linalg.solve(self._scale, mean))

    def predict(self, features: np.ndarray) -> np.ndarray:
        return super().predict(features @ self._scale)

    def _values(self, pairs: np.ndarray) -> np.ndarray:
        n_items, n_features = self._whitened.shape
        if n_features:
            noise = self._whitened @ self.rng.standard_normal((n_features, self._draws))
        else:
            noise = np.sqrt(self._own)[:, None] * self.rng.standard_normal((n_items, self._draws))
        drawn = self._scores[:, None] + noise
        # A ratio of the items' strengths spares an exponential for each pair and draw, if they do not overflow.
        moderate = np.abs(drawn).max() < 700
        return _disagreement(np.exp(drawn) if moderate else drawn, moderate, pairs)


class Colstim(Uniform):
    """A contextual dueling bandit (Bengs, Saha and Hüllermeier): a perturbed leader and its toughest rival."""

    def __init__(
        self, features: np.ndarray, pairs: AllPairs, rng: np.random.Generator, refit: int = 10, horizon: int = 2000
    ) -> None:
        super().__init__(features, pairs, rng)
        n_items, n_features = features.shape
        self._refit, self._due = checks.whole("refit", refit, high=MAX_REFIT), 0
        self._width = math.sqrt((n_features or n_items) * math.log(checks.whole("horizon", horizon)))
        # Whitened by I + Σ zzᵀ. Items without features are one-hot, with a diagonal design.
        self._whitened, self._own = features.copy(), np.full(n_items, 0.0 if n_features else 1.0)

    def learn(self, winner: int, loser: int) -> None:
        super().learn(winner, loser)
        shrink(self._whitened, self._own, winner, loser, 1.0)

    def _best(self) -> tuple[int, int]:
        if self.told >= self._due:
            self._scores, self._due = self.regression.estimate(keep=True).scores, self.told + self._refit
        norms = np.sqrt(np.einsum("ik,ik->i", self._whitened, self._whitened) + self._own)
        perturbed = self._scores + self.rng.gumbel(size=len(norms)) * norms
        first = int(np.where(self.pairs.items(), perturbed, -np.inf).argmax())
        rivals = np.flatnonzero(self.pairs.partners(first))
        pairs = np.column_stack([rivals, np.full(len(rivals), first)])
        margins, variances = moments(self._scores, self._whitened, self._own, pairs)
        return first, int(rivals[(margins + self._width * np.sqrt(variances)).argmax()])


def _cholesky(covariance: Any, n_features: int) -> np.ndarray:
    """A number stands for that multiple of I."""
    if np.ndim(covariance) == 0:
        return math.sqrt(checks.positive("prior_covariance", covariance)) * np.eye(n_features)
    covariance = checks.table("prior_covariance", covariance, (n_features, n_features))
    if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance)[0] <= 0:
        raise ValueError("prior_covariance must be symmetric and positive definite")
    return np.linalg.cholesky(covariance)


@vectorized
def moments(
    scores: np.ndarray, whitened: np.ndarray, own: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """θᵀz and zᵀH⁻¹z for each pair."""
    margins, variances = np.empty(len(pairs)), np.empty(len(pairs))
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        variance = own[i] + own[j]
        for k in range(whitened.shape[1]):
            variance += (whitened[i, k] - whitened[j, k]) ** 2
        margins[pair], variances[pair] = scores[i] - scores[j], variance
    return margins, variances


@vectorized
def _disagreement(drawn: np.ndarray, as_strengths: bool, pairs: np.ndarray) -> np.ndarray:
    """The variance of each pair's chance of winning. `drawn` is (items, draws): scores, or their exponentials."""
    variances, draws = np.empty(len(pairs)), drawn.shape[1]
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        total = squares = 0.0
        if as_strengths:
            for draw in range(draws):
                chance = drawn[i, draw] / (drawn[i, draw] + drawn[j, draw])
                total, squares = total + chance, squares + chance**2
        else:
            for draw in range(draws):
                chance = 1 / (1 + math.exp(drawn[j, draw] - drawn[i, draw]))
                total, squares = total + chance, squares + chance**2
        variances[pair] = squares / draws - (total / draws) ** 2
    return variances
