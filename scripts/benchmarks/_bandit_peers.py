"""The bandit agents as a competent user writes them: NumPy, vectorized over seeds.

Every cluster of a level has the same size, so that the arms are a (seeds, clusters, ..., arms) array.
"""

import numpy as np


def counting(name: str, means: np.ndarray, horizon: int) -> np.ndarray:
    """Each seed's regret. `means` is (seeds, *branching), and the tree has a level for each branching."""
    rng = np.random.default_rng(0)
    seeds = np.arange(len(means))
    counts = [np.zeros(means.shape[:level]) for level in range(2, means.ndim + 1)]
    totals = [np.zeros_like(level) for level in counts]
    best, regret = means.reshape(len(means), -1).max(1), np.zeros(len(means))
    for round in range(horizon):
        path: tuple[np.ndarray, ...] = (seeds,)
        visits = np.full(len(means), round)
        for count, total in zip(counts, totals, strict=True):
            n, wins = (count[path], total[path]) if len(path) > 1 else (count, total)
            if name == "tsmax" and len(path) == 1:
                leader = ((1 + totals[1]) / (2 + counts[1])).argmax(-1)[..., None]
                n, wins = (np.take_along_axis(table[1], leader, -1)[..., 0] for table in (counts, totals))
            if "ts" in name:
                index = rng.beta(1 + wins, 1 + n - wins)
            else:
                played = np.maximum(n, 1e-12)
                index = wins / played + np.sqrt(2 * np.log(np.maximum(visits, 2))[:, None] / played)
            path += (index.argmax(1),)
            visits = count[path]
        mean = means[path]
        reward = rng.random(len(means)) < mean
        regret += best - mean
        for level, (count, total) in enumerate(zip(counts, totals, strict=True), 2):
            count[path[:level]] += 1
            total[path[:level]] += reward
    return regret


def linear(name: str, weights: np.ndarray, horizon: int) -> np.ndarray:
    """Each seed's regret. `weights` is (seeds, *branching, features)."""
    rng = np.random.default_rng(0)
    seeds, d = np.arange(len(weights)), weights.shape[-1]
    estimates = [np.zeros((*weights.shape[:level], d)) for level in range(2, weights.ndim)]
    inverses = [np.tile(np.eye(d).ravel(), (*level.shape[:-1], 1)) for level in estimates]
    arms, regret = weights.reshape(len(weights), -1, d), np.zeros(len(weights))
    for _ in range(horizon):
        x = rng.standard_normal((len(weights), d, 1))
        outer = (x * x.mT).reshape(len(x), -1, 1)
        path: tuple[np.ndarray, ...] = (seeds,)
        for estimate, inverse in zip(estimates, inverses, strict=True):
            m, covariance = (estimate[path], inverse[path]) if len(path) > 1 else (estimate, inverse)
            steps = rng.standard_normal((*m.shape[:2], 1)) if "ts" in name else 2
            path += ((m @ x + steps * np.sqrt(covariance @ outer)).argmax(1)[:, 0],)
        mean = (weights[path] * x[..., 0]).sum(1)
        reward = 2 * mean * rng.random(len(x))
        regret += (arms @ x).max(1)[:, 0] - mean
        for level, (estimate, inverse) in enumerate(zip(estimates, inverses, strict=True), 2):
            node = path[:level]
            gain = inverse[node].reshape(-1, d, d) @ x
            step = gain / (1 + x.mT @ gain)
            estimate[node] += step[..., 0] * (reward - (estimate[node] * x[..., 0]).sum(1))[:, None]
            inverse[node] -= (step * gain.mT).reshape(len(x), -1)
    return regret
