"""The winner of Thompson sampling among many siblings, without a draw for each. The distribution is unchanged.

A parent keeps a threshold that the highest draw nearly always passes, so only draws above it matter. There, a
child's density lies under its tangent, since it is log-concave. A child becomes a candidate with a chance equal
to the area under that tangent; a candidate proposes a point from the tangent and keeps it with chance
density / tangent. So each child yields x above the threshold with exactly its own density, and otherwise is known
to be below. Children for whom that area is large are simply drawn. If nobody passes, the others are drawn given
that they are below, and the threshold falls.

The candidates are found by exponential jumps over the rates -ln(1 - area), held in a tree of sums. A choice among
K siblings then takes about ln K draws.
"""

import math
from typing import Any

from lewisgym.baselines import draws
from lewisgym.baselines.bandits import posteriors
from lewisgym.baselines.bandits.learner import BETA, NORMAL, Learner
from lewisgym.jit import called, compiled, inlined

FEWEST_BETAS, FEWEST_NORMALS = 16, 128
"""With fewer siblings, plain draws are faster."""
LARGEST_AREA = 0.5
ALWAYS = 40.0
"""The rate of a child that is simply drawn. No jump is this long: `draws.exponential` stays under 37."""


@inlined
def applies(learner: Learner, parent: Any) -> bool:
    if not learner.pools and parent.parent < 0:  # In `tsmax` a cluster has no posterior of its own.
        return False
    if learner.kind == BETA:
        return parent.n_children >= FEWEST_BETAS
    return learner.kind == NORMAL and parent.n_children >= FEWEST_NORMALS


@called
def winner(learner: Learner, parent: Any) -> int:
    """The child whose posterior draw is highest."""
    n, first, threshold = parent.n_children, parent.first_child, parent.threshold
    sums = learner.rates[2 * first :]
    best, highest = first, -math.inf
    position = draws.exponential(learner.random)
    while position < sums[1]:
        child, end = _locate(sums, n, position)
        node = learner.nodes[first + child]
        value = posteriors.draw(learner, node) if sums[n + child] == ALWAYS else _propose(learner, node, threshold)
        if value > highest:
            best, highest = first + child, value
        position = end + draws.exponential(learner.random)

    missed = highest <= threshold
    if missed:
        for child in range(n):
            if sums[n + child] != ALWAYS:
                value = _draw_below(learner, learner.nodes[first + child], threshold)
                if value > highest:
                    best, highest = first + child, value

    # The lowest of the last K winners is missed about once in K choices, which pays for a visit to every child.
    parent.visits += 1
    parent.lowest_winner = min(parent.lowest_winner, highest)
    if missed or parent.visits >= n:
        _set_threshold(learner, parent)
    return best


@compiled
def refresh(learner: Learner, parent: Any, child: int) -> None:
    """Follow a change in a child's posterior."""
    sums = learner.rates[2 * parent.first_child :]
    slot = parent.n_children + child - parent.first_child
    rate = _rate(learner, learner.nodes[child], parent.threshold)
    if rate != sums[slot]:
        sums[slot] = rate
        while slot > 1:
            slot //= 2
            sums[slot] = sums[2 * slot] + sums[2 * slot + 1]


@called
def _set_threshold(learner: Learner, parent: Any) -> None:
    parent.threshold, parent.lowest_winner, parent.visits = parent.lowest_winner, math.inf, 0
    n, sums = parent.n_children, learner.rates[2 * parent.first_child :]
    count, total, rate = -1.0, 0.0, 0.0
    for child in range(n):
        node = learner.nodes[parent.first_child + child]
        if node.count != count or node.total != total:  # Long runs of arms may be unplayed.
            count, total, rate = node.count, node.total, _rate(learner, node, parent.threshold)
        sums[n + child] = rate
    for slot in range(n - 1, 0, -1):
        sums[slot] = sums[2 * slot] + sums[2 * slot + 1]


@inlined
def _locate(sums: Any, n: int, position: float) -> tuple[int, float]:
    """With the rates laid end to end: the child that `position` falls on, and where its rate ends."""
    slot, start = 1, 0.0
    while slot < n:
        middle = start + sums[2 * slot]
        beyond = position >= middle
        slot, start = 2 * slot + beyond, middle if beyond else start
    return slot - n, max(start + sums[slot], position)


@called
def _rate(learner: Learner, node: Any, threshold: float) -> float:
    room = posteriors.upper_end(learner) - threshold
    if not room > 0:
        return 0.0
    if posteriors.mean(learner, node) >= threshold:
        return ALWAYS
    slope = posteriors.slope(learner, node, threshold)
    density = math.exp(posteriors.log_constant(learner, node) + posteriors.log_density(learner, node, threshold))
    area = density * (math.expm1(slope * room) / slope if slope else room)
    return -math.log1p(-area) if area < LARGEST_AREA else ALWAYS


@inlined
def _propose(learner: Learner, node: Any, threshold: float) -> float:
    """A candidate's draw above the threshold, or -∞ where it turns out to be below."""
    room, slope = posteriors.upper_end(learner) - threshold, posteriors.slope(learner, node, threshold)
    u = draws.uniform(learner.random)
    x = threshold + (math.log1p(u * math.expm1(slope * room)) / slope if slope else u * room)
    tangent = posteriors.log_density(learner, node, threshold) + slope * (x - threshold)
    return x if draws.exponential(learner.random) >= tangent - posteriors.log_density(learner, node, x) else -math.inf


@inlined
def _draw_below(learner: Learner, node: Any, threshold: float) -> float:
    while True:
        value = posteriors.draw(learner, node)
        if value <= threshold:
            return value
