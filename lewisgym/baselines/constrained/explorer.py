"""The agents as an object that is asked what to sample and told the outcome."""

import math
from typing import Any

import numpy as np

from lewisgym import checks, registry
from lewisgym.baselines.constrained.stepwise import ConstrainedTask
from lewisgym.baselines.trainer import split_seed
from lewisgym.games.constrained import LARGEST_MEAN, MAX_ARMS, Problem, feasible_set


class Explorer:
    """Runs a real trial: `ask` which arm to sample, `tell` the outcome, and read `policy` until `done`.

    Args:
        n_arms: The number of arms, which are numbered from 0.
        A: (constraints, arms) The policy π must have Aπ ≤ b. Without constraints it is the best arm.
        b: (constraints,)
        agent: "ctns", "cge", "ptns" or "uniform".
        threshold: By default the stopping rule has the "proven" one, which holds however long the trial goes on.
        seed: Decides the draws of "uniform".

    The other arguments are as in `ConstrainedBandit-v0`. An explorer can be pickled between outcomes.
    """

    def __init__(
        self,
        n_arms: int,
        A: Any = None,
        b: Any = None,
        agent: str = "ctns",
        *,
        distribution: str = "gaussian",
        sigma: float = 1.0,
        delta: float | None = 0.1,
        anytime: bool = False,
        threshold: str = "proven",
        seed: int | None = None,
    ) -> None:
        checks.one_of("agent", agent, ("ctns", "cge", "ptns", "uniform"))
        feasible = feasible_set(checks.whole("n_arms", n_arms, 2, MAX_ARMS), A, b)
        problem = Problem(feasible, distribution, sigma, delta, anytime, threshold)
        _, seed = split_seed(None if seed is None else checks.whole("seed", seed, 0))
        self._agent = registry.entry_point(registry.CONSTRAINED.agents[agent].build)(ConstrainedTask.of(problem), seed)
        self._evidence = self._agent.evidence
        self._asked: int | None = None

    def ask(self) -> int:
        """Return the arm to sample next. It stays the same until an outcome is told."""
        if self._asked is None:
            self._asked = self._agent.act(None)
        return self._asked

    def tell(self, arm: int, outcome: float) -> None:
        """Report a sample of any arm, asked for or not."""
        problem = self._evidence.problem
        arm = checks.whole("arm", arm, 0, problem.n_arms - 1)
        outcome = float(outcome) if isinstance(outcome, bool | np.bool_) else outcome
        outcome = checks.real("outcome", outcome, -LARGEST_MEAN, LARGEST_MEAN)
        if problem.bernoulli and outcome not in (0, 1):
            raise ValueError(f"outcome must be 0 or 1 for Bernoulli arms, not {outcome}")
        self._agent.learn(None, arm, outcome)
        self._asked = None

    @property
    def done(self) -> bool:
        """Whether the stopping rule is met."""
        return self._evidence.settled

    @property
    def policy(self) -> np.ndarray:
        """(arms,) the best feasible policy at the empirical means."""
        return self._evidence.policy

    @property
    def progress(self) -> float:
        """The stopping statistic as a share of its threshold. The trial is done above 1."""
        return self._evidence.statistic / self._evidence.threshold

    @property
    def counts(self) -> np.ndarray:
        return self._evidence.counts.astype(int)

    @property
    def means(self) -> np.ndarray:
        """(arms,) NaN for an arm with no sample."""
        return np.where(self._evidence.counts > 0, self._evidence.means, math.nan)
