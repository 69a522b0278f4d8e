"""What theory says of regret: each function gives the c of a term c · ln T."""

import numpy as np


def divergence(p: np.ndarray, q: float, sigma: float | None = None) -> np.ndarray:
    """KL(p, q) in nats between rewards of means p < q: Bernoulli, or Gaussian with a `sigma`."""
    gap = q - p
    if sigma is not None:
        return gap**2 / (2 * sigma**2)
    if q == 1:
        return np.full_like(gap, np.inf)
    # log1p keeps the digits of close means, and Pinsker's inequality catches those that are closer still.
    successes = p * np.log1p(-gap / q, out=np.zeros_like(gap), where=gap < q)
    return np.maximum(successes + (1 - p) * np.log1p(gap / (1 - q)), 2 * gap**2)


def lai_robbins(means: np.ndarray, sigma: float | None = None) -> float:
    """Σ Δ / KL(μ, μ*) over the worse arms: the asymptotic lower bound for a learner that has no tree."""
    means = np.asarray(means, dtype=float)
    best = means.max()
    worse = means[means < best]
    return float(((best - worse) / divergence(worse, best, sigma)).sum())


def cluster_term(means: np.ndarray, clusters: np.ndarray, sigma: float | None = None) -> float:
    """The leading term of Carlsson et al.'s (2021) upper bound for `tsc`. `clusters` numbers each arm's cluster.

    NaN unless every arm of the best cluster beats every other arm.
    """
    means, clusters = np.asarray(means, dtype=float), np.asarray(clusters)
    inside = clusters == clusters[means.argmax()]
    tops = np.full(clusters.max() + 1, -np.inf)
    np.maximum.at(tops, clusters[~inside], means[~inside])
    tops, worst = tops[np.isfinite(tops)], means[inside].min()
    if (tops >= worst).any():
        return float("nan")
    return float(((means.max() - tops) / divergence(tops, worst, sigma)).sum()) + lai_robbins(means[inside], sigma)
