"""Logistic regression on comparisons, with a unit ridge and no intercept.

Item i scores θᵀx_i + ζ_i, and beats j with probability σ of the difference. ζ is either fitted, or empty and so zero.
With z = x_i - x_j, the Hessian in θ is H = I + Σ σ'(θᵀz) zzᵀ.
"""

import math
from typing import NamedTuple

import numpy as np

from lewisgym.jit import kernel
from lewisgym.solvers.cholesky import dot, factor, solve

CONVERGED = 1e-4
"""The largest change of a margin in Newton's last step. The error that is left is about its square."""
MOST_STEPS, MOST_CONJUGATE_STEPS = 200, 500


class Estimate(NamedTuple):
    theta: np.ndarray
    zeta: np.ndarray
    scores: np.ndarray
    """(items,) from centered features."""
    root: np.ndarray
    """(features, features) R, with RRᵀ = H⁻¹."""
    own: np.ndarray
    """(items,) the variance of each ζ_i."""


class Regression:
    """The comparisons so far, pooled by winner and loser. Items without features always get a ζ."""

    def __init__(self, features: np.ndarray, hybrid: bool = False, center: np.ndarray | None = None) -> None:
        """`center` is where the ridge pulls θ: 0 by default."""
        n_items, n_features = features.shape
        self.origin = features.mean(0)
        self.features = np.ascontiguousarray(features - self.origin)
        self._center = np.zeros(n_features) if center is None else center
        self._start = self._center, np.zeros(n_items if hybrid or not n_features else 0)
        self._rows: dict[tuple[int, int], int] = {}
        self._data = np.zeros((64, 3), dtype=np.int64)
        self._estimate: Estimate | None = None

    def add(self, winner: int, loser: int) -> None:
        rows = self._rows
        if (row := rows.get((winner, loser))) is None:
            rows[winner, loser] = row = len(rows)
            if row == len(self._data):
                self._data = np.concatenate([self._data, np.zeros_like(self._data)])
            self._data[row, 0], self._data[row, 1] = winner, loser
        self._data[row, 2] += 1
        self._estimate = None

    def estimate(self, keep: bool = False) -> Estimate:
        """The fit. With `keep` the next one starts from it, so merely looking changes no later digit."""
        if self._estimate is None:
            theta, zeta = self._start[0].copy(), self._start[1].copy()
            rest = fit(self.features, self._data[: len(self._rows)], self._center, theta, zeta)
            self._estimate = Estimate(theta, zeta, *rest)
        if keep:
            self._start = self._estimate.theta, self._estimate.zeta
        return self._estimate

    def scores(self) -> np.ndarray:
        return self.estimate().scores

    def predict(self, features: np.ndarray) -> np.ndarray:
        """The scores of other items, on the scale of `scores`."""
        return _scores(np.ascontiguousarray(features - self.origin), self.estimate().theta, np.zeros(0))


