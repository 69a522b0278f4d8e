"""A ridge regression of reward on context in every node: B = I + Σxxᵀ and m = B⁻¹Σrx."""

import math

import numpy as np

from lewisgym.baselines.bandits.learner import Learner
from lewisgym.jit import called


@called
def predict(learner: Learner, first: int, x: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> None:
    """Write xᵀm and √(xᵀB⁻¹x) for as many nodes as `means` has room for, from `first` on."""
    n = len(means)
    for node in range(n):
        means[node] = deviations[node] = 0.0
    for i in range(len(x)):
        _add(means, x[i], learner.weights[i, first:])
        _add(deviations, x[i] * x[i], learner.covariance[i, i, first:])
        for j in range(i):
            _add(deviations, 2 * x[i] * x[j], learner.covariance[i, j, first:])
    for node in range(n):
        deviations[node] = math.sqrt(max(deviations[node], 0.0))


@called
def _add(sums: np.ndarray, factor: float, terms: np.ndarray) -> None:
    for node in range(len(sums)):
        sums[node] += factor * terms[node]


@called
def update(learner: Learner, node: int, x: np.ndarray, reward: float) -> None:
    """Sherman and Morrison's rank-one update. Only the lower triangle of B⁻¹ is kept."""
    weights, covariance, gain = learner.weights, learner.covariance, learner.scratch[0]
    variance, surprise = 1.0, reward
    for i in range(len(x)):
        gain[i] = covariance[i, i, node] * x[i]
        for j in range(i):
            gain[i] += covariance[i, j, node] * x[j]
            gain[j] += covariance[i, j, node] * x[i]
    for i in range(len(x)):
        variance += gain[i] * x[i]
        surprise -= weights[i, node] * x[i]
    for i in range(len(x)):
        step = gain[i] / max(variance, 1.0)
        weights[i, node] += step * surprise
        for j in range(i + 1):
            covariance[i, j, node] -= step * gain[j]
