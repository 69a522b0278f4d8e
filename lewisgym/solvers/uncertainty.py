"""The uncertainty of a logistic fit about pairs of items, and the search for the most uncertain ones.

Nothing is stored per pair. Items are whitened, y = Rᵀx with RRᵀ = H⁻¹, so that zᵀH⁻¹z = |y_i - y_j|². Where items have
a score ζ of their own, its variances add to that.
"""

import math

import numpy as np

from lewisgym.games.pairs import AllPairs, JudgedPairs
from lewisgym.jit import kernel, vectorized
from lewisgym.solvers.logistic import LogisticFit

WORK_PER_CALL = 10**7
"""The search returns to Python after about this many pairs or features, so that Ctrl-C is seen."""
NEGLIGIBLE_SHARE = 0.7
"""The share of the best value so far below which a pair is not worked out."""
_NO_LIMITS = np.zeros(0, dtype=np.int64)


class Covariance:
    """H⁻¹ under rank-one updates, as (items, features) whitened items and the (items,) variances of ζ."""

    def __init__(self, whitened: np.ndarray, own: np.ndarray) -> None:
        self.whitened, self.own = whitened, own

    def add(self, first: int, second: int, weight: float) -> None:
        """Add weight · zzᵀ to H."""
        _shrink(self.whitened, self.own, first, second, weight)

    def variances(self, pairs: np.ndarray) -> np.ndarray:
        """Return zᵀH⁻¹z for each of the (pairs, 2)."""
        _fill_variances(self.whitened, self.own, pairs, variances := np.empty(len(pairs)))
        return variances


class Posterior:
    """The Laplace posterior N(θ, H⁻¹) of a fit. A later comparison leaves θ, and adds σ'(θᵀz) zzᵀ to H."""

    def __init__(self, features: np.ndarray, fit: LogisticFit) -> None:
        self.scores = fit.scores
        self.compared: list[tuple[int, int]] = []
        """The pairs since the fit, to which the caller appends."""
        self._covariance, self._added = Covariance(features @ fit.root, fit.own.copy()), 0

    @property
    def covariance(self) -> Covariance:
        for first, second in self.compared[self._added :]:
            self._covariance.add(first, second, _slope(self.scores[first] - self.scores[second]))
        self._added = len(self.compared)
        return self._covariance

    def margins(self, pairs: np.ndarray) -> np.ndarray:
        """Return θᵀz for each of the (pairs, 2)."""
        return self.scores.take(pairs[:, 0]) - self.scores.take(pairs[:, 1])

    def variances(self, pairs: np.ndarray) -> np.ndarray:
        """Return zᵀH⁻¹z for each of the (pairs, 2)."""
        return self.covariance.variances(pairs)

    def sample(self, rng: np.random.Generator, draws: int) -> np.ndarray:
        """Draw the items' scores, (items, draws)."""
        whitened, own = self.covariance.whitened, self.covariance.own
        drawn = self.scores[:, None] + whitened @ rng.standard_normal((whitened.shape[1], draws))
        return drawn + np.sqrt(own)[:, None] * rng.standard_normal(drawn.shape) if own.any() else drawn


def most_uncertain(posterior: Posterior, pairs: AllPairs, count: int) -> tuple[np.ndarray, float]:
    """Find the next pairs by σ'(θᵀz)·√(zᵀH⁻¹z), (at most `count`, 2), with H updated after each; and the first's value.

    Each item has a row of partners. A pair's value can only fall, so a row is searched again only while its last best
    beats the best so far. Where all pairs can be asked, a row runs upward in score and ends once σ' is too small.
    """
    covariance, n_items = posterior.covariance, pairs.n_items
    if isinstance(pairs, JudgedPairs):
        order, starts = np.arange(n_items), np.searchsorted(pairs.pairs[:, 0], np.arange(n_items + 1))
        rows = starts, pairs.pairs[:, 1].copy(), pairs.counts.copy()
    else:
        order, rows = posterior.scores.argsort(), (_NO_LIMITS,) * 3
    items = covariance.whitened.take(order, axis=0), posterior.scores[order], covariance.own[order]
    chosen, place, values = np.empty((count, 2), dtype=np.int64), np.zeros(4, dtype=np.int64), np.empty(3)
    of_items = np.empty((3, n_items))
    while not _search(*items, *rows, chosen, place, values, of_items, WORK_PER_CALL):
        pass
    return order[chosen[: place[0]]], math.sqrt(values[0])


