"""The one procedure behind the agents of Carlsson, Dubhashi and Johansson (2021).

From the root, go to the child with the highest index until an arm is reached; then update every node on the path.
"""

import math
from typing import Any

import numpy as np

from lewisgym.baselines import draws
from lewisgym.baselines.bandits import linear, posteriors, screening
from lewisgym.baselines.bandits.learner import BETA, LINEAR_DRAW, LINEAR_UCB, NORMAL, RANDOM, UCB, Learner
from lewisgym.games import bandits
from lewisgym.jit import called, compiled, inlined, scanning, stepped

_reward = inlined(bandits.reward)


@stepped
def choose(learner: Learner, context: np.ndarray) -> int:
    node = learner.nodes[0]
    while node.n_children:
        node = learner.nodes[_best_child(learner, node, context)]
    return node.arm


@stepped
def update(learner: Learner, context: np.ndarray, arm: int, reward: float) -> None:
    child = learner.leaf[arm]
    while child:
        node = learner.nodes[child]
        parent = learner.nodes[node.parent]
        if not node.count:
            parent.n_unplayed -= 1
        node.count, node.total = node.count + 1, node.total + reward
        node.mean, node.error = node.total / node.count, 1 / math.sqrt(node.count)
        if node.n_children and not learner.pools:
            _find_leaders(learner, node)
        elif learner.kind in (LINEAR_DRAW, LINEAR_UCB):
            linear.update(learner, child, context, reward)
        elif screening.applies(learner, parent):
            screening.refresh(learner, parent, child)
        child = node.parent
    learner.nodes[0].count += 1


@compiled
def play(
    learner: Learner, law: int, weights: np.ndarray, contexts: np.ndarray, noise: np.ndarray, arms: np.ndarray
) -> None:
    """The fused loop: fill `arms` with the choices of as many rounds. An arm's mean is its weights · context."""
    for round in range(len(arms)):
        context = contexts[round]
        arm = arms[round] = choose(learner, context)
        mean = 0.0
        for feature in range(len(context)):
            mean += weights[arm, feature] * context[feature]
        update(learner, context, arm, _reward(law, mean, noise[round]))


@inlined
def _best_child(learner: Learner, parent: Any, context: np.ndarray) -> int:
    kind, first, n = learner.kind, parent.first_child, parent.n_children
    if kind == RANDOM:
        return first + draws.below(learner.random, n)
    if kind in (UCB, NORMAL) and parent.n_unplayed:
        return _unplayed_child(learner, parent)
    if screening.applies(learner, parent):
        return screening.winner(learner, parent)

    children, indices = learner.nodes[first:], learner.scratch[0, :n]
    if kind in (BETA, NORMAL):
        for child in range(n):
            indices[child] = posteriors.draw(learner, _representative(learner, children[child]))
    elif kind == UCB:
        bonus = learner.scale * math.sqrt(2 * math.log(parent.count))
        for child in range(n):
            indices[child] = children[child].mean + bonus * children[child].error
    else:
        deviations = learner.scratch[1, :n]
        linear.predict(learner, first, context, indices, deviations)
        for child in range(n):
            steps = draws.normal(learner.random) if kind == LINEAR_DRAW else 2.0
            indices[child] += learner.scale * steps * deviations[child]
    return first + _argmax(indices, learner.random)


@inlined
def _unplayed_child(learner: Learner, parent: Any) -> int:
    while True:
        child = parent.first_child + draws.below(learner.random, parent.n_children)
        if not learner.nodes[child].count:
            return child


@inlined
def _representative(learner: Learner, node: Any) -> Any:
    """The node whose posterior stands for this one: itself, or in `tsmax` its best arm, with ties at random."""
    if learner.pools or not node.n_children:
        return node
    return learner.nodes[learner.nodes[node.first_child + draws.below(learner.random, node.n_leaders)].leader]


@called
def _find_leaders(learner: Learner, cluster: Any) -> None:
    highest, ties = -math.inf, 0
    for arm in range(cluster.first_child, cluster.first_child + cluster.n_children):
        mean = posteriors.mean(learner, learner.nodes[arm])
        if mean > highest:
            highest, ties = mean, 0
        if mean == highest:
            learner.nodes[cluster.first_child + ties].leader = arm
            ties += 1
    cluster.n_leaders = ties


@scanning
def _argmax(values: np.ndarray, random: np.ndarray) -> int:
    """Ties are broken at random."""
    highest, ties, last = values[0], 0, 0
    for place in range(len(values)):
        highest = values[place] if values[place] > highest else highest
    for place in range(len(values)):
        ties += values[place] == highest
        last = max(last, place * (values[place] == highest))
    if ties > 1:
        skipped = draws.below(random, ties)
        for place in range(last):
            skipped -= values[place] == highest
            if skipped < 0:
                return place
    return last
