"""Correlation clustering: the frontier of well-formed maps, and the consensus of several maps."""

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, to_numpy
from lewisgym.metrics.inputs import in_one_order
from lewisgym.metrics.maps import membership

RESTARTS = 1000


def correlation_clustering(weights: Array, n_terms: int, restarts: int = RESTARTS, seed: int = 0) -> np.ndarray:
    """(..., meanings) the map of `n_terms` terms with the largest sum of (..., meanings, meanings) weights in them.

    The best of local searches that move one meaning at a time. Such moves cannot shift a whole category, so
    only half of the searches start at random; the rest start from the best map, with one category made anew.
    """
    weights = checks.table("weights", in_one_order({"weights": weights})["weights"])
    if weights.ndim < 2 or weights.shape[-1] != weights.shape[-2]:
        raise ValueError(f"weights must be meanings x meanings, not of shape {weights.shape}")
    return np.vectorize(lambda each: _search(each, n_terms, restarts, seed), signature="(n,n)->(n)")(weights)


def _search(weights: np.ndarray, n_terms: int, restarts: int, seed: int) -> np.ndarray:
    from lewisgym.solvers.local_search import improve

    n, n_terms = len(weights), checks.whole("n_terms", n_terms, high=len(weights))
    weights = (weights + weights.T) / 2
    np.fill_diagonal(weights, 0)
    rng = np.random.default_rng(seed)
    best, best_value = np.arange(n) % n_terms, -np.inf
    for search in range(checks.whole("restarts", restarts, high=10**6)):
        words = rng.permutation(np.arange(n) % n_terms)
        if 2 * search >= restarts:
            renewed = np.where(best == words[0], words, best)
            renewed[np.argsort(weights[rng.integers(n)])[-(n // n_terms) :]] = words[0]
            if np.bincount(renewed, minlength=n_terms).all():
                words = renewed
        if (value := improve(weights, words, n_terms)) > best_value:
            best, best_value = words, value
    return best


def frontier_map(similarity: Array, n_terms: int, restarts: int = RESTARTS, seed: int = 0) -> np.ndarray:
    """(..., meanings) the most well-formed map found with `n_terms` terms."""
    similarity = checks.table("similarity", in_one_order({"similarity": similarity})["similarity"])
    return correlation_clustering(similarity - 0.5, n_terms, restarts, seed)


def consensus_map(maps: Array, n_terms: int | None = None, restarts: int = RESTARTS, seed: int = 0) -> np.ndarray:
    """(..., meanings) the map that agrees most with (..., maps, meanings) on which pairs share a word.

    It has `n_terms` terms: by default the maps' median number.
    """
    if hasattr(maps, "columns"):
        maps = [row for _, row in maps.iterrows()]
    maps = to_numpy(in_one_order({"maps": maps})["maps"])
    if maps.ndim < 2 or not maps.size:
        raise ValueError("maps must be (maps, meanings), with at least one map")
    if maps.ndim > 2:
        return np.stack([consensus_map(group, n_terms, restarts, seed) for group in maps])
    members = [membership(words).astype(np.float32) for words in maps]
    if n_terms is None:
        n_terms = int(np.median([member.shape[1] for member in members]))
    stacked = np.concatenate(members, axis=1)
    return correlation_clustering(2 * stacked @ stacked.T - len(members), n_terms, restarts, seed)