@kernel
def _slope(margin: float) -> float:
    """Return σ'(margin)."""
    odds = math.exp(-abs(margin))
    return odds / (1 + odds) ** 2


@kernel
def _shrink(whitened: np.ndarray, own: np.ndarray, first: int, second: int, weight: float) -> None:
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
def _fill_variances(whitened: np.ndarray, own: np.ndarray, pairs: np.ndarray, variances: np.ndarray) -> None:
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        variance = own[i] + own[j]
        for k in range(whitened.shape[1]):
            variance += (whitened[i, k] - whitened[j, k]) ** 2
        variances[pair] = variance


@vectorized
def _search(
    whitened: np.ndarray,
    scores: np.ndarray,
    own: np.ndarray,
    starts: np.ndarray,
    partners: np.ndarray,
    left: np.ndarray,
    chosen: np.ndarray,
    place: np.ndarray,
    values: np.ndarray,
    of_items: np.ndarray,
    work: int,
) -> bool:
    """Go on filling `chosen` for about `work`, and return whether it is done. Values are squared throughout.

    Item i's row is partners[starts[i] : starts[i + 1]], with the judgments that each has `left`; without `starts` it is
    all the later items. `place`, which starts as zeros, `values` and `of_items` keep the search's state between calls.
    """
    n_items, n_features = whitened.shape
    listed, bounds, lengths, ratios = len(starts) > 0, of_items[0], of_items[1], of_items[2]
    step, first_turn, likeliest, best_entry = place[0], place[1], place[2], place[3]
    if step == first_turn == 0:
        values[0], values[1], values[2] = 0.0, -1.0, 0.0
        for item in range(n_items):
            length = own[item]
            for k in range(n_features):
                length += whitened[item, k] ** 2
            bounds[item], lengths[item] = np.inf, math.sqrt(length)
            values[2] = max(values[2], lengths[item])
            ratios[item] = math.exp(-abs(scores[item] - scores[item - 1]))
    best, longest = values[1], values[2]

    while step < len(chosen):
        for turn in range(first_turn, n_items + 1):
            # The row with the highest bound goes first, so that it rules out most others.
            i = turn - 1 if turn else likeliest
            if bounds[i] <= best or (turn and i == likeliest):
                continue
            if work < 0:
                place[0], place[1], place[2], place[3], values[1] = step, turn, likeliest, best_entry, best
                return False
            row_best, odds = NEGLIGIBLE_SHARE * best, 1.0
            for entry in range(starts[i], starts[i + 1]) if listed else range(i + 1, n_items):
                if listed and left[entry] == 0:
                    continue
                j, work = partners[entry] if listed else entry, work - 1 - n_features // 8
                odds = math.exp(-abs(scores[i] - scores[j])) if listed else odds * ratios[j]
                weight = (odds / (1 + odds) ** 2) ** 2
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
            break
        values[0] = max(values[0], best)
        if listed:
            left[best_entry] -= 1
        i, j = chosen[step, 0], chosen[step, 1]
        step, first_turn, likeliest, best, work = step + 1, 0, 0, -1.0, work - n_items * (1 + n_features // 8)
        if step < len(chosen):
            _shrink(whitened, own, i, j, _slope(scores[i] - scores[j]))
        for item in range(n_items):
            if bounds[item] > bounds[likeliest]:
                likeliest = item
    place[0] = step
    return True
