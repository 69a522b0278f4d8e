"""How wrong an order is. A tie in the estimate counts as half an error."""

import math
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.labels import aligned, is_labeled
from lewisgym.games.ordering import Instance
from lewisgym.games.pairs import AllPairs
from lewisgym.jit import kernel
from lewisgym.solvers.logistic import Regression
from lewisgym.solvers.uncertainty import Posterior, most_uncertain


def ordering_error(scores: Any, truth: Any) -> Any:
    """Return the share of pairs that `scores` puts in the wrong order, among those that `truth` does not tie.

    Both are (..., items). Dicts, Series and the columns of DataFrames are matched by their labels.
    """
    if is_labeled(truth):
        items = list(truth.keys())
        scores, truth = _by_item("scores", scores, items), _by_item("truth", truth, items)
    scores, truth = checks.table("scores", scores), checks.table("truth", truth)
    if not truth.ndim or scores.shape[-1:] != truth.shape[-1:]:
        raise ValueError(
            f"scores and truth must end with an axis of the same items, not {scores.shape} and {truth.shape}"
        )
    return np.vectorize(_discordance, signature="(n),(n)->()")(scores, truth)[()]


def errors(instance: Instance, scores: np.ndarray, unseen_scores: np.ndarray | None) -> dict[str, float]:
    """Return an estimate's errors in and out of sample."""
    if instance.scores is None:
        winners, losers = scores[instance.holdout].T
        return {"holdout_error": float(1 - np.sign(winners - losers).mean()) / 2 if len(winners) else math.nan}
    found = {"ordering_error": _discordance(scores, instance.scores)}
    if instance.unseen is not None:
        found["unseen_error"] = math.nan if unseen_scores is None else _discordance(unseen_scores, instance.unseen[1])
    return found


def fitted_errors(instance: Instance, model: Any) -> dict[str, float]:
    """Return the errors of anything with the methods `scores` and `predict` of a `Regression`."""
    unseen = None if instance.unseen is None else model.predict(instance.unseen[0])
    return errors(instance, model.scores(), unseen)


def remaining_uncertainty(regression: Regression) -> float:
    """Return the largest σ'(θᵀz)·√(zᵀH⁻¹z) over all pairs."""
    return most_uncertain(Posterior(regression.features, regression.estimate()), AllPairs(len(regression.features)), 1)[
        1
    ]


def _by_item(name: str, table: Any, items: list[Any]) -> Any:
    if hasattr(table, "columns"):
        return np.transpose(aligned(name, table.T, items, row="the item {!r}"))
    return aligned(name, table, items, row="the item {!r}")


def _discordance(scores: np.ndarray, truth: np.ndarray) -> float:
    return _sweep(truth, truth.argsort(), scores, scores.argsort())


@kernel
def _sweep(truth: np.ndarray, by_truth: np.ndarray, scores: np.ndarray, by_scores: np.ndarray) -> float:
    """Go up the scores, and count the items passed that are truly lower and truly higher, in a Fenwick tree."""
    n = len(truth)
    ranks, ordered = np.zeros(n, dtype=np.int64), 0
    for place in range(1, n):
        item, before = by_truth[place], by_truth[place - 1]
        ranks[item] = place if truth[item] > truth[before] else ranks[before]
        ordered += ranks[item]
    tree, equals = np.zeros(n + 1, dtype=np.int64), np.zeros(n, dtype=np.int64)
    agreement = passed = 0
    for item in by_scores:
        while scores[by_scores[passed]] < scores[item]:
            node = ranks[by_scores[passed]] + 1
            equals[node - 1] += 1
            while node <= n:
                tree[node] += 1
                node += node & -node
            passed += 1
        lower, node = 0, ranks[item]
        while node > 0:
            lower += tree[node]
            node -= node & -node
        agreement += lower - (passed - lower - equals[ranks[item]])
    return (ordered - agreement) / (2 * max(ordered, 1))
