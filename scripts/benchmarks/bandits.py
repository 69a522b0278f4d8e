"""The bandit agents beside NumPy vectorized over seeds, and step by step beside MABWiser."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from mabwiser.mab import MAB, LearningPolicy

import lewisgym
from benchmarks import Row, seconds
from benchmarks._bandit_peers import counting, linear
from lewisgym import registry
from lewisgym.baselines import BanditAgent

SEEDS = 50
NUMPY = f"NumPy over {SEEDS} seeds"
LINEAR_ROUNDS = 300
"""For the linear baselines, whose rounds all do the same work."""


def fused(id: str, name: str, horizon: int, **arguments: Any) -> float:
    """A pull, with its share of everything else that `lewisgym.run` does."""
    run = functools.partial(lewisgym.run, id, name, SEEDS, {"horizon": horizon, **arguments}, workers=1, progress=False)
    return seconds(run, SEEDS * horizon)


def vectorized(peer: Any, name: str, table: np.ndarray, rounds: int) -> float:
    return seconds(lambda: peer(name, table, rounds), SEEDS * rounds, repeats=2, warm_up=False)


def fused_rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for n_arms, horizon, goal in ((10, 1000, 2.5), (10, 10_000, 2.5), (1000, 1000, 50)):
        peer = vectorized(counting, "ts", rng.random((SEEDS, n_arms)), horizon)
        ours = fused("Bandit-v0", "ts", horizon, n_arms=n_arms)
        yield Row(f"A `ts` pull, {n_arms:,} arms, horizon {horizon:,}", ours, NUMPY, peer, goal)

    shapes = {"ucb1": (1024,), "tsc": (32, 32), "tsmax": (32, 32), "ucbc": (32, 32), "hts": (2,) * 10, "uct": (2,) * 10}
    for name, shape in shapes.items():
        tree = {"instance": "sorted_tree"} if len(shape) > 2 else {"n_clusters": 32, "best_cluster_size": 32}
        ours = fused("ClusteredBandit-v0", name, 3000, n_arms=1024, **tree)
        peer = vectorized(counting, name, rng.random((SEEDS, *shape)), 3000)
        yield Row(f"A `{name}` pull, 1,024 arms", ours, NUMPY, peer, 2)

    for name, shape in {"lints": (400,), "linucb": (400,), "lintsc": (20, 20), "linucbc": (20, 20)}.items():
        peer = vectorized(linear, name, rng.standard_normal((SEEDS, *shape, 5)), LINEAR_ROUNDS)
        yield Row(f"A `{name}` pull, 400 arms", fused("ContextualBandit-v0", name, 3000), NUMPY, peer, 2)


def stepped_row(name: str, policy: Any, n_arms: int, n_features: int | None = None, rounds: int = 100) -> Row:
    rng = np.random.default_rng(0)
    contexts = [None] * rounds if n_features is None else rng.standard_normal((rounds, 1, n_features))
    rewards = rng.integers(2, size=rounds).tolist()
    agent, peer = BanditAgent(name, n_arms, n_features=n_features, seed=0), MAB(list(range(n_arms)), policy)
    peer.fit([0], [1], contexts[0])

    def ours() -> None:
        for context, reward in zip(contexts, rewards, strict=True):
            x = None if context is None else context[0]
            agent.learn(x, agent.act(x), reward)

    def theirs() -> None:
        for context, reward in zip(contexts, rewards, strict=True):
            peer.partial_fit([peer.predict(context)], [reward], context)

    work = f"`{name}` acts and learns, {n_arms:,} arms"
    return Row(work, seconds(ours, rounds), "MABWiser", seconds(theirs, rounds, repeats=1, warm_up=False), 1)


def accelerator_rows() -> Iterator[Row]:
    """Each accelerator beside its definition, which is what a subclass runs."""
    games = {
        "Bandit-v0": "ts ucb1 kl-ucb random",
        "ClusteredBandit-v0": "tsc hts tsmax ucbc uct",
        "ContextualBandit-v0": "lints lintsc linucb linucbc",
        "ConstrainedBandit-v0": "ctns cge ptns uniform oracle",
    }
    for id, names in games.items():
        game = lewisgym.game(id, horizon=1000, **({"delta": None} if "Constrained" in id else {}))
        for name in names.split():
            subclass = type("Subclass", (registry.entry_point(game.family.agents[name].build),), {})
            ours, plain = (
                seconds(functools.partial(lewisgym.run, game, agent, seeds, workers=1, progress=False), seeds * 1000, 2)
                for agent, seeds in ((name, SEEDS), (subclass, 2))
            )
            yield Row(f"A `{name}` pull in `{id}`, accelerated", ours, "Its definition", plain, 2)


def rows() -> Iterator[Row]:
    yield from fused_rows()
    yield from accelerator_rows()
    for n_arms in (10, 100):
        yield stepped_row("ts", LearningPolicy.ThompsonSampling(), n_arms)
        yield stepped_row("ucb1", LearningPolicy.UCB1(), n_arms)
        yield stepped_row("lints", LearningPolicy.LinTS(), n_arms, 5)
        yield stepped_row("linucb", LearningPolicy.LinUCB(2), n_arms, 5)
