"""What the agents of the constrained bandit share, and those that draw from fixed proportions."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerated
from lewisgym.games.bandits import LARGEST
from lewisgym.metrics.hardness import hardness
from lewisgym.solvers.evidence import Evidence
from lewisgym.solvers.projection import Region, project


class SamplingRule(ABC):
    """Makes the pulls that the stopping rule needs first, and then those of `choose_arm`, until that rule is met.

    `evidence` has the `pulls` so far, and the (arms,) `counts` and `means`. `weights` are the (arms,) proportions that
    the agent aims at. They start as equal as `region` allows, which is the feasible set if the game is `anytime`.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        self.task, self.rng = task, np.random.default_rng(seed)
        self.exploration = checks.real("exploration", exploration, 1 / LARGEST, LARGEST)
        self.evidence, self.region = Evidence(task.problem), Region.of(task.problem.sampling_rows)
        self.weights = np.full(task.n_arms, 1 / task.n_arms)
        project(self.region, self.weights)

    def act(self, observation: Any) -> int:
        if self.evidence.settled and self.task.stop_action is not None:
            return self.task.stop_action
        return self.choose_arm() if self.evidence.ready else int(self.evidence.counts.argmin())

    @abstractmethod
    def choose_arm(self) -> int:
        """Return the next arm, once each has had its first pulls."""

    def track(self, weights: np.ndarray) -> int:
        """Return the arm that lags most behind its share of the (arms,) proportions."""
        return int((self.evidence.counts - self.evidence.pulls * weights).argmin())

    def learn(self, observation: Any, action: int, reward: float, info: Any = None) -> None:
        if action != self.task.stop_action:
            self.evidence.add(action, reward)

    def recommend(self) -> np.ndarray:
        """Return the (arms,) best feasible policy at the empirical means."""
        return self.evidence.policy


@accelerated("kernels.constrained:fixed")
class UniformAllocation(SamplingRule):
    """Draws each arm independently from equal proportions, which are projected onto the constraints if `anytime`."""

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        if exploration != 1:
            raise ValueError(f"exploration has no meaning for the fixed proportions of {type(self).__name__}")

    def choose_arm(self) -> int:
        sums = self.weights.cumsum()
        return int(sums.searchsorted(self.rng.random() * sums[-1], side="right"))


@accelerated("kernels.constrained:fixed")
class RandomAllocation(UniformAllocation):
    """Draws each arm independently from equal proportions, whatever the constraints."""

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        self.weights[:] = 1 / task.n_arms


@accelerated("kernels.constrained:fixed")
class Oracle(UniformAllocation):
    """Draws each arm independently from the proportions that are optimal for the true means."""

    privileged = True

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        self.weights = hardness(task.problem, task.means).proportions
