"""Finding the best policy under linear constraints (Carlsson, Basu, Johansson and Dubhashi 2024)."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks, registry
from lewisgym.games.bandits import LAWS, MAX_HORIZON, reward
from lewisgym.games.base import Game
from lewisgym.games.polytope import UNCLEAR, Polytope, Vertex

MAX_ARMS, MAX_CONSTRAINTS = 1000, 1000
LARGEST_MEAN = 1e50
"""The limit on a mean, on sigma and on its inverse, under which squares stay finite."""
TIE = 1e-10
INSTANCE_STREAM = 0x1257
"""Keeps an instance's draws apart from those of any generator that is seeded with a plain number."""

_TWO_BUDGETS = [[1, 1, 0, 0, 0], [0, 0, 1, 1, 0]], [0.5, 0.5]
_GENRES = [
    [1, 0, 1, 1, 0, 0, 1, 0, 1, 0, 0, 0],  # At most 0.3 action,
    [-1, 0, 0, -1, -1, 0, 0, -1, 0, 0, -1, 0],  # at least 0.3 drama,
    [0, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0],  # and at least 0.3 family.
]
_RATINGS = np.array([2203, 1783, 1764, 2112, 1907, 1214, 1673, 1780, 1424, 1519, 1529, 1522]) / 600
INSTANCES: dict[str, tuple[Any, Any, Any]] = {
    "star": ([1, 0.5, 0.4, 0.95, 0.8], *_TWO_BUDGETS),
    "triangle": ([1, 0.5, 0.4, 0.4, 0.5], *_TWO_BUDGETS),
    "movies": (_RATINGS, _GENRES, [0.3, -0.3, -0.3]),
}


class Tie(ValueError):
    """Two policies are equally good, or too nearly so."""


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a learner may know."""

    feasible: Polytope
    distribution: str = "gaussian"
    sigma: float = 1.0
    delta: float | None = 0.1
    anytime: bool = False
    threshold: str = "heuristic"

    def __post_init__(self) -> None:
        checks.one_of("distribution", self.distribution, ("gaussian", "bernoulli"))
        checks.real("sigma", checks.positive("sigma", self.sigma), 1 / LARGEST_MEAN, LARGEST_MEAN)
        if self.bernoulli and self.sigma != 1:
            raise ValueError("sigma is for Gaussian arms; a Bernoulli arm's spread follows from its mean")
        if self.delta is not None and not 0 < checks.real("delta", self.delta, -np.inf) < 1:
            raise ValueError(f"delta must be above 0 and below 1, or None for a fixed budget, not {self.delta}")
        checks.flag("anytime", self.anytime)
        checks.one_of("threshold", self.threshold, ("heuristic", "proven"))
        if not len(self.feasible.start.arms):
            raise ValueError("A, b leave only one feasible policy, so there is nothing to find")

    @property
    def n_arms(self) -> int:
        return self.feasible.n_arms

    @property
    def bernoulli(self) -> bool:
        return self.distribution == "bernoulli"

    @property
    def sampling_rows(self) -> np.ndarray:
        """(constraints, arms) G, such that the sampling proportions w must have Gw ≤ 0."""
        return self.feasible.rows if self.anytime else self.feasible.rows[:0]

    def checked_means(self, means: Any) -> np.ndarray:
        means = checks.table("means", means, (self.n_arms,))
        checks.refuse("means", means, np.abs(means) > LARGEST_MEAN, f"be at most {LARGEST_MEAN} in size")
        if self.bernoulli:
            checks.refuse("means", means, (means < 0) | (means > 1), "be from 0 to 1 for Bernoulli arms")
        return means

    def optimum(self, means: np.ndarray) -> Vertex:
        """Return the best vertex, and raise if another is as good."""
        vertex = self.feasible.best(means)
        leads = vertex.leads(means, -TIE)
        if not len(leads):
            raise ValueError(UNCLEAR)
        if leads.min() <= 0:
            both = (checks.shown(p.round(4).tolist()) for p in (vertex.policy, vertex.neighbor(int(leads.argmin()))))
            raise Tie(f"means give a tie for the optimum, which no learner can settle: {' and '.join(both)}")
        return vertex


@dataclass(frozen=True, eq=False)
class ConstrainedGame(Game):
    """A bandit in which the task is to name the best policy that meets linear constraints."""

    problem: Problem
    means: np.ndarray
    """(arms,)"""
    horizon: int
    stopping: str
    redrawn: bool
    """Whether each seed of a run has a random instance of its own."""
    policy: np.ndarray = dataclasses.field(init=False)
    """(arms,) the best feasible policy."""

    family = registry.CONSTRAINED
    pictures = "experiments.pictures.constrained:PICTURES"

    def __post_init__(self) -> None:
        means = self.problem.checked_means(self.means)
        vars(self).update(means=means, policy=self.problem.optimum(means).policy.copy())
        super().__post_init__()

    @property
    def A(self) -> np.ndarray:
        return self.problem.feasible.A

    @property
    def b(self) -> np.ndarray:
        return self.problem.feasible.b

    def for_seed(self, seed: int) -> "ConstrainedGame":
        """The instance that a run's seed plays."""
        sizes, tables = (len(self.means), len(self.b)), (self.means, self.A, self.b)
        # Tables that someone has replaced are not thrown away.
        if not self.redrawn or not all(map(np.array_equal, tables, _random_instance(*sizes, 0))):
            return self
        means, A, b = _random_instance(*sizes, seed)
        problem = dataclasses.replace(self.problem, feasible=Polytope(A, b))
        return dataclasses.replace(self, problem=problem, means=means, redrawn=False)

    @property
    def law(self) -> int:
        return LAWS[self.problem.distribution]

    def draw(self, rng: np.random.Generator, size: Any = None) -> Any:
        """Return the noise that decides a pull, whichever arm it is of: a number, or an array of that `size`."""
        return rng.random(size) if self.problem.bernoulli else self.problem.sigma * rng.standard_normal(size)

    def pay(self, noise: float, arm: int) -> float:
        """Return the reward of one pull."""
        return reward(self.law, self.means.item(arm), noise)

    def pull(self, arm: int, rng: np.random.Generator) -> float:
        return float(self.pay(self.draw(rng), arm))


