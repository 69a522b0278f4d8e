"""Steps of `ctns` beside one SLSQP solve of its proportions, and of `guro` beside scoring all pairs in NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import lewisgym
from benchmarks import Row, seconds
from lewisgym.baselines import GURO, BayesGURO, HybridGURO
from lewisgym.metrics.hardness import neighbors

PAIRS_AT_ONCE, MOST_PARTS = 2**15, 20
"""Where there are more parts of so many pairs, which all cost the same, an even sample of them is timed."""


def slsqp(game: Any, starts: int) -> float:
    """The seconds to maximize the least distance from a random start, with the neighbors given."""
    steps = game.policy - neighbors(game.means, game.A, game.b)
    gaps, squares, n = (steps @ game.means) ** 2 / 2, steps**2, len(game.means)
    options = {
        "method": "SLSQP",
        "bounds": [(1e-9, 1)] * n,
        "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1},
    }
    # At SLSQP's default tolerance, an objective this small would count as solved at the start.
    scale = 1 / (gaps / (n * squares.sum(1))).min()
    points = np.random.default_rng(0).dirichlet(np.ones(n), starts)

    def solve() -> None:
        for start in points:
            minimize(lambda w: -scale * (gaps / (squares @ (1 / w))).min(), start, **options)

    return seconds(solve, starts)


def all_pairs(features: np.ndarray, calls: int) -> float:
    """The seconds to find GURO's pair. The differences are made beforehand where they fit in memory."""
    n, d = features.shape
    theta, covariance = np.random.default_rng(0).normal(size=d), np.eye(d)
    first, second = np.triu_indices(n, 1)
    kept = features[first] - features[second] if len(first) <= PAIRS_AT_ONCE else None

    starts = range(0, len(first), PAIRS_AT_ONCE)
    starts = starts[:: -(-len(starts) // MOST_PARTS)]
    share = sum(min(PAIRS_AT_ONCE, len(first) - start) for start in starts) / len(first)

    def score() -> None:
        for start in starts:
            part = slice(start, start + PAIRS_AT_ONCE)
            z = features[first[part]] - features[second[part]] if kept is None else kept
            chance = expit(z @ theta)
            (chance * (1 - chance) * np.sqrt(np.einsum("pk,pk->p", z @ covariance, z))).argmax()

    return seconds(lambda: [score() for _ in range(calls)], calls * share)


def rows() -> Iterator[Row]:
    large = {"instance": "random", "n_arms": 50, "n_constraints": 5, "instance_seed": 0, "horizon": 10_000}
    for title, arguments, seeds, starts in (("on the star", {}, 100, 20), ("with 50 arms, 5 constraints", large, 2, 2)):
        game = lewisgym.game("ConstrainedBandit-v0", **arguments)

        def track(game: Any = game, seeds: int = seeds) -> int:
            return lewisgym.run(game, "ctns", seeds=seeds, workers=1).table["pulls"].sum()

        yield Row(f"A ctns step {title}", seconds(track, track()), "One SLSQP solve", slsqp(game, starts), 1000)

    for n_items, n_features, seeds, calls in ((100, 10, 20, 500), (6000, 75, 1, 1)):
        game = lewisgym.game("Ordering-v0", n_items=n_items, n_features=n_features)

        def rank(game: Any = game, seeds: int = seeds) -> None:
            lewisgym.run(game, "guro", seeds=seeds, workers=1)

        ours = seconds(rank, seeds * game.horizon, repeats=3 if calls > 1 else 1, warm_up=calls > 1)
        work = f"A guro step, {n_items:,} items with {n_features} features, fit included"
        yield Row(work, ours, "All pairs once in NumPy", all_pairs(game.features, calls), 10)

    def step(agent: type, seeds: int) -> float:
        return seconds(lambda: lewisgym.run("Ordering-v0", agent, seeds, {"horizon": 500}, workers=1), seeds * 500, 1)

    for baseline, seeds in ((GURO, 10), (HybridGURO, 10), (BayesGURO, 1)):
        definition = type("Definition", (baseline,), {})
        work = f"A {baseline.__name__} step, accelerated"
        yield Row(work, step(baseline, seeds), "Its definition, in a subclass", step(definition, seeds), 2)
