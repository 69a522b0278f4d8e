"""k-means on a line, inside many clusters at once. The points are sorted, so a cluster is a run of them."""

import numpy as np

LLOYD_STEPS = 100
SINGLY = 8
"""Once a cluster has this many centers, it gains an eighth more at a time, so that the cost grows as ln k."""


def split_by_kmeans(x: np.ndarray, outer: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Where the clusters start once each of those that start at `outer` is split in k, or into single points."""
    seeds = _seeds(x, outer, k, rng)
    owner = outer.searchsorted(seeds, side="right")
    free = 1 + np.flatnonzero(owner[1:] == owner[:-1])
    edges = np.append(outer[owner - 1], len(x))
    edges[free] = seeds[free]
    centers, sums = x[seeds], np.append(0, np.cumsum(x))
    for step in range(LLOYD_STEPS):
        moved = edges.copy()
        moved[free] = x.searchsorted((centers[free - 1] + centers[free]) / 2)
        while len(emptied := np.flatnonzero(np.diff(moved) <= 0)):
            moved[emptied], moved[emptied + 1] = edges[emptied], edges[emptied + 1]
        if step and (moved == edges).all():
            break
        edges = moved
        centers = np.diff(sums[edges]) / np.diff(edges)
    return edges[:-1]


def _seeds(x: np.ndarray, outer: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """The points that k-means++ starts from: each is drawn by its squared distance to the nearest so far."""
    sizes = np.diff(outer, append=len(x))
    clusters = np.arange(len(outer))
    owner = clusters.repeat(sizes)
    chosen = (sizes <= k)[owner]
    chosen[outer + rng.integers(sizes)] = True
    while True:
        have = np.add.reduceat(chosen, outer)
        drawing = clusters.repeat(np.minimum(np.minimum(sizes, k) - have, 1 + have // SINGLY))
        if not len(drawing):
            return np.flatnonzero(chosen)
        left = np.maximum.accumulate(np.where(chosen, np.arange(len(x)), 0))
        right = np.minimum.accumulate(np.where(chosen, np.arange(len(x)), len(x) - 1)[::-1])[::-1]
        gaps = [np.where(chosen[near] & (owner[near] == owner), abs(x - x[near]), np.inf) for near in (left, right)]
        weights = np.minimum(*gaps) ** 2 + np.where(chosen, 0, 1e-100)  # Equal points can still be drawn.
        # Each cluster's weights sum to 1, so that small clusters keep their digits in the running sum.
        weights /= np.maximum(np.add.reduceat(weights, outer), 1e-100)[owner]
        running = np.append(0, weights.cumsum())
        drawn = running.searchsorted(running[outer[drawing]] + rng.random(len(drawing)), side="right") - 1
        chosen[np.minimum(drawn, (outer + sizes - 1)[drawing])] = True