def constrained_bandit(
    instance: str | None = None,
    means: Any = None,
    A: Any = None,
    b: Any = None,
    distribution: str = "gaussian",
    sigma: float = 1.0,
    delta: float | None = 0.1,
    anytime: bool = False,
    horizon: int = 1_000_000,
    threshold: str = "heuristic",
    stopping: str = "rule",
    n_arms: int | None = None,
    n_constraints: int | None = None,
    instance_seed: int | None = None,
) -> ConstrainedGame:
    """Pull arms until the policy π that maximizes μᵀπ subject to Aπ ≤ b can be named.

    Args:
        instance: "star" (the default), "triangle", "movies" or "random".
        means: (arms,) in place of `instance`.
        A: (constraints, arms), with `means`. Without constraints the task is to find the best arm.
        b: (constraints,)
        distribution: "gaussian" or "bernoulli".
        sigma: The standard deviation of Gaussian arms.
        delta: The chance of error that is allowed. None makes `horizon` a fixed budget.
        anytime: Whether the sampling proportions must meet the constraints too.
        horizon: The most pulls.
        threshold: The stopping rule has the paper's "heuristic" one, or a "proven" one that stops later.
        stopping: "rule" lets the environment stop. "agent" adds an action, after the arms, that stops.
        n_arms: The number of arms in the random instance; 10 by default.
        n_constraints: The number of constraints in the random instance; 2 by default.
        instance_seed: Fixes the random instance. Without it an environment has instance 0, and each seed of
            `lewisgym.run` has its own.
    """
    if instance_seed is not None:
        checks.whole("instance_seed", instance_seed, 0)
    if means is None:
        if A is not None or b is not None:
            raise ValueError("A and b need means; a named instance has its own constraints")
        instance = checks.one_of("instance", "star" if instance is None else instance, [*INSTANCES, "random"])
    elif instance is not None:
        raise ValueError("give instance or means, not both")
    if instance == "random":
        means, A, b = _random_instance(
            checks.whole("n_arms", 10 if n_arms is None else n_arms, 2, MAX_ARMS),
            checks.whole("n_constraints", 2 if n_constraints is None else n_constraints, 0, MAX_CONSTRAINTS),
            instance_seed or 0,
        )
    elif n_arms is not None or n_constraints is not None:
        raise ValueError("n_arms and n_constraints are for instance='random'")
    elif instance is not None:
        means, A, b = INSTANCES[instance]
    problem, means = posed(means, A, b, distribution, sigma, delta, anytime, threshold)
    return ConstrainedGame(
        problem,
        means,
        checks.whole("horizon", horizon, high=MAX_HORIZON),
        checks.one_of("stopping", stopping, ("rule", "agent")),
        redrawn=instance == "random" and instance_seed is None,
    )


def posed(means: Any, A: Any, b: Any, *settings: Any, **named: Any) -> tuple[Problem, np.ndarray]:
    """Return a user's problem and its (arms,) means, checked. The settings are those of `Problem`."""
    n_arms = len(checks.table("means", means, (None,)))
    checks.whole("the number of means", n_arms, 2, MAX_ARMS)
    problem = Problem(feasible_set(n_arms, A, b), *settings, **named)
    return problem, problem.checked_means(means)


def feasible_set(n_arms: int, A: Any = None, b: Any = None) -> Polytope:
    """A single constraint may be given as a row and a number."""
    given = [part is not None and not (hasattr(part, "__len__") and _is_empty(part)) for part in (A, b)]
    if not any(given):
        return Polytope(np.zeros((0, n_arms)), np.zeros(0))
    if not all(given):
        raise ValueError(f"A and b go together, but {'b' if given[0] else 'A'} is missing")
    A = checks.table("A", np.atleast_2d(checks.table("A", A)), (None, n_arms))
    checks.whole("the number of rows of A", len(A), high=MAX_CONSTRAINTS)
    return Polytope(A, checks.table("b", np.atleast_1d(checks.table("b", b)), (len(A),)))


def _is_empty(table: Any) -> bool:
    return getattr(table, "ndim", 1) > 0 and len(table) == 0


def _random_instance(n_arms: int, n_constraints: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw means and costs uniform on (0, 1), with budgets a tenth above what the uniform policy spends."""
    rng = np.random.default_rng([seed, INSTANCE_STREAM])
    means, costs = rng.random(n_arms), rng.random((n_constraints, n_arms))
    return means, costs, 1.1 * costs.mean(1)
