"""The baselines as agents that act and learn a round at a time, with or without an environment."""

from typing import Any, NamedTuple, Self

import numpy as np

from lewisgym import checks
from lewisgym.baselines.bandits import descent
from lewisgym.baselines.bandits.learner import BETA, LINEAR_DRAW, LINEAR_UCB, NORMAL, RANDOM, UCB, new_learner
from lewisgym.games.actions import choice
from lewisgym.games.bandits import LARGEST, checked_sigma, refuse_unused, seed_for
from lewisgym.games.contextual import MAX_FEATURES
from lewisgym.games.trees import MAX_ARMS, Tree, as_tree, flat_tree, tree_of_levels

MAX_COVARIANCE = 2**27
"""Entries of all nodes' B⁻¹: a gigabyte."""
NO_CONTEXT = np.ones(1)


class Recipe(NamedTuple):
    kind: int
    """Of index. `BETA` becomes `NORMAL` for Gaussian rewards."""
    splits: int | None
    """How many of the tree's splits the agent uses; None for all."""
    pools: bool = True

    @property
    def is_linear(self) -> bool:
        return self.kind in (LINEAR_DRAW, LINEAR_UCB)


RECIPES = {
    "ts": Recipe(BETA, 0),
    "tsc": Recipe(BETA, 1),
    "hts": Recipe(BETA, None),
    "tsmax": Recipe(BETA, 1, pools=False),
    "ucb1": Recipe(UCB, 0),
    "ucbc": Recipe(UCB, 1),
    "uct": Recipe(UCB, None),
    "lints": Recipe(LINEAR_DRAW, 0),
    "lintsc": Recipe(LINEAR_DRAW, 1),
    "linucb": Recipe(LINEAR_UCB, 0),
    "linucbc": Recipe(LINEAR_UCB, 1),
    "random": Recipe(RANDOM, 0),
}


class BanditAgent:
    """`BanditAgent("ts", n_arms=10)`, or `BanditAgent("hts", clusters=[[0, 1], [2, [3, 4]]])`.

    `learn` takes any arm at any time, so feedback may come late or from a log. An agent pickles, with its
    random state.

    Args:
        name: One of `RECIPES`.
        n_arms: The number of arms, unless `clusters` tells it.
        clusters: A label for each arm, arms' numbers in nested lists or dicts, or a `Tree`.
        n_features: The length of a context, for the linear agents.
        distribution: Of rewards, for the others: "bernoulli" (the default) or "gaussian".
        sigma: The standard deviation of Gaussian rewards; 1 by default.
        exploration: Multiplies a confidence bonus, or the spread of a normal draw.
        seed: For the agent's own draws; by default they differ every time.
    """

    def __init__(
        self,
        name: str,
        n_arms: int | None = None,
        clusters: Any = None,
        *,
        n_features: int | None = None,
        distribution: str | None = None,
        sigma: float | None = None,
        exploration: float = 1.0,
        seed: int | None = None,
    ) -> None:
        self.name = checks.one_of("agent", name, RECIPES)
        kind, _, pools = recipe = RECIPES[name]
        tree = _tree_for(name, n_arms, clusters)
        self.n_arms, self.n_features = tree.n_arms, n_features
        scale = checks.real("exploration", exploration, 1 / LARGEST, LARGEST)
        if recipe.is_linear:
            refuse_unused({"distribution": distribution, "sigma": sigma}, f"the agent {name!r}")
            n_features = checks.whole("n_features", n_features, high=MAX_FEATURES)
            checks.whole("(arms + clusters) × n_features²", len(tree.parent) * n_features**2, high=MAX_COVARIANCE)
        else:
            refuse_unused({"n_features": n_features}, f"the agent {name!r}")
            distribution = "bernoulli" if distribution is None else distribution
            scale *= checked_sigma(distribution, sigma) or 1.0
            kind = NORMAL if kind == BETA and distribution == "gaussian" else kind
        if kind in (BETA, RANDOM) and exploration != 1:
            raise ValueError(f"exploration scales a bonus or a normal draw, and {name!r} has neither here")
        self._bounded = kind == UCB and distribution == "bernoulli"
        entropy = np.random.SeedSequence() if seed is None else seed_for("learner", checks.whole("seed", seed, 0))
        self.learner = new_learner(kind, scale, pools, tree, n_features or 0, entropy)

    @classmethod
    def for_task(cls, name: str, task: Any, seed: int | None = None, exploration: float = 1.0) -> Self:
        """The agent for a `BanditTask` or a game, of which it reads only what a learner may know."""
        known: dict[str, Any] = {}
        if RECIPES[checks.one_of("agent", name, RECIPES)].is_linear:
            known = {"n_features": task.n_features}
        elif task.distribution == "gaussian":
            known = {"distribution": "gaussian", "sigma": task.sigma}
        return cls(name, clusters=task.tree, exploration=exploration, seed=seed, **known)

    def __repr__(self) -> str:
        return f"<BanditAgent: {self.name}, {self.n_arms} arms>"

    def act(self, observation: Any = None) -> int:
        """The arm to pull. The observation is the context, and only the linear agents read it."""
        return descent.choose(self.learner, self._context(observation))

    def learn(self, observation: Any, action: Any, reward: float, info: Any = None) -> None:
        arm = choice(action, self.n_arms, "learner")
        reward = checks.real("reward", float(reward) if isinstance(reward, bool | np.bool_) else reward, -1e100, 1e100)
        if self.learner.kind == BETA and reward not in (0, 1):
            raise ValueError(f"reward must be 0 or 1 for a Beta posterior, not {reward}; use distribution='gaussian'")
        if self._bounded and not 0 <= reward <= 1:
            raise ValueError(f"reward must lie in [0, 1] for {self.name!r}, not {reward}; use distribution='gaussian'")
        descent.update(self.learner, self._context(observation), arm, reward)

    def _context(self, observation: Any) -> np.ndarray:
        if self.n_features is None:
            return NO_CONTEXT
        context = checks.table("observation", observation, (self.n_features,))
        checks.refuse("observation", context, abs(context) > LARGEST, f"be at most {LARGEST:g} in size")
        return context


def _tree_for(name: str, n_arms: int | None, clusters: Any) -> Tree:
    """The part of the tree that the agent uses."""
    splits = RECIPES[name].splits
    if n_arms is not None:
        n_arms = checks.whole("n_arms", n_arms, high=MAX_ARMS)
    if clusters is None:
        if n_arms is None or splits != 0:
            raise TypeError(f"the agent {name!r} needs {'n_arms' if splits == 0 else 'clusters'}")
        return flat_tree(n_arms)
    tree = as_tree(clusters, n_arms)
    if splits is None or tree.is_flat:
        return tree
    return tree_of_levels(tree.n_arms, [tree.clusters]) if splits else flat_tree(tree.n_arms)
