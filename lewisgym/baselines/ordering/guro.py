"""Greedy uncertainty reduction for ordering (Bergström, Carlsson, Dubhashi and Johansson 2024).

Item i scores θᵀx_i, and beats j with probability σ(θᵀz), where z = x_i - x_j. H = I + Σ σ'(θᵀz) zzᵀ.
"""

import math
from typing import Any

import numpy as np
from scipy.special import expit

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerated, accelerator_of
from lewisgym.baselines.ordering.task import OrderingTask
from lewisgym.baselines.ordering.uniform import CANDIDATES, PosteriorPairs
from lewisgym.solvers.logistic import Regression

MAX_DRAWS = 1000


@accelerated("kernels.ordering:LazySearch")
class GURO(PosteriorPairs):
    """Asks for the pair with the greatest σ'(θᵀz)·√(zᵀH⁻¹z), among all pairs."""

    def __init__(self, task: OrderingTask, seed: int | None, refit: int = 10) -> None:
        super().__init__(task, seed, refit, candidates=None)
        accelerator = accelerator_of(type(self))
        self.lazy_search = accelerator and accelerator()

    def value(self, pairs: np.ndarray) -> np.ndarray:
        margins = self.posterior.margins(pairs)
        return expit(margins) * expit(-margins) * np.sqrt(self.posterior.variances(pairs))

    def choose(self) -> tuple[int, int]:
        if self.lazy_search:
            return self.lazy_search.next_pair(self.posterior, self.pairs, self.refit)
        first, second = sorted(super().choose(), key=self.posterior.scores.item)
        return first, second


@accelerated("kernels.ordering:LazySearch")
class HybridGURO(GURO):
    """GURO with scores θᵀx_i + ζ_i, where ζ_i is for what the features miss."""

    def __init__(self, task: OrderingTask, seed: int | None, refit: int = 10) -> None:
        super().__init__(task, seed, refit)
        self.regression = Regression(task.features, hybrid=True)


@accelerated("kernels.ordering:variances_of_chances")
class BayesGURO(PosteriorPairs):
    """Asks for the pair with the greatest variance of σ(θᵀz) over `draws` from the posterior.

    The prior on θ is N(`prior_mean`, `prior_covariance`), which is N(0, I) by default. A number stands for that
    multiple of I.
    """

    def __init__(
        self,
        task: OrderingTask,
        seed: int | None,
        refit: int = 10,
        candidates: int | None = CANDIDATES,
        draws: int = 50,
        prior_mean: Any = None,
        prior_covariance: Any = None,
    ) -> None:
        super().__init__(task, seed, refit, candidates)
        self.draws = checks.whole("draws", draws, 2, MAX_DRAWS)
        # With θ = Lφ, where LLᵀ is the prior's covariance, φ has a unit ridge.
        n_features = task.features.shape[1]
        self._scale = _cholesky(1 if prior_covariance is None else prior_covariance, n_features)
        mean = np.zeros(n_features) if prior_mean is None else checks.table("prior_mean", prior_mean, (n_features,))
        self.regression = Regression(task.features @ self._scale, center=np.linalg.solve(self._scale, mean))
        self._accelerator = accelerator_of(type(self))

    def choose(self) -> tuple[int, int]:
        self.drawn = self.posterior.sample(self.rng, self.draws)
        """(items, draws) scores."""
        return super().choose()

    def value(self, pairs: np.ndarray) -> np.ndarray:
        if self._accelerator:
            return self._accelerator(self.drawn, pairs)
        return expit(self.drawn[pairs[:, 0]] - self.drawn[pairs[:, 1]]).var(1)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return super().predict(features @ self._scale)


def _cholesky(covariance: Any, n_features: int) -> np.ndarray:
    if np.ndim(covariance) == 0:
        return math.sqrt(checks.positive("prior_covariance", covariance)) * np.eye(n_features)
    covariance = checks.table("prior_covariance", covariance, (n_features, n_features))
    if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance)[0] <= 0:
        raise ValueError("prior_covariance must be symmetric and positive definite")
    return np.linalg.cholesky(covariance)
