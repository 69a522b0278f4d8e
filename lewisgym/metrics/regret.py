"""What theory says of regret: each function gives the c of a term c · ln T."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.metrics.inputs import in_one_order


def divergence(p: np.ndarray, q: Any, sigma: float | None = None) -> np.ndarray:
    """KL(p, q) in nats between rewards of means p < q: Bernoulli, or Gaussian with a `sigma`."""
    gap = q - p
    if sigma is not None:
        return gap**2 / (2 * sigma**2)
    # log1p keeps the digits of close means, and Pinsker's inequality catches those that are closer still.
    successes = p * np.log1p(-gap / q, out=np.zeros_like(gap), where=gap < q)
    failures = (1 - p) * np.log1p(np.divide(gap, 1 - q, out=np.full_like(gap, np.inf), where=q < 1))
    return np.maximum(successes + failures, 2 * gap**2)


def lai_robbins(means: Any, sigma: float | None = None) -> Any:
    """(...) Σ Δ / KL(μ, μ*) over the worse of (..., arms): the asymptotic lower bound for a learner with no tree."""
    return unchecked_lai_robbins(_means(in_one_order({"means": means})["means"], sigma), sigma)


def cluster_term(means: Any, clusters: Any, sigma: float | None = None) -> Any:
    """(...) the leading term of Carlsson et al.'s (2021) upper bound for `tsc`; `clusters` names each arm's cluster.

    It is NaN unless every arm of the best cluster beats every other arm.
    """
    means, clusters = in_one_order({"means": means, "clusters": clusters}).values()
    each = np.vectorize(lambda own, groups: unchecked_cluster_term(own, groups, sigma), signature="(n),(n)->()")
    clusters = to_numpy(clusters)
    return each(_means(means, sigma), np.unique(clusters, return_inverse=True)[1].reshape(clusters.shape))[()]


def _means(means: Any, sigma: float | None) -> np.ndarray:
    means = checks.table("means", means)
    if sigma is None:
        checks.refuse("means", means, (means < 0) | (means > 1), "be from 0 to 1 unless sigma is given")
    return means


def unchecked_lai_robbins(means: np.ndarray, sigma: float | None) -> Any:
    """Return `lai_robbins` of (..., arms) means that are known to be valid."""
    best, terms = means.max(-1, keepdims=True).repeat(means.shape[-1], -1), np.zeros(means.shape)
    worse = means < best
    terms[worse] = (best - means)[worse] / divergence(means[worse], best[worse], sigma)
    return terms.sum(-1)


def unchecked_cluster_term(means: np.ndarray, clusters: np.ndarray, sigma: float | None) -> float:
    """`cluster_term` of (arms,) means that are known to be valid, and clusters that are numbered from 0."""
    inside = clusters == clusters[means.argmax()]
    tops = np.full(clusters.max() + 1, -np.inf)
    np.maximum.at(tops, clusters[~inside], means[~inside])
    tops, worst = tops[np.isfinite(tops)], means[inside].min()
    if (tops >= worst).any():
        return float("nan")
    return float(((means.max() - tops) / divergence(tops, worst, sigma)).sum()) + unchecked_lai_robbins(
        means[inside], sigma
    )
