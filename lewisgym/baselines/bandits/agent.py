"""The regret baselines without an environment, with checks of what they are told."""

import math
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from lewisgym import checks, registry
from lewisgym.baselines.bandits.clustered import TreePolicy, TwoLevelPolicy
from lewisgym.baselines.bandits.linear import LinearPolicy
from lewisgym.baselines.bandits.stepwise import BanditTask
from lewisgym.baselines.bandits.thompson import Thompson
from lewisgym.baselines.bandits.ucb import UCB1
from lewisgym.baselines.trainer import split_seed
from lewisgym.games.actions import choice
from lewisgym.games.bandits import LARGEST, MAX_HORIZON, checked_sigma, refuse_unused
from lewisgym.games.contextual import MAX_FEATURES
from lewisgym.games.trees import MAX_ARMS, as_tree, flat_tree


class BanditAgent:
    """`BanditAgent("ts", n_arms=10)`, or `BanditAgent("hts", clusters=[[0, 1], [2, [3, 4]]])`.

    `learn` takes any arm at any time, so feedback may come late or from a log. An agent pickles, with its
    random state.

    Args:
        name: A baseline of any of the three bandits, such as "ts". `agent` is then the instance of its class.
        n_arms: The number of arms, unless `clusters` tells it.
        clusters: A label for each arm, arms' numbers in nested lists or dicts, or a `Tree`.
        n_features: The length of a context, for the linear agents.
        distribution: The law of the rewards, for the others: "bernoulli" (the default) or "gaussian".
        sigma: The standard deviation of Gaussian rewards; 1 by default.
        exploration: Multiplies a confidence bonus, or the spread of a normal draw.
        seed: Decides the agent's own draws; by default they differ every time.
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
        definition = _definition(name)
        n_arms = None if n_arms is None else checks.whole("n_arms", n_arms, high=MAX_ARMS)
        clustered = issubclass(definition, TwoLevelPolicy | TreePolicy)
        if clusters is not None:
            tree = as_tree(clusters, n_arms)
        elif n_arms is None or clustered:
            raise TypeError(f"the agent {name!r} needs {'clusters' if clustered else 'n_arms'}")
        else:
            tree = flat_tree(n_arms)
        if issubclass(definition, LinearPolicy):
            refuse_unused({"distribution": distribution, "sigma": sigma}, f"the agent {name!r}")
            distribution, n_features = "uniform", checks.whole("n_features", n_features, high=MAX_FEATURES)
        else:
            refuse_unused({"n_features": n_features}, f"the agent {name!r}")
            distribution = "bernoulli" if distribution is None else distribution
            sigma = checked_sigma(distribution, sigma)
        self.name, self.n_arms, self.n_features = name, tree.n_arms, n_features
        both = spaces.Box(-LARGEST, LARGEST, (n_features or 2,)), spaces.Discrete(tree.n_arms)
        task = BanditTask(*both, MAX_HORIZON, tree, distribution, sigma, n_features)
        # Split, so that an environment which is reset with the same number draws other numbers.
        _, seed = split_seed(None if seed is None else checks.whole("seed", seed, 0))
        self.agent = definition(task, seed, exploration)
        self._binary = distribution == "bernoulli" and issubclass(definition, Thompson)
        self._bounded = distribution == "bernoulli" and issubclass(definition, UCB1)

    @classmethod
    def for_task(cls, name: str, task: Any, seed: int | None = None, exploration: float = 1.0) -> Self:
        """Build the agent for a `BanditTask` or a game, of which it reads only what a learner may know."""
        known: dict[str, Any] = {}
        if issubclass(_definition(name), LinearPolicy):
            known = {"n_features": task.n_features}
        elif task.distribution == "gaussian":
            known = {"distribution": "gaussian", "sigma": task.sigma}
        return cls(name, clusters=task.tree, exploration=exploration, seed=seed, **known)

    def __repr__(self) -> str:
        return f"<BanditAgent: {self.name}, {self.n_arms} arms>"

    def act(self, observation: Any = None) -> int:
        """Return the arm to pull. The observation is the (features,) context, which only the linear agents read."""
        return self.agent.act(self._context(observation))

    def learn(self, observation: Any, action: Any, reward: float, info: Any = None) -> None:
        arm = choice(action, self.n_arms, "learner")
        reward = checks.real("reward", float(reward) if isinstance(reward, bool | np.bool_) else reward, -1e100, 1e100)
        if self._binary and reward not in (0, 1):
            raise ValueError(f"reward must be 0 or 1 for a Beta posterior, not {reward}; use distribution='gaussian'")
        if self._bounded and not 0 <= reward <= 1:
            raise ValueError(f"reward must lie in [0, 1] for {self.name!r}, not {reward}; use distribution='gaussian'")
        self.agent.learn(self._context(observation), arm, reward, info)

    def _context(self, observation: Any) -> np.ndarray | None:
        if self.n_features is None:
            return None
        usual = type(observation) is np.ndarray and observation.dtype.kind == "f"
        if usual and observation.shape == (self.n_features,) and math.isfinite(sum(observation.tolist())):
            return observation
        return checks.table("observation", observation, (self.n_features,))


def _definition(name: str) -> Any:
    entries = {**registry.CLUSTERED.agents, **registry.CONTEXTUAL.agents}
    return registry.entry_point(entries[checks.one_of("agent", name, [key for key in entries if ":" not in key])].build)
