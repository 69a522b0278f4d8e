"""Thompson sampling, which among many siblings skips those whose draw cannot win. The distribution is unchanged.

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

import numpy as np

from lewisgym.baselines import draws
from lewisgym.baselines.kernels.bandits.loop import FusedLoop, TreeState, argmax, unplayed_child
from lewisgym.jit import called, inlined

FEWEST_BETAS, FEWEST_NORMALS = 16, 128
"""With fewer siblings, plain draws are faster."""
LARGEST_AREA = 0.5
ALWAYS = 40.0
"""The rate of a child that is simply drawn. No jump is this long: `draws.exponential` stays under 37."""


@inlined
def _highest_draw(state: TreeState, parent: Any, context: np.ndarray) -> int:
    if state.gaussian and parent.n_unplayed:
        return unplayed_child(state, parent)
    if _skips(state, parent):
        return _highest_candidate(state, parent)
    values = state.scratch[0, : parent.n_children]
    for child in range(len(values)):
        values[child] = _draw(state, state.nodes[parent.first_child + child])
    return argmax(values, state.random)


@inlined
def _update(state: TreeState, node: int, context: np.ndarray, reward: float) -> None:
    parent = state.nodes[state.nodes[node].parent]
    if _skips(state, parent):
        sums, slot = state.rates[2 * parent.first_child :], parent.n_children + node - parent.first_child
        sums[slot] = _rate(state, state.nodes[node], parent.threshold)
        while slot > 1:
            slot //= 2
            sums[slot] = sums[2 * slot] + sums[2 * slot + 1]


@inlined
def _highest_draw_of_best_arms(state: TreeState, parent: Any, context: np.ndarray) -> int:
    if parent.parent >= 0 or (state.gaussian and parent.n_unplayed):
        return _highest_draw(state, parent, context)
    values = state.scratch[0, : parent.n_children]
    for child in range(len(values)):
        node = state.nodes[parent.first_child + child]
        if node.n_children:
            node = state.nodes[state.nodes[node.first_child + draws.below(state.random, node.n_best)].best]
        values[child] = _draw(state, node)
    return argmax(values, state.random)


@inlined
def _update_best_arms(state: TreeState, node: int, context: np.ndarray, reward: float) -> None:
    cluster, highest = state.nodes[node], -math.inf
    if not cluster.n_children:
        _update(state, node, context, reward)
    for arm in range(cluster.first_child, cluster.first_child + cluster.n_children):
        mean = _mean(state, state.nodes[arm])
        if mean > highest:
            highest, cluster.n_best = mean, 0
        if mean == highest > -math.inf:
            state.nodes[cluster.first_child + cluster.n_best].best = arm
            cluster.n_best += 1


thompson, ts_max = FusedLoop(_highest_draw, _update), FusedLoop(_highest_draw_of_best_arms, _update_best_arms)


@inlined
def _draw(state: TreeState, node: Any) -> float:
    if state.gaussian:
        return node.mean + state.scale * node.error * draws.normal(state.random)
    if not node.count:
        return draws.uniform(state.random)
    return draws.beta(state.random, 1 + node.total, 1 + node.count - node.total)


@inlined
def _mean(state: TreeState, node: Any) -> float:
    if state.gaussian:
        return node.mean if node.count else -math.inf
    return (1 + node.total) / (2 + node.count)


@inlined
def _tangent(state: TreeState, node: Any, x: float) -> tuple[float, float, float]:
    """Return the log of the posterior's density at x up to a constant, its slope, and the room above x."""
    if state.gaussian:
        slope = (node.mean - x) / (state.scale * node.error) ** 2
        return slope * (x - node.mean) / 2, slope, math.inf
    wins, losses = node.total, node.count - node.total
    return wins * math.log(x) + losses * math.log(1 - x), wins / x - losses / (1 - x), 1 - x


@inlined
def _skips(state: TreeState, parent: Any) -> bool:
    return parent.n_children >= (FEWEST_NORMALS if state.gaussian else FEWEST_BETAS)


