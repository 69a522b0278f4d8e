"""The Constrained Game Explorer: AdaGrad plays the proportions against the most confusing instance.

AdaGrad needs H^(-1/2) U. Since H^(-1/2) = 2/π ∫ (H + s²)⁻¹ ds over s > 0, and H grows by one outer product a step,
the inverses at a few values of s are kept by rank-one updates. That costs K² a step, and no eigendecomposition.
"""

import math

import numpy as np

from lewisgym.baselines.constrained.projection import Region, project
from lewisgym.games.polytope import Vertex
from lewisgym.jit import kernel
from lewisgym.solvers.confusion import BERNOULLI, kl, nearest

RIDGE = 0.1
# The midpoint rule in u, where s = √RIDGE sinh u, is right to five digits for eigenvalues up to 10⁸.
NODES, SPACING = 32, 0.75
_U = SPACING * (np.arange(NODES) + 0.5)
_WIDTHS = 2 / np.pi * SPACING * np.sqrt(RIDGE) * np.cosh(_U)
EDGE = 1e-9


def first_inverses(n_arms: int) -> np.ndarray:
    """(arms, arms, nodes) (H + s²)⁻¹ for H = RIDGE · I."""
    return np.eye(n_arms)[..., None] / (RIDGE * np.cosh(_U) ** 2)


@kernel
def ascend(
    vertex: Vertex,
    counts: np.ndarray,
    means: np.ndarray,
    variance: float,
    pulls: int,
    inverses: np.ndarray,
    region: Region,
    weights: np.ndarray,
) -> None:
    """One round of the game, which moves `weights`."""
    confusing, gains = np.empty(len(means)), np.empty(len(means))
    nearest(vertex, means, weights, variance, confusing)
    log_time = math.log(pulls)
    for arm in range(len(means)):
        mean, level, other = means[arm], log_time / counts[arm], confusing[arm]
        if variance == BERNOULLI:
            low, high = 1 - upper_mean(1 - mean, level), upper_mean(mean, level)
            other = min(max(other, EDGE), 1 - EDGE)
        else:
            low, high = mean - math.sqrt(2 * variance * level), mean + math.sqrt(2 * variance * level)
        gains[arm] = max(level, kl(low, other, variance), kl(high, other, variance))
    whiten(inverses, gains)
    for arm in range(len(means)):
        weights[arm] += gains[arm] / math.sqrt(2)
    project(region, weights)


@kernel
def whiten(inverses: np.ndarray, gains: np.ndarray) -> None:
    """Add UUᵀ to H, and replace U, the `gains`, by H^(-1/2) U."""
    n = len(gains)
    solved, shrink = np.zeros((n, NODES)), np.zeros(NODES)
    for a in range(n):
        for b in range(n):
            gain = gains[b]
            for node in range(NODES):
                solved[a, node] += inverses[a, b, node] * gain
        for node in range(NODES):
            shrink[node] += gains[a] * solved[a, node]
    for node in range(NODES):
        shrink[node] = 1 / (1 + shrink[node])
    for a in range(n):
        whitened = 0.0
        for node in range(NODES):
            whitened += _WIDTHS[node] * solved[a, node] * shrink[node]
        gains[a] = whitened
        for b in range(n):
            for node in range(NODES):
                inverses[a, b, node] -= solved[a, node] * solved[b, node] * shrink[node]


@kernel
def upper_mean(mean: float, level: float) -> float:
    """The largest x with KL(mean, x) ≤ level, for Bernoulli arms. Newton's method on its logit, where KL is convex."""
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
