"""The nearest instance under which a neighbor is as good as the best policy. Divergences are in nats.

`variance` is σ² for Gaussian arms, and `BERNOULLI_ARMS` for Bernoulli arms.
"""

import math

import numpy as np

from lewisgym.games.constrained import Problem
from lewisgym.games.polytope import ROUNDING, Vertex
from lewisgym.jit import kernel, subroutine

BERNOULLI_ARMS = 0.0
LEAST_WEIGHT = 1e-15
"""Stands in for a weight of zero, at which an arm's mean moves for free."""


def variance_of(problem: Problem) -> float:
    return BERNOULLI_ARMS if problem.bernoulli else float(problem.sigma) ** 2


@subroutine
def kl(mean: float, other: float, variance: float) -> float:
    if variance != BERNOULLI_ARMS:
        return (mean - other) ** 2 / (2 * variance)
    other = min(max(other, 1e-300), 1 - 1e-16)
    # With log1p, close means keep their digits.
    ones = mean * math.log1p(max((mean - other) / other, -1 + 1e-16))
    return max(ones + (1 - mean) * math.log1p(max((other - mean) / (1 - other), -1 + 1e-16)), 0.0)


@subroutine
def is_beaten(vertex: Vertex, means: np.ndarray) -> bool:
    """Whether a neighbor is better. It asks for twice the margin of `Polytope.best`, which then surely moves."""
    beaten = False
    for edge in range(len(vertex.arms)):
        lead = 0.0
        for k in range(vertex.arms.shape[1]):
            term = vertex.steps[edge, k] * means[vertex.arms[edge, k]]
            lead += term + 2 * ROUNDING * abs(term)
        beaten |= lead < 0
    return beaten


@subroutine
def confuse(
    vertex: Vertex, edge: int, means: np.ndarray, weights: np.ndarray, variance: float, found: np.ndarray
) -> float:
    """The least Σ w_a KL(μ_a, λ_a) over λ with λᵀv = 0, for one edge's v; 0 if the neighbor is no worse.

    `found` is (4, width). For each arm of the edge it receives λ_a, KL(μ_a, λ_a) and -dλ_a/dγ / v_a, and at
    [3, 0] the multiplier γ of λᵀv = 0. These give the distance's slope and curvature in w.
    """
    arms, steps, width = vertex.arms, vertex.steps, vertex.arms.shape[1]
    lead = spread = 0.0
    for k in range(width):
        mean = found[0, k] = means[arms[edge, k]]
        found[1, k] = 0.0
        own = variance if variance != BERNOULLI_ARMS else max(mean * (1 - mean), 1e-3)
        found[2, k] = own / max(weights[arms[edge, k]], LEAST_WEIGHT)
        lead += steps[edge, k] * mean
        spread += steps[edge, k] ** 2 * found[2, k]
    if lead <= 0:
        return 0.0
    found[3, 0] = gamma = lead / spread
    if variance != BERNOULLI_ARMS:
        for k in range(width):
            shift = gamma * steps[edge, k] * found[2, k]
            found[0, k] -= shift
            found[1, k] = shift**2 * (0.5 / variance)
        return lead * gamma / 2

    # λᵀv falls as γ grows: Newton's method, kept inside a bracket.
    low, high = 0.0, np.inf
    for _ in range(200):
        left = slope = 0.0
        for k in range(width):
            mean, weight = means[arms[edge, k]], max(weights[arms[edge, k]], LEAST_WEIGHT)
            c = gamma * steps[edge, k] / weight
            root = max(math.sqrt((1 + c - 2 * mean * c) ** 2 + 4 * c * c * mean * (1 - mean)), 1e-150)
            found[0, k] = moved = min(2 * mean / (1 + c + root) if c > -1 else (1 + c - root) / (2 * c), 1.0)
            found[2, k] = moved * (1 - moved) / (root * weight)
            left += steps[edge, k] * moved
            slope += steps[edge, k] ** 2 * found[2, k]
        low, high = (gamma, high) if left > 0 else (low, gamma)
        if abs(left) <= 1e-12 * lead + 1e-16 or low >= (1 - 1e-15) * high:
            break
        newton = gamma + left / slope
        gamma = newton if low < newton < min(high, 16 * gamma) else min((low + high) / 2, 16 * gamma)
    found[3, 0], distance = gamma, 0.0
    for k in range(width):
        found[1, k] = kl(means[arms[edge, k]], found[0, k], variance)
        distance += weights[arms[edge, k]] * found[1, k]
    return distance


@kernel
def nearest(vertex: Vertex, means: np.ndarray, weights: np.ndarray, variance: float, confusing: np.ndarray) -> float:
    """D(w), the least distance over the neighbors. `confusing` receives its λ."""
    found = np.empty((4, vertex.arms.shape[1]))
    least = np.inf
    for edge in range(len(vertex.arms)):
        distance = confuse(vertex, edge, means, weights, variance, found)
        if distance < least:
            least = distance
            for arm in range(len(means)):
                confusing[arm] = means[arm]
            for k in range(found.shape[1]):
                confusing[vertex.arms[edge, k]] = found[0, k]
    return least
