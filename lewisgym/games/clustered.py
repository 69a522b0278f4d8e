"""Bandits with a tree over their arms: the instances of Carlsson, Dubhashi and Johansson (2021), or a user's."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lewisgym import checks, registry
from lewisgym.games.bandits import Bandit, own_table, refuse_unused
from lewisgym.games.kmeans import split_by_kmeans
from lewisgym.games.trees import MAX_ARMS, as_tree, tree_of_levels

BEST_MEAN, OTHERS_WIDTH = 0.6, 0.1
MAX_LEVELS = 64


class ClusteredBandit(Bandit):
    """A bandit whose `tree` groups its arms."""

    family = registry.CLUSTERED


def clustered_bandit(
    instance: str | None = None,
    n_arms: int | None = None,
    n_clusters: int | None = None,
    depth: int | None = None,
    width: float | None = None,
    distance: float | None = None,
    best_cluster_size: int | None = None,
    horizon: int = 3000,
    means: Any = None,
    clusters: Any = None,
    distribution: str = "bernoulli",
    sigma: float | None = None,
    instance_seed: int | None = None,
) -> Bandit:
    """A bandit with a tree over its arms, which the learner may read.

    Args:
        instance: The family to draw from: "strong_dominance" (the default), "kmeans" or "sorted_tree".
        n_arms: The number of arms: that of `means`, and 100 without them.
        n_clusters: For strong dominance, with the best cluster; for k-means, in each split. 10 by default.
        depth: How many times the arms are split. For k-means 1 by default; for the sorted tree, down to single arms.
        width: For strong dominance, the range of the best cluster's means; 0.1 by default.
        distance: For strong dominance, from the best cluster's worst arm to the others' best; 0.1 by default.
        best_cluster_size: For strong dominance; 10 by default.
        horizon: The number of rounds.
        means: (arms,) your own expected rewards, in place of an `instance`.
        clusters: With `means`: a label for each arm, or arms' numbers in lists or dicts nested to any depth.
        distribution: The law of the rewards: "bernoulli" or "gaussian".
        sigma: The standard deviation of Gaussian rewards; 1 by default.
        instance_seed: Decides the drawn instance. By default it is 0, and under `lewisgym.run` each run's seed.
    """
    rules: dict[str, Any] = {"distribution": distribution, "sigma": sigma, "horizon": horizon}
    shape = {
        "n_clusters": n_clusters,
        "depth": depth,
        "width": width,
        "distance": distance,
        "best_cluster_size": best_cluster_size,
    }
    if means is not None or clusters is not None:
        if means is None or clusters is None:
            raise ValueError("means and clusters go together; pass both, or neither")
        refuse_unused({"instance": instance, **shape}, "means and clusters")
        means = own_table("means", means, (n_arms,), distribution)
        return ClusteredBandit(means=means, tree=as_tree(clusters, len(means)), **rules)

    instance = checks.one_of("instance", "strong_dominance" if instance is None else instance, INSTANCES)
    family = INSTANCES[instance]
    takes = inspect.signature(family).parameters
    refuse_unused({name: value for name, value in shape.items() if name not in takes}, f"instance={instance!r}")
    n_arms = checks.whole("n_arms", 100 if n_arms is None else n_arms, high=MAX_ARMS)
    draw = functools.partial(family, n_arms=n_arms, **{name: it for name, it in shape.items() if it is not None})
    return ClusteredBandit.drawn(draw, instance_seed, **rules)


def strong_dominance(
    rng: np.random.Generator,
    n_arms: int,
    n_clusters: int = 10,
    width: float = 0.1,
    distance: float = 0.1,
    best_cluster_size: int = 10,
) -> dict[str, Any]:
    """Every arm of the best cluster beats every other arm by `distance` or more."""
    others = checks.whole("n_clusters", n_clusters, 2, MAX_ARMS) - 1
    best = checks.whole("best_cluster_size", best_cluster_size, 2, MAX_ARMS)
    if n_arms < best + 2 * others:
        raise ValueError(
            f"n_arms must be at least {best + 2 * others}, for best_cluster_size={best} and two arms in each other "
            f"of n_clusters={n_clusters}, not {n_arms}"
        )
    if checks.real("width", width) + checks.real("distance", distance) > BEST_MEAN - OTHERS_WIDTH + 1e-12:
        raise ValueError(f"width + distance must be at most 0.5, or means fall below 0, not {width + distance:g}")
    joined = rng.multinomial(n_arms - best - 2 * others, np.full(others, 1 / others))
    sizes = np.append(best, 2 + joined)
    starts = np.cumsum(sizes) - sizes
    below_top = rng.random(n_arms)
    below_top[starts], below_top[starts + 1] = 0, 1
    means = BEST_MEAN - width * below_top
    means[best:] = np.maximum(BEST_MEAN - width - distance - OTHERS_WIDTH * below_top[best:], 0)
    return _shuffled(rng, means, iter([starts]))


def kmeans(rng: np.random.Generator, n_arms: int, n_clusters: int = 10, depth: int = 1) -> dict[str, Any]:
    """The means are a smooth function of a feature, and the clusters come from that feature alone."""
    k = checks.whole("n_clusters", n_clusters, high=MAX_ARMS)
    x = np.sort(rng.random(n_arms))
    means = (np.sin(13 * x) * np.sin(27 * x) + 1) / 2
    return _shuffled(rng, means, _levels(lambda starts: split_by_kmeans(x, starts, k, rng), depth))


def sorted_tree(rng: np.random.Generator, n_arms: int, depth: int = MAX_LEVELS) -> dict[str, Any]:
    """Each split parts the better half of a cluster from the worse."""

    def halve(starts: np.ndarray) -> np.ndarray:
        sizes = np.diff(starts, append=n_arms)
        # The odd arm goes to either half, or a half's size would tell whether it is the better one.
        middles = starts + (sizes + rng.integers(2, size=len(sizes))) // 2
        return np.sort(np.append(starts, middles[sizes > 1]))

    return _shuffled(rng, np.sort(rng.uniform(0.1, 0.8, n_arms)), _levels(halve, depth))


INSTANCES: dict[str, Callable[..., dict[str, Any]]] = {
    family.__name__: family for family in (strong_dominance, kmeans, sorted_tree)
}


def _levels(split: Callable[[np.ndarray], np.ndarray], depth: int) -> Iterator[np.ndarray]:
    """The arms stand in a row, so a level is the places where its clusters start."""
    starts = np.array([0])
    for _ in range(checks.whole("depth", depth, 0, MAX_LEVELS)):
        before, starts = len(starts), split(starts)
        if len(starts) == before:
            return
        yield starts


def _shuffled(rng: np.random.Generator, means: np.ndarray, levels: Iterator[np.ndarray]) -> dict[str, Any]:
    """Number the arms and the clusters at random, so that position gives nothing away."""
    order = rng.permutation(len(means))
    labels = (np.repeat(rng.permutation(len(starts)), np.diff(starts, append=len(means)))[order] for starts in levels)
    return {"means": means[order], "tree": tree_of_levels(len(means), labels)}
