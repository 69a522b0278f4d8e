"""A node's posterior over its mean reward.

For Bernoulli rewards it is Beta(1 + successes, 1 + failures). For Gaussian ones it is N(mean, scale² / count),
from a flat prior, so that the agent plays alike wherever the means lie.
"""

import math
from typing import Any

from lewisgym.baselines import draws
from lewisgym.baselines.bandits.learner import BETA, Learner
from lewisgym.jit import inlined


@inlined
def draw(learner: Learner, node: Any) -> float:
    if learner.kind == BETA:
        return draws.beta(learner.random, 1 + node.total, 1 + node.count - node.total)
    return node.mean + learner.scale * node.error * draws.normal(learner.random)


@inlined
def mean(learner: Learner, node: Any) -> float:
    if learner.kind == BETA:
        return (1 + node.total) / (2 + node.count)
    return node.mean if node.count else -math.inf


@inlined
def upper_end(learner: Learner) -> float:
    return 1.0 if learner.kind == BETA else math.inf


@inlined
def log_density(learner: Learner, node: Any, x: float) -> float:
    """Up to `log_constant`."""
    if learner.kind == BETA:
        return node.total * math.log(x) + (node.count - node.total) * math.log(1 - x)
    return -(((x - node.mean) / (learner.scale * node.error)) ** 2) / 2


@inlined
def log_constant(learner: Learner, node: Any) -> float:
    if learner.kind == BETA:
        return math.lgamma(2 + node.count) - math.lgamma(1 + node.total) - math.lgamma(1 + node.count - node.total)
    return -math.log(learner.scale * node.error * math.sqrt(2 * math.pi))


@inlined
def slope(learner: Learner, node: Any, x: float) -> float:
    """Of the log density, which is concave."""
    if learner.kind == BETA:
        return node.total / x - (node.count - node.total) / (1 - x)
    return (node.mean - x) / (learner.scale * node.error) ** 2
