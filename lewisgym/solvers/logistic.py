"""Logistic regression on comparisons, with a unit ridge and no intercept.

Item i scores θᵀx_i + ζ_i, and beats j with probability σ of the difference. ζ is either fitted, or empty and so zero.
With z = x_i - x_j, the Hessian in θ is H = I + Σ σ'(θᵀz) zzᵀ.
"""

import math
from array import array
from typing import NamedTuple

import numpy as np

from lewisgym.jit import kernel, subroutine
from lewisgym.solvers.cholesky import dot, factor, solve

MARGIN_TOLERANCE = 1e-4
"""The largest change of a margin in Newton's last step. The error that is left is about its square."""
MOST_STEPS, MOST_CONJUGATE_STEPS = 200, 500


class LogisticFit(NamedTuple):
    theta: np.ndarray
    zeta: np.ndarray
    scores: np.ndarray
    """(items,) from centered features."""
    root: np.ndarray
    """(features, features) R, with RRᵀ = H⁻¹."""
    own: np.ndarray
    """(items,) the variance of each ζ_i."""


class Regression:
    """The comparisons so far, pooled by winner and loser. Items without features always get a ζ.

    `hybrid` fits a ζ beside the features, and `center`, (features,), is where the ridge pulls θ: 0 by default.
    """

    def __init__(self, features: np.ndarray, hybrid: bool = False, center: np.ndarray | None = None) -> None:
        n_items, n_features = features.shape
        self.origin = features.mean(0)
        self.features = np.ascontiguousarray(features - self.origin)
        self._center = np.zeros(n_features) if center is None else center
        self._start = self._center, np.zeros(n_items if hybrid or not n_features else 0)
        self._rows: dict[tuple[int, int], int] = {}
        self._pairs, self._wins = array("q"), array("d")
        self._fit: LogisticFit | None = None

    def add(self, winner: int, loser: int, tie: bool = False) -> None:
        """Count a comparison. A tie is half a win for each item."""
        for pair in ((winner, loser), (loser, winner)) if tie else ((winner, loser),):
            if (row := self._rows.get(pair)) is None:
                self._rows[pair] = row = len(self._wins)
                self._pairs.extend(pair)
                self._wins.append(0.0)
            self._wins[row] += 0.5 if tie else 1.0
        self._fit = None

    def estimate(self, keep: bool = False) -> LogisticFit:
        """Fit by Newton's method. With `keep` the next fit starts from this one, so merely looking changes no digit."""
        if self._fit is None:
            (n_items, n_features), theta, zeta = self.features.shape, self._start[0].copy(), self._start[1].copy()
            data = np.array(self._pairs, np.int64).reshape(-1, 2), np.array(self._wins)
            scores, own = _linear(self.features, theta, zeta), np.empty(n_items)
            upper, root = np.empty((n_features, n_features)), np.zeros((n_features, n_features))
            for _ in range(MOST_STEPS):
                if _newton_step(self.features, *data, self._center, theta, zeta, scores, upper, own) < MARGIN_TOLERANCE:
                    break
            _invert(upper, root)
            self._fit = LogisticFit(theta, zeta, scores, root, own)
        if keep:
            self._start = self._fit.theta, self._fit.zeta
        return self._fit

    def scores(self) -> np.ndarray:
        return self.estimate().scores

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Return the scores of other items, (items,), on the scale of `scores`."""
        return _linear(np.ascontiguousarray(features - self.origin), self.estimate().theta, np.zeros(0))


def _linear(features: np.ndarray, theta: np.ndarray, zeta: np.ndarray) -> np.ndarray:
    _fill_scores(features, theta, zeta, scores := np.empty(len(features)))
    return scores


# The kernels that Python calls return no array: Ctrl-C while Numba hands one over ends in a SystemError.
@kernel
def _newton_step(
    features: np.ndarray,
    pairs: np.ndarray,
    wins: np.ndarray,
    center: np.ndarray,
    theta: np.ndarray,
    zeta: np.ndarray,
    scores: np.ndarray,
    upper: np.ndarray,
    own: np.ndarray,
) -> float:
    """Move `theta`, `zeta` and `scores`, and return the full step's largest change of a margin.

    `upper` gets the Cholesky factor of H, and `own` the variances of ζ, both from before the step.
    """
    n_items, n_features = features.shape
    curvatures, changes = np.empty(len(pairs)), np.empty(n_items)
    pulls, precisions, spread = np.zeros(n_items), np.zeros(n_items), np.zeros((n_items, n_features))
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        upset = 1 / (1 + math.exp(scores[i] - scores[j]))
        pulls[i] += wins[row] * upset
        pulls[j] -= wins[row] * upset
        curvatures[row] = curvature = wins[row] * upset * (1 - upset)
        precisions[i] += curvature
        precisions[j] += curvature
        for k in range(n_features):
            term = curvature * (features[i, k] - features[j, k])
            spread[i, k] += term
            spread[j, k] -= term
    # Summing over items, not comparisons, makes the costly product independent of their number.
    np.dot(features.T, spread, upper)
    step = _gathered(features, pulls, len(zeta))
    for k in range(n_features):
        upper[k, k] += 1
        step[k] -= theta[k] - center[k]
    for item in range(len(zeta)):
        step[n_features + item] -= zeta[item]
    factor(upper)
    if len(zeta):
        step = _conjugate_gradients(features, pairs, curvatures, upper, precisions, step)
    else:
        solve(upper, step)

    _fill_scores(features, step[:n_features], step[n_features:], changes)
    largest = 0.0
    for row in range(len(pairs)):
        largest = max(largest, abs(changes[pairs[row, 0]] - changes[pairs[row, 1]]))
    # A step that moves no margin by more than 1 always descends. A longer one is halved until it does.
    size, along = 1.0, dot(step[n_features:], zeta) + dot(step[:n_features], theta) - dot(step[:n_features], center)
    while size * largest > 1 and (
        _rise(pairs, wins, scores, changes, size) + size * (along + size * dot(step, step) / 2) > 0
    ):
        size /= 2
    for k in range(n_features):
        theta[k] += size * step[k]
    for item in range(len(zeta)):
        zeta[item] += size * step[n_features + item]
    for item in range(n_items):
        scores[item] += size * changes[item]
        own[item] = 1 / (1 + precisions[item]) if len(zeta) else 0.0
    return largest


@kernel
def _fill_scores(features: np.ndarray, theta: np.ndarray, zeta: np.ndarray, scores: np.ndarray) -> None:
    """Sum row by row, so that equal items get equal scores to the last digit."""
    for item in range(len(features)):
        score = zeta[item] if len(zeta) else 0.0
        for k in range(len(theta)):
            score += features[item, k] * theta[k]
        scores[item] = score


@subroutine
def _gathered(features: np.ndarray, pulls: np.ndarray, n_zeta: int) -> np.ndarray:
    """Turn a gradient in the items' scores into one in (θ, ζ)."""
    n_features = features.shape[1]
    gradient = np.zeros(n_features + n_zeta)
    for item in range(len(features)):
        pull = pulls[item]
        for k in range(n_features):
            gradient[k] += features[item, k] * pull
        if n_zeta:
            gradient[n_features + item] = pull
    return gradient


