"""KL-UCB's choice. It solves for the bound only of those children that could beat the best so far."""

import math
from typing import Any

import numpy as np

from lewisgym.baselines.bandits.kl_ucb import EDGE, upper_bound
from lewisgym.baselines.kernels.bandits import loop
from lewisgym.jit import called, inlined

_upper_bound = called(upper_bound)


@inlined
def _highest_bound(state: loop.TreeState, parent: Any, context: np.ndarray) -> int:
    if state.gaussian or parent.n_unplayed:
        return loop._highest_bound(state, parent, context)
    children, bounds = state.nodes[parent.first_child :], state.scratch[0, : parent.n_children]
    parent.best %= parent.n_children  # It starts as the number of the parent itself.
    budget, highest, leader = state.scale**2 * math.log(parent.count), EDGE, children[parent.best]
    for place in range(-1, len(bounds)):  # The last winner goes first, since it most likely wins again.
        child = children[parent.best if place < 0 else place]
        p, divergence = child.mean, budget / child.count
        if place >= 0 and child.count == leader.count and p == leader.mean:
            bounds[place] = highest
        # KL(p, q) ≥ (q - p)² / 2v, where v is the highest variance of any mean between them.
        elif p < highest and (highest - p) ** 2 > 2 * _variance(min(max(p, 0.5), highest)) * divergence:
            bounds[place] = 0
        else:
            bounds[place] = _upper_bound(p, divergence)
            if bounds[place] > highest:
                highest, leader = bounds[place], child
    parent.best = loop.argmax(bounds, state.random)
    return parent.best


@inlined
def _variance(mean: float) -> float:
    return mean * (1 - mean)


kl_ucb = loop.FusedLoop(_highest_bound, loop._counts_suffice)
