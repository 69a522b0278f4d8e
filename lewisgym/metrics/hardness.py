"""How many pulls it takes to find the best policy under Aπ ≤ b (Carlsson, Basu, Johansson and Dubhashi 2024).

`means` is (arms,), `A` is (constraints, arms) and `b` is (constraints,). Without `A` and `b` the task is to find
the best arm. Divergences are in nats, as the bound needs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.games.constrained import ConstrainedGame, Problem, Tie, posed
from lewisgym.games.polytope import Vertex
from lewisgym.solvers.allocation import Program, allocate
from lewisgym.solvers.confusion import nearest, variance_of

SAME_POLICY = 1e-6

WANTED_GAP, ACCEPTED_GAP = 1e-9, 1e-5


class Hardness(NamedTuple):
    characteristic_time: float
    proportions: np.ndarray
    gap: float
    """The characteristic time is certain to within this share."""


class Confusion(NamedTuple):
    means: np.ndarray
    distance: float


def best_policy(means: Any, A: Any = None, b: Any = None) -> np.ndarray:
    """(arms,) the feasible π that maximizes μᵀπ."""
    problem, means = posed(means, A, b)
    return problem.optimum(means).policy


def neighbors(means: Any, A: Any = None, b: Any = None) -> np.ndarray:
    """(neighbors, arms) the vertices that share an edge with the best policy."""
    problem, means = posed(means, A, b)
    return problem.optimum(means).neighbors


def characteristic_time(
    means: Any, A: Any = None, b: Any = None, distribution: str = "gaussian", sigma: float = 1.0, anytime: bool = False
) -> float:
    """T = 1 / max D(w), over all proportions w or, with `anytime`, over the feasible ones."""
    return hardness(*posed(means, A, b, distribution, sigma, anytime=anytime)).characteristic_time


def optimal_proportions(
    means: Any, A: Any = None, b: Any = None, distribution: str = "gaussian", sigma: float = 1.0, anytime: bool = False
) -> np.ndarray:
    """(arms,) the w that maximizes D(w)."""
    return hardness(*posed(means, A, b, distribution, sigma, anytime=anytime)).proportions


def lower_bound(means: Any, A: Any = None, b: Any = None, delta: float = 0.1, **arms: Any) -> float:
    """The mean pulls that any learner needs to be wrong with probability at most `delta`.

    The other keywords are those of `characteristic_time`.
    """
    problem, means = posed(means, A, b, delta=checks.real("delta", delta, -math.inf), **arms)
    return least_pulls(hardness(problem, means).characteristic_time, delta)


def confusing_instance(
    means: Any,
    proportions: Any,
    A: Any = None,
    b: Any = None,
    distribution: str = "gaussian",
    sigma: float = 1.0,
    neighbor: Any = None,
) -> Confusion:
    """The nearest means λ under which a neighbor ties with the best policy, and Σ w_a KL(μ_a, λ_a).

    Without a `neighbor` it is the nearest over all of them, and the distance is D(w).
    """
    problem, means = posed(means, A, b, distribution, sigma)
    weights = checks.distributions("proportions", proportions, means.shape)
    vertex = problem.optimum(means)
    if neighbor is not None:
        step = vertex.policy - checks.distributions("neighbor", neighbor, means.shape)
        vertex = Vertex(vertex.policy, np.arange(len(means))[None], step[None])
    confusing = means.copy()
    return Confusion(confusing, nearest(vertex, means, weights, variance_of(problem), confusing))


def hardness(problem: Problem, means: np.ndarray) -> Hardness:
    means = means.copy()  # Numba would compile anew for an array that is read-only.
    vertex, variance, best = problem.optimum(means), variance_of(problem), np.empty(len(means))
    gap = allocate(Program.at(vertex, problem.sampling_rows), means, variance, WANTED_GAP, best)
    if not gap <= ACCEPTED_GAP:
        raise Tie(
            f"the bound for these means is certain only to a share of {gap:.1g}; move them off near ties, 0 and 1"
        )
    return Hardness(1 / nearest(vertex, means, best, variance, means.copy()), best, gap)


def least_pulls(time: float, delta: float) -> float:
    """T ln(1 / 2.4δ), which says nothing for δ above 1 / 2.4."""
    return time * max(-math.log(2.4 * delta), 0.0)


def trial_scores(
    game: ConstrainedGame, time: float, counts: np.ndarray, stopped: bool, policy: np.ndarray
) -> dict[str, Any]:
    """The scores of a run that recommends `policy`. `time` is the game's characteristic time."""
    pulls, delta = int(counts.sum()), game.problem.delta
    stopping_time = float(pulls) if stopped else math.nan
    bound = math.nan if delta is None else least_pulls(time, delta)
    correct = bool(np.abs(policy - game.policy).max() <= SAME_POLICY)
    return {
        "stopping_time": stopping_time,
        "stopped": stopped,
        "correct": correct,
        "characteristic_time": time,
        "lower_bound": bound,
        "bound_ratio": stopping_time / bound if bound else math.nan,
        "pulls": pulls,
        "cost": pulls if stopped and correct else game.horizon,
        "violation": game.problem.feasible.violation(counts / pulls) if pulls else 0.0,
    }
