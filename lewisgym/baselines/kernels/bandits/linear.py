"""The indices and the update of `bandits.linear`, with siblings scored side by side."""

import math
from typing import Any

import numpy as np

from lewisgym.baselines import draws
from lewisgym.baselines.kernels.bandits.loop import FusedLoop, TreeState, argmax
from lewisgym.jit import called, inlined


@inlined
def _highest_bound(state: TreeState, parent: Any, x: np.ndarray) -> int:
    means, variances = _predict(state, parent, x)
    for child in range(len(means)):
        means[child] += 2 * state.scale * math.sqrt(variances[child])
    return argmax(means, state.random)


@inlined
def _highest_draw(state: TreeState, parent: Any, x: np.ndarray) -> int:
    means, variances = _predict(state, parent, x)
    for child in range(len(means)):
        means[child] += state.scale * math.sqrt(variances[child]) * draws.normal(state.random)
    return argmax(means, state.random)


@called
def _predict(state: TreeState, parent: Any, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return xᵀm and xᵀB⁻¹x for the parent's children."""
    first, n = parent.first_child, parent.n_children
    means, variances, whitened = state.scratch[0, :n], state.scratch[1, :n], state.scratch[2, :n]
    for child in range(n):
        means[child] = variances[child] = whitened[child] = 0.0
    for j in range(len(x)):
        for i in range(j):
            factor, column = x[i], state.roots[i, j, first:]
            for child in range(n):
                whitened[child] += factor * column[child]
        factor, column, weights = x[j], state.roots[j, j, first:], state.weights[j, first:]
        for child in range(n):
            means[child] += factor * weights[child]
            variances[child] += (whitened[child] + factor * column[child]) ** 2
            whitened[child] = 0.0
    return means, variances


@called
def _update(state: TreeState, node: int, x: np.ndarray, reward: float) -> None:
    roots, gains, variance, surprise = state.roots, state.scratch[0], 1.0, reward
    for j in range(len(x)):
        whitened = gains[j] = 0.0
        for i in range(j + 1):
            whitened += x[i] * roots[i, j, node]
        step, shrink = whitened / variance, math.sqrt(variance / (variance + whitened**2))
        for i in range(j + 1):
            entry = roots[i, j, node]
            roots[i, j, node] = (entry - gains[i] * step) * shrink
            gains[i] += entry * whitened
        variance += whitened**2
        surprise -= x[j] * state.weights[j, node]
    for j in range(len(x)):
        state.weights[j, node] += gains[j] * (surprise / variance)


lin_ucb, lin_ts = FusedLoop(_highest_bound, _update), FusedLoop(_highest_draw, _update)