@kernel
def fit(
    features: np.ndarray, data: np.ndarray, center: np.ndarray, theta: np.ndarray, zeta: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Newton's method from `theta` and `zeta`, in place. `data` has rows of a winner, a loser and a count."""
    n_items, n_features = features.shape
    scores, curvatures = _scores(features, theta, zeta), np.empty(len(data))
    for _ in range(MOST_STEPS):
        pulls, precisions, spread = np.zeros(n_items), np.zeros(n_items), np.zeros((n_items, n_features))
        for row in range(len(data)):
            i, j = data[row, 0], data[row, 1]
            upset = 1 / (1 + math.exp(scores[i] - scores[j]))
            pulls[i] += data[row, 2] * upset
            pulls[j] -= data[row, 2] * upset
            curvatures[row] = curvature = data[row, 2] * upset * (1 - upset)
            precisions[i] += curvature
            precisions[j] += curvature
            for k in range(n_features):
                term = curvature * (features[i, k] - features[j, k])
                spread[i, k] += term
                spread[j, k] -= term
        # Summing over items, not comparisons, makes the costly product independent of their number.
        hessian = np.dot(features.T, spread)
        step = _gathered(features, pulls, len(zeta))
        for k in range(n_features):
            hessian[k, k] += 1
            step[k] -= theta[k] - center[k]
        for item in range(len(zeta)):
            step[n_features + item] -= zeta[item]
        factor(hessian)
        if len(zeta):
            step = _conjugate_gradients(features, data, curvatures, hessian, precisions, step)
        else:
            solve(hessian, step)

        changes, largest = _scores(features, step[:n_features], step[n_features:]), 0.0
        for row in range(len(data)):
            largest = max(largest, abs(changes[data[row, 0]] - changes[data[row, 1]]))
        # A step that moves no margin by more than 1 always descends. A longer one is halved until it does.
        size, along = 1.0, dot(step[n_features:], zeta) + dot(step[:n_features], theta) - dot(step[:n_features], center)
        while (
            size * largest > 1 and _rise(data, scores, changes, size) + size * (along + size * dot(step, step) / 2) > 0
        ):
            size /= 2
        for k in range(n_features):
            theta[k] += size * step[k]
        for item in range(len(zeta)):
            zeta[item] += size * step[n_features + item]
        for item in range(n_items):
            scores[item] += size * changes[item]
        if largest < CONVERGED:
            break

    for item in range(n_items):
        precisions[item] = 1 / (1 + precisions[item]) if len(zeta) else 0.0
    return scores, _inverse(hessian), precisions


@kernel
def _scores(features: np.ndarray, theta: np.ndarray, zeta: np.ndarray) -> np.ndarray:
    scores = np.empty(len(features))
    for item in range(len(features)):
        score = zeta[item] if len(zeta) else 0.0
        for k in range(len(theta)):
            score += features[item, k] * theta[k]
        scores[item] = score
    return scores


@kernel
def _gathered(features: np.ndarray, pulls: np.ndarray, n_zeta: int) -> np.ndarray:
    """A gradient in the items' scores as one in (θ, ζ)."""
    n_features = features.shape[1]
    gradient = np.zeros(n_features + n_zeta)
    for item in range(len(features)):
        pull = pulls[item]
        for k in range(n_features):
            gradient[k] += features[item, k] * pull
        if n_zeta:
            gradient[n_features + item] = pull
    return gradient


@kernel
def _rise(data: np.ndarray, scores: np.ndarray, changes: np.ndarray, size: float) -> float:
    """Of the negative log likelihood, if the scores move by `size` times `changes`."""
    rise = 0.0
    for row in range(len(data)):
        before = scores[data[row, 1]] - scores[data[row, 0]]
        after = before + size * (changes[data[row, 1]] - changes[data[row, 0]])
        ratio = (1 + math.exp(-abs(after))) / (1 + math.exp(-abs(before)))
        rise += data[row, 2] * (max(after, 0.0) - max(before, 0.0) + math.log(ratio))
    return rise


@kernel
def _conjugate_gradients(
    features: np.ndarray,
    data: np.ndarray,
    curvatures: np.ndarray,
    factored: np.ndarray,
    precisions: np.ndarray,
    residual: np.ndarray,
) -> np.ndarray:
    """Newton's step in (θ, ζ) without their joint Hessian. H and the diagonal in ζ precondition it."""
    n_items, n_features = features.shape
    step, direction, eased = np.zeros(len(residual)), np.zeros(len(residual)), np.empty(len(residual))
    before = first = 0.0
    for count in range(MOST_CONJUGATE_STEPS):
        for k in range(len(residual)):
            eased[k] = residual[k] if k < n_features else residual[k] / (1 + precisions[k - n_features])
        solve(factored, eased)
        size = dot(residual, eased)
        first = first if count else size
        if size <= 1e-5 * first:
            break
        for k in range(len(residual)):
            direction[k] = eased[k] + (size / before if count else 0.0) * direction[k]
        changes, pulls = _scores(features, direction[:n_features], direction[n_features:]), np.zeros(n_items)
        for row in range(len(data)):
            term = curvatures[row] * (changes[data[row, 0]] - changes[data[row, 1]])
            pulls[data[row, 0]] += term
            pulls[data[row, 1]] -= term
        image = _gathered(features, pulls, n_items)
        length, before = size / (dot(direction, image) + dot(direction, direction)), size
        for k in range(len(residual)):
            step[k] += length * direction[k]
            residual[k] -= length * (image[k] + direction[k])
    return step


@kernel
def _inverse(upper: np.ndarray) -> np.ndarray:
    """Of an upper triangle."""
    n = len(upper)
    inverse = np.zeros((n, n))
    for i in range(n - 1, -1, -1):
        inverse[i, i] = 1 / upper[i, i]
        for k in range(i + 1, n):
            multiple = upper[i, k] * inverse[i, i]
            for j in range(np.uint64(k), np.uint64(n)):
                inverse[i, j] -= multiple * inverse[k, j]
    return inverse
