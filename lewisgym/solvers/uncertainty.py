"""The pairs with the greatest σ'(θᵀz)·√(zᵀH⁻¹z): the remaining uncertainty, and what GURO asks for.

Nothing is stored per pair. Items are whitened, y = Rᵀx, so that zᵀH⁻¹z = |y_i - y_j|². Each item has a row of
partners. Between refits a pair's value can only fall, so a row is searched again only while its last best beats
the best so far. Where all pairs can be asked, a row runs upward in score and ends once σ' is too small to matter.
"""

import math
from typing import NamedTuple

import numpy as np

from lewisgym.games.pairs import AllPairs, JudgedPairs
from lewisgym.jit import kernel, vectorized
from lewisgym.solvers.logistic import Estimate

_NO_LIMITS = np.zeros(0, dtype=np.int64)


class Search(NamedTuple):
    whitened: np.ndarray
    scores: np.ndarray
    own: np.ndarray
    starts: np.ndarray
    """(items + 1,) item i's row is partners[starts[i] : starts[i + 1]]. Empty if it is all later items."""
    partners: np.ndarray
    left: np.ndarray
    """The judgments that each entry of `partners` has left."""


def most_uncertain(features: np.ndarray, estimate: Estimate, pairs: AllPairs, count: int) -> tuple[np.ndarray, float]:
    """The next pairs, (at most `count`, 2), with a rank-one update after each; and the first one's value."""
    whitened = features @ estimate.root
    if isinstance(pairs, JudgedPairs):
        starts = np.searchsorted(pairs.pairs[:, 0], np.arange(len(features) + 1))
        rows = starts, pairs.pairs[:, 1].copy(), pairs.counts.copy()
        return _greedy(Search(whitened, estimate.scores, estimate.own.copy(), *rows), count)
    order = estimate.scores.argsort()
    ordered = whitened.take(order, axis=0), estimate.scores[order], estimate.own[order]
    chosen, value = _greedy(Search(*ordered, _NO_LIMITS, _NO_LIMITS, _NO_LIMITS), count)
    return order[chosen], value


@kernel
def slope(margin: float) -> float:
    """σ'"""
    odds = math.exp(-abs(margin))
    return odds / (1 + odds) ** 2


@kernel
def shrink(whitened: np.ndarray, own: np.ndarray, first: int, second: int, weight: float) -> None:
    """Add weight · zzᵀ to H, by moving the whitened items, and weight to the precisions of the two ζ."""
    direction, length = np.empty(whitened.shape[1]), 0.0
    for k in range(len(direction)):
        direction[k] = whitened[first, k] - whitened[second, k]
        length += direction[k] ** 2
    root = math.sqrt(1 + weight * length)
    rate = weight / (root * (1 + root))
    for item in range(len(whitened)):
        along = 0.0
        for k in range(len(direction)):
            along += whitened[item, k] * direction[k]
        for k in range(len(direction)):
            whitened[item, k] -= rate * along * direction[k]
    own[first] /= 1 + weight * own[first]
    own[second] /= 1 + weight * own[second]


@vectorized
def _greedy(search: Search, count: int) -> tuple[np.ndarray, float]:
    """Values are squared throughout."""
    whitened, scores, own, starts, partners, left = search
    n_items, n_features = whitened.shape
    listed = len(starts) > 0
    chosen, bounds, lengths = np.empty((count, 2), dtype=np.int64), np.empty(n_items), np.empty(n_items)
    longest = greatest = 0.0
    for item in range(n_items):
        length = own[item]
        for k in range(n_features):
            length += whitened[item, k] ** 2
        bounds[item], lengths[item] = np.inf, math.sqrt(length)
        longest = max(longest, lengths[item])

    for step in range(count):
        likeliest = 0
        for item in range(n_items):
            if bounds[item] > bounds[likeliest]:
                likeliest = item
        best, best_entry = -1.0, 0
        for turn in range(n_items + 1):
            i = turn - 1 if turn else likeliest
            if bounds[i] <= best or (turn and i == likeliest):
                continue
            row_best = -1.0
            for entry in range(starts[i], starts[i + 1]) if listed else range(i + 1, n_items):
                if listed and left[entry] == 0:
                    continue
                j = partners[entry] if listed else entry
                weight = slope(scores[i] - scores[j]) ** 2
                if weight * (lengths[i] + lengths[j]) ** 2 < row_best:
                    if not listed and weight * (lengths[i] + longest) ** 2 < row_best:
                        break
                    continue
                variance = own[i] + own[j]
                for k in range(n_features):
                    variance += (whitened[i, k] - whitened[j, k]) ** 2
                row_best = max(row_best, weight * variance)
                if row_best > best:
                    best, best_entry = row_best, entry
                    chosen[step, 0], chosen[step, 1] = i, j
            bounds[i] = row_best
        if best < 0:
            return chosen[:step], math.sqrt(greatest)
        greatest = max(greatest, best)
        if listed:
            left[best_entry] -= 1
        i, j = chosen[step, 0], chosen[step, 1]
        shrink(whitened, own, i, j, slope(scores[i] - scores[j]))
    return chosen, math.sqrt(greatest)
