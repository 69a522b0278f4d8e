"""The Constrained Game Explorer (Carlsson, Basu, Johansson and Dubhashi 2024)."""

import math
from typing import Any

import numpy as np

from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.constrained.sampling import SamplingRule
from lewisgym.jit import kernel, subroutine
from lewisgym.solvers.confusion import BERNOULLI_ARMS, kl, nearest
from lewisgym.solvers.projection import project

RIDGE, EDGE = 0.1, 1e-9


@accelerated("kernels.constrained:game_explorer")
class CGE(SamplingRule):
    """Tracks the proportions that AdaGrad plays against the most confusing instance.

    `exploration` multiplies the ln t of the confidence intervals.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        self.gain_products = RIDGE * np.eye(task.n_arms)

    def choose_arm(self) -> int:
        self.ascend(self.gains(self.best_response()))
        return self.track(self.weights)

    def best_response(self) -> np.ndarray:
        """Return λ, the (arms,) means that are hardest to tell from the empirical ones under `weights`."""
        evidence, confusing = self.evidence, np.empty(len(self.weights))
        nearest(evidence.vertex, evidence.means, self.weights, evidence.rule.variance, confusing)
        return confusing

    def gains(self, confusing: np.ndarray) -> np.ndarray:
        """Return U, the (arms,) optimistic gain of each arm against λ."""
        evidence, variance = self.evidence, self.evidence.rule.variance
        levels = self.exploration * math.log(evidence.pulls) / evidence.counts
        arms = zip(evidence.means, confusing, levels, strict=True)
        return np.array([optimistic_gain(mean, other, level, variance) for mean, other, level in arms])

    def ascend(self, gains: np.ndarray) -> None:
        """Take AdaGrad's step: w becomes the projection of w + H^(-1/2) U / √2, where H = 0.1 I + ΣUUᵀ."""
        self.gain_products += np.outer(gains, gains)
        values, vectors = np.linalg.eigh(self.gain_products)
        self.weights += vectors @ (gains @ vectors / np.sqrt(2 * np.maximum(values, RIDGE)))
        project(self.region, self.weights)


@kernel
def optimistic_gain(mean: float, other: float, level: float, variance: float) -> float:
    """Return the largest KL(x, other) over the x with KL(mean, x) ≤ level, and at least `level`."""
    if variance == BERNOULLI_ARMS:
        low, high = 1 - upper_mean(1 - mean, level), upper_mean(mean, level)
        other = min(max(other, EDGE), 1 - EDGE)
    else:
        low, high = mean - math.sqrt(2 * variance * level), mean + math.sqrt(2 * variance * level)
    return max(level, kl(low, other, variance), kl(high, other, variance))


@subroutine
def upper_mean(mean: float, level: float) -> float:
    """Return the largest Bernoulli mean x with KL(mean, x) ≤ level, by Newton's method on its logit."""
    if mean >= 1:
        return 1.0
    if mean <= 0:
        return -math.expm1(-level)
    entropy = -mean * math.log(mean) - (1 - mean) * math.log1p(-mean)
    logit = math.log(mean / (1 - mean)) + math.sqrt(2 * level / (mean * (1 - mean)))
    for _ in range(50):
        odds = math.exp(-logit)
        step = ((1 - mean) * logit + math.log1p(odds) - entropy - level) / (1 / (1 + odds) - mean)
        logit -= step
        if abs(step) < 1e-4:
            break
    return 1 / (1 + math.exp(-logit))
