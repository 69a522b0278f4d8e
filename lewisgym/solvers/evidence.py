"""What the pulls so far say: the best policy at the empirical means, and whether it is safe to stop.

The statistic is t·D(N/t) = D(N). If the answer is wrong, the true means are among the confusing instances, so the
statistic is at most Σ N_a KL(μ̂_a, μ_a). The proven threshold bounds that sum at all times, by Ville's inequality
for a mixture of likelihood ratios: over N(μ_a, σ²) for Gaussian arms, and over Beta(½, ½) for Bernoulli arms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.games.constrained import Problem
from lewisgym.jit import kernel
from lewisgym.solvers.confusion import BERNOULLI_ARMS, confuse, is_beaten, nearest, variance_of

FIRST_PULLS = {"gaussian": 1, "bernoulli": 10}
OPEN, SETTLED, BEATEN = range(3)


class StoppingRule(NamedTuple):
    variance: float
    first_pulls: int
    """The rule applies once each arm has this many pulls."""
    confidence: float
    """ln(1/δ), and inf for a fixed budget."""
    proven: bool


class Evidence:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        confidence = math.inf if problem.delta is None else -math.log(problem.delta)
        proven = problem.threshold == "proven"
        self.rule = StoppingRule(variance_of(problem), FIRST_PULLS[problem.distribution], confidence, proven)
        self.pulls = 0
        self.counts, self.sums, self.means = np.zeros((3, problem.n_arms))
        self.vertex = problem.feasible.start
        self.settled = False
        """Whether the stopping rule is met."""

    def add(self, arm: int, reward: float) -> None:
        if not (0 <= reward <= 1 if self.rule.variance == BERNOULLI_ARMS else math.isfinite(reward)):
            raise ValueError(f"{reward} cannot be the reward of a {self.problem.distribution.title()} arm")
        self.pulls += 1
        record(self.counts, self.sums, self.means, arm, reward)
        self.review()

    def review(self) -> None:
        """Follow the best vertex, and apply the stopping rule."""
        while (found := verdict(self.rule, self.vertex, self.counts, self.means)) == BEATEN:
            self.vertex = self.problem.feasible.best(self.means, self.vertex)
        self.settled = found == SETTLED

    @property
    def ready(self) -> bool:
        """Whether every arm has had its first pulls."""
        return self.counts.min() >= self.rule.first_pulls

    @property
    def policy(self) -> np.ndarray:
        return self.problem.feasible.best(self.means, self.vertex).policy.copy()

    @property
    def statistic(self) -> float:
        if not self.ready:
            return 0.0
        return nearest(self.vertex, self.means, self.counts, self.rule.variance, self.means.copy())

    @property
    def threshold(self) -> float:
        return threshold(self.rule, np.maximum(self.counts, 1))


@kernel
def record(counts: np.ndarray, sums: np.ndarray, means: np.ndarray, arm: int, reward: float) -> None:
    counts[arm] += 1
    sums[arm] += reward
    means[arm] = sums[arm] / counts[arm]


@kernel
def threshold(rule: StoppingRule, counts: np.ndarray) -> float:
    total, fewest = 0.0, np.inf
    for count in counts:
        total += count
        fewest = min(fewest, count)
    if not rule.proven:
        return rule.confidence + math.log(1 + math.log(total))
    level = rule.confidence
    for count in counts:
        level += math.log(4 * count if rule.variance == BERNOULLI_ARMS else 1 + count) / 2
    return level if rule.variance == BERNOULLI_ARMS else level * (1 + 1 / fewest)


@kernel
def verdict(rule: StoppingRule, vertex: Any, counts: np.ndarray, means: np.ndarray) -> int:
    for count in counts:
        if count < rule.first_pulls:
            return OPEN
    if is_beaten(vertex, means):
        return BEATEN
    level, found = threshold(rule, counts), np.empty((4, vertex.arms.shape[1]))
    for edge in range(len(vertex.arms)):
        if confuse(vertex, edge, means, counts, rule.variance, found) <= level:
            return OPEN
    return SETTLED


def checked_policy(problem: Problem, policy: Any) -> np.ndarray:
    """Return the (arms,) policy of a recommendation, which is a probability for each arm or one arm's number."""
    if np.ndim(policy) == 0:
        return np.eye(problem.n_arms)[checks.whole("the recommended arm", policy, 0, problem.n_arms - 1)]
    return checks.distributions("the recommended policy", policy, (problem.n_arms,))