@subroutine
def _rise(pairs: np.ndarray, wins: np.ndarray, scores: np.ndarray, changes: np.ndarray, size: float) -> float:
    """Return how much the negative log likelihood rises if the scores move by `size` times `changes`."""
    rise = 0.0
    for row in range(len(pairs)):
        before = scores[pairs[row, 1]] - scores[pairs[row, 0]]
        after = before + size * (changes[pairs[row, 1]] - changes[pairs[row, 0]])
        ratio = (1 + math.exp(-abs(after))) / (1 + math.exp(-abs(before)))
        rise += wins[row] * (max(after, 0.0) - max(before, 0.0) + math.log(ratio))
    return rise


@subroutine
def _conjugate_gradients(
    features: np.ndarray,
    pairs: np.ndarray,
    curvatures: np.ndarray,
    factored: np.ndarray,
    precisions: np.ndarray,
    residual: np.ndarray,
) -> np.ndarray:
    """Find Newton's step in (θ, ζ) without their joint Hessian. H and the diagonal in ζ precondition it."""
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
        changes, pulls = np.empty(n_items), np.zeros(n_items)
        _fill_scores(features, direction[:n_features], direction[n_features:], changes)
        for row in range(len(pairs)):
            term = curvatures[row] * (changes[pairs[row, 0]] - changes[pairs[row, 1]])
            pulls[pairs[row, 0]] += term
            pulls[pairs[row, 1]] -= term
        image = _gathered(features, pulls, n_items)
        length, before = size / (dot(direction, image) + dot(direction, direction)), size
        for k in range(len(residual)):
            step[k] += length * direction[k]
            residual[k] -= length * (image[k] + direction[k])
    return step


@kernel
def _invert(upper: np.ndarray, inverse: np.ndarray) -> None:
    """Write the inverse of an upper triangle into `inverse`, which holds zeros."""
    n = len(upper)
    for i in range(n - 1, -1, -1):
        inverse[i, i] = 1 / upper[i, i]
        for k in range(i + 1, n):
            multiple = upper[i, k] * inverse[i, i]
            for j in range(np.uint64(k), np.uint64(n)):
                inverse[i, j] -= multiple * inverse[k, j]
