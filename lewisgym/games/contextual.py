"""The linear bandit with clustered arms of Carlsson, Dubhashi and Johansson (2021)."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Array, Stream, namespace, rows
from lewisgym.games.bandits import LARGEST, BanditRounds, RegretGame, own_table, refuse_unused
from lewisgym.games.recorded import RecordedBandit, standardized
from lewisgym.games.trees import MAX_ARMS, as_tree, tree_of_levels

MAX_FEATURES = 4096
MAX_WEIGHTS = 2**25
CONTEXT_BOUND = 10.0
"""Contexts are clipped here, where a normal draw has no real chance to be."""
MEANS_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContextualBandit(RegretGame):
    """Each round shows a context x from N(0, I), and arm a pays uniformly between 0 and 2 x·weights[a]."""

    weights: Array
    """(arms, features)"""
    horizon: int = 10_000
    distribution: str = "uniform"

    family = registry.CONTEXTUAL

    def __post_init__(self) -> None:
        checks.one_of("distribution", self.distribution, ("uniform",))
        refuse_unused({"sigma": self.sigma}, "uniform rewards")
        weights = own_table("weights", self.weights, (None, None), self.distribution)
        self._settle(_sizes(*weights.shape)[0], weights=weights)
        super().__post_init__()

    @property
    def n_features(self) -> int:
        return self.weights.shape[1]

    def draw(self, stream: Stream, count: int) -> BanditRounds:
        context = stream.normal(count, self.n_features).clip(-CONTEXT_BOUND, CONTEXT_BOUND)
        xp = namespace(context)
        # The rewards follow the context exactly as the learner sees it.
        return super().draw(stream, count)._replace(context=xp.astype(context, xp.float32))

    def mean(self, arms: Array, context: Array = None) -> Array:
        return (rows(self.weights, arms) * context).sum(-1)

    def best_mean(self, context: Array = None) -> Array:
        xp = namespace(context)
        context = xp.astype(context, self.weights.dtype)
        if self.overrides(ContextualBandit, "mean"):
            arms, shape = xp.arange(self.n_arms, device=context.device), self.weights.shape
            return xp.stack([self.mean(arms, xp.broadcast_to(x, shape)).max() for x in context])
        step = max(MEANS_AT_ONCE // self.n_arms, 1)
        batches = (context[start : start + step] for start in range(0, len(context), step))
        return xp.concat([xp.max(batch @ self.weights.T, axis=1) for batch in batches])


def contextual_bandit(
    n_arms: int | None = None,
    n_clusters: int | None = None,
    n_features: int | None = None,
    spread: float | None = None,
    horizon: int = 10_000,
    weights: Any = None,
    clusters: Any = None,
    instance_seed: int | None = None,
    contexts: Any = None,
    labels: Any = None,
    rewards: Any = None,
) -> RegretGame:
    """A linear bandit whose arms' weights lie around their clusters' centers, or a bandit on rows of your own data.

    Args:
        n_arms: The number of arms: that of `weights`, and 400 without them.
        n_clusters: The number of centers, each from N(0, I), which the arms join at random; 20 by default.
        n_features: The length of a context: that of a row of `weights`, and 5 without them.
        spread: The standard deviation of an arm's weights around its center; 0.5 by default.
        horizon: The number of rounds.
        weights: (arms, features) your own weights, in place of drawn ones.
        clusters: With `weights` or `contexts`: a label for each arm, or nested lists of arms. By default none.
        instance_seed: Decides the drawn instance. By default it is 0, and under `lewisgym.run` each run's seed.
        contexts: (rows, features) your own, as an array, a DataFrame or a file. Columns are standardized, and a
            constant is added. Each round draws a row.
        labels: (rows,) with `contexts`: the arm that pays 1 in each row, where the others pay 0. Or a file, or the
            heading of a column of `contexts`.
        rewards: (rows, arms) in place of `labels`: what each arm pays. Or a file, or a list of headings of `contexts`.
    """
    if contexts is not None:
        sizes = {"n_arms": n_arms, "n_clusters": n_clusters, "n_features": n_features}
        refuse_unused({**sizes, "spread": spread, "weights": weights}, "contexts")
        return _recorded(contexts, labels, rewards, clusters, horizon)
    if labels is not None or rewards is not None:
        raise ValueError(f"{'rewards' if labels is None else 'labels'} needs contexts, with a row for each")
    if weights is not None:
        refuse_unused({"n_clusters": n_clusters, "spread": spread}, "weights")
        weights = own_table("weights", weights, (n_arms, n_features), "uniform")
        tree: Any = None if clusters is None else as_tree(clusters, len(weights))
        return ContextualBandit(weights=weights, tree=tree, horizon=horizon)
    if clusters is not None:
        raise ValueError("clusters needs weights; to size drawn clusters, pass n_clusters")

    n, d = _sizes(400 if n_arms is None else n_arms, 5 if n_features is None else n_features)
    k = checks.whole("n_clusters", 20 if n_clusters is None else n_clusters, high=MAX_ARMS)
    spread = checks.real("spread", 0.5 if spread is None else spread, high=LARGEST)
    return ContextualBandit.drawn(functools.partial(_around_centers, n, k, d, spread), instance_seed, horizon=horizon)


def _recorded(contexts: Any, labels: Any, rewards: Any, clusters: Any, horizon: int) -> RecordedBandit:
    from lewisgym.datasets.contexts import read_bandit_data

    data = read_bandit_data(contexts, labels, rewards)
    _sizes(len(data.arms), data.contexts.shape[1] + 1)
    seen = standardized(data.contexts, CONTEXT_BOUND)
    return RecordedBandit(contexts=seen, rewards=data.rewards, arms=data.arms, tree=clusters, horizon=horizon)


def _around_centers(n: int, k: int, d: int, spread: float, rng: np.random.Generator) -> dict[str, Any]:
    used, labels = np.unique(rng.integers(k, size=n), return_inverse=True)
    weights = rng.standard_normal((len(used), d))[labels] + spread * rng.standard_normal((n, d))
    return {"weights": weights, "tree": tree_of_levels(n, [labels])}


def _sizes(n_arms: int, n_features: int) -> tuple[int, int]:
    n, d = checks.whole("n_arms", n_arms, high=MAX_ARMS), checks.whole("n_features", n_features, high=MAX_FEATURES)
    checks.whole("n_arms × n_features", n * d, high=MAX_WEIGHTS)
    return n, d