@called
def _highest_candidate(state: TreeState, parent: Any) -> int:
    n, children, threshold = parent.n_children, state.nodes[parent.first_child :], parent.threshold
    sums = state.rates[2 * parent.first_child :]
    best, highest = 0, -math.inf
    position = draws.exponential(state.random)
    while position < sums[1]:
        slot, start = _locate(sums, n, position)
        node = children[slot - n]
        value = _draw(state, node) if sums[slot] == ALWAYS else _propose(state, node, threshold)
        if value > highest:
            best, highest = slot - n, value
        position = max(start + sums[slot], position) + draws.exponential(state.random)

    missed = highest <= threshold
    for child in range(n if missed else 0):
        if sums[n + child] != ALWAYS:
            value = _draw(state, children[child])
            while value > threshold:
                value = _draw(state, children[child])
            if value > highest:
                best, highest = child, value

    # The lowest of the last K winners is missed about once in K choices, which pays for a visit to every child.
    parent.visits += 1
    parent.lowest_winner = min(parent.lowest_winner, highest)
    if missed or parent.visits >= n:
        set_threshold(state, parent, parent.lowest_winner)
    return best


@inlined
def _locate(sums: np.ndarray, n: int, position: float) -> tuple[int, float]:
    """With the n rates laid end to end, return the slot of the one that a position falls on, and where it starts."""
    slot, start = 1, 0.0
    while 2 * slot + 1 < n:  # Two levels at once, since each step must wait for the one before.
        middle = start + sums[np.uint64(2 * slot)]
        lower, upper = start + sums[np.uint64(4 * slot)], middle + sums[np.uint64(4 * slot + 2)]
        beyond = position >= middle
        start, quarter = middle if beyond else start, upper if beyond else lower
        further = position >= quarter
        slot, start = 4 * slot + 2 * beyond + further, quarter if further else start
    while slot < n:
        middle = start + sums[np.uint64(2 * slot)]
        beyond = position >= middle
        slot, start = 2 * slot + beyond, middle if beyond else start
    return slot, start


@called
def set_threshold(state: TreeState, parent: Any, threshold: float) -> None:
    parent.threshold, parent.lowest_winner, parent.visits = threshold, math.inf, 0
    n, sums = parent.n_children, state.rates[2 * parent.first_child :]
    known = state.scratch[1, :n]  # Many Bernoulli arms have had the same few rewards.
    for child in range(n):
        known[child] = -1.0
    for child in range(n):
        node = state.nodes[parent.first_child + child]
        key = n - 1 if state.gaussian else int(min(node.count * (node.count + 1) / 2 + node.total, n - 1))
        if key == n - 1 or known[key] < 0:
            known[key] = _rate(state, node, threshold)
        sums[n + child] = known[key]
    for slot in range(n - 1, 0, -1):
        sums[slot] = sums[2 * slot] + sums[2 * slot + 1]


@called
def _rate(state: TreeState, node: Any, threshold: float) -> float:
    if _mean(state, node) >= threshold:
        return ALWAYS
    height, slope, room = _tangent(state, node, threshold)
    if threshold == math.inf or room <= 0:
        return 0.0
    if state.gaussian:
        height -= math.log(state.scale * node.error * math.sqrt(2 * math.pi))
    else:
        height += math.lgamma(2 + node.count) - math.lgamma(1 + node.total) - math.lgamma(1 + node.count - node.total)
    area = math.exp(height) * (math.expm1(slope * room) / slope if slope else room)
    return -math.log1p(-area) if area < LARGEST_AREA else ALWAYS


@inlined
def _propose(state: TreeState, node: Any, threshold: float) -> float:
    """Return a candidate's draw above the threshold, or -∞ where it turns out to be below."""
    (height, slope, room), u = _tangent(state, node, threshold), draws.uniform(state.random)
    x = threshold + (math.log1p(u * math.expm1(slope * room)) / slope if slope else u * room)
    excess = height + slope * (x - threshold) - _tangent(state, node, x)[0]
    return x if draws.exponential(state.random) >= excess else -math.inf
