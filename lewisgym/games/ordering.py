"""Ordering items from noisy comparisons (Bergström, Carlsson, Dubhashi and Johansson 2024)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lewisgym import checks, registry
from lewisgym.datasets.comparisons import read_comparisons
from lewisgym.datasets.features import read_features
from lewisgym.games.base import Game
from lewisgym.games.constrained import INSTANCE_STREAM
from lewisgym.games.pairs import AllPairs, JudgedPairs

MAX_ITEMS, MAX_ITEM_FEATURES, MAX_FEATURE_ENTRIES, MAX_COMPARISONS = 50_000, 2048, 2 * 10**7, 10**7
LARGEST_FEATURE = 1e12
PARAMETER_RANGE, HORIZON = 3.0, 2000


@dataclass(frozen=True, eq=False)
class Instance:
    """One problem. A simulated one has `scores`, and a replayed one has `judgments` and `holdout`."""

    features: np.ndarray
    """(items, features)"""
    scores: np.ndarray | None = None
    """(items,) κ θ*ᵀx."""
    unseen: tuple[np.ndarray, np.ndarray] | None = None
    """The features and scores of items that cannot be asked about."""
    judgments: np.ndarray | None = None
    """(judgments, 2) the winners and losers that can be asked for."""
    ties: np.ndarray | None = None
    """(judgments,) which of those were ties."""
    holdout: np.ndarray | None = None
    """(held out, 2) winners and losers. Ties are left out, since they contradict no order."""

    def pairs(self) -> AllPairs:
        """Return what can be asked at the start."""
        n_items = len(self.features)
        return AllPairs(n_items) if self.judgments is None else JudgedPairs(n_items, self.judgments)


@dataclass(frozen=True, eq=False)
class OrderingGame(Game):
    """Items that are to be put in order by asking for noisy comparisons."""

    names: tuple[str, ...]
    n_features: int
    horizon: int
    sharpness: float
    shift: bool
    instance_seed: int | None
    given_features: np.ndarray | None
    given_judgments: np.ndarray | None
    n_holdout: int
    given_ties: np.ndarray | None = None

    family = registry.ORDERING
    pictures = "experiments.pictures.ordering:PICTURES"

    @property
    def n_items(self) -> int:
        return len(self.names)

    @property
    def features(self) -> np.ndarray:
        """The (items, features) of the instance that an environment plays."""
        return self.instance.features

    def pay(self, first: int, second: int, outcome: float | None) -> float:
        """Return the reward for asking about two items, given the `Judge.outcome`. No score depends on it."""
        return outcome or 0.0

    def for_seed(self, seed: int) -> Self:
        return replace(self, instance_seed=seed) if self.instance_seed is None else self

    @property
    def instance(self) -> Instance:
        """The problem that `instance_seed` decides, drawn anew on each use."""
        rng = np.random.default_rng([self.instance_seed or 0, INSTANCE_STREAM])
        features = self.given_features
        if features is not None and self.given_judgments is not None:
            judgments = self.given_judgments
            ties = np.zeros(len(judgments), dtype=bool) if self.given_ties is None else self.given_ties
            held, asked = np.split(rng.permutation(len(judgments)), [self.n_holdout])
            return Instance(features, None, None, judgments[asked], ties[asked], judgments[held[~ties[held]]])
        parameter = self.sharpness * rng.uniform(-PARAMETER_RANGE, PARAMETER_RANGE, self.n_features)
        if features is not None:
            # Summed row by row, so that equal items get equal scores to the last digit.
            return Instance(features, (features * parameter).sum(1))
        features = rng.standard_normal((2 * self.n_items, self.n_features))
        scores = features @ parameter
        seen = (scores.argsort().argsort() if self.shift else np.arange(len(scores))) < self.n_items
        return Instance(features[seen], scores[seen], (features[~seen], scores[~seen]))


class Judge:
    """Answers one episode's questions. A replayed pair gives its judgments in random order, each once."""

    def __init__(self, instance: Instance, rng: np.random.Generator) -> None:
        self.pairs, self._rng = instance.pairs(), rng
        self._scores = [] if instance.scores is None else instance.scores.tolist()
        if instance.judgments is not None and instance.ties is not None:
            lower, upper = instance.judgments.min(1), instance.judgments.max(1)
            _, places = np.unique(lower * len(instance.features) + upper, return_inverse=True)
            self._lower_wins = np.bincount(places, (instance.judgments[:, 0] == lower) & ~instance.ties).tolist()
            self._ties = np.bincount(places, instance.ties).tolist()

    def outcome(self, first: int, second: int) -> float | None:
        """Return 1 if the first item wins, -1 if the second does, 0 for a tie, and None for a wasted round."""
        pairs = self.pairs
        if not (left := pairs.left(first, second)):
            return None
        if not isinstance(pairs, JudgedPairs):
            won = 2 * self._rng.random() - 1 < math.tanh((self._scores[first] - self._scores[second]) / 2)
            return 1.0 if won else -1.0
        place, drawn = pairs.place(first, second), self._rng.random() * left
        pairs.take(first, second)
        if drawn >= left - self._ties[place]:
            self._ties[place] -= 1
            return 0.0
        lower_won = drawn < self._lower_wins[place]
        self._lower_wins[place] -= lower_won
        return 1.0 if lower_won == (first < second) else -1.0


def ordering(
    n_items: int | None = None,
    n_features: int | None = None,
    sharpness: float | None = None,
    horizon: int | None = None,
    comparisons: Any = None,
    features: Any = None,
    holdout: float | None = None,
    shift: bool = False,
    instance_seed: int | None = None,
    columns: Mapping[str, Any] | None = None,
) -> OrderingGame:
    """Ask which of two items is greater, and order them all.

    Args:
        n_items: The number of synthetic items; 100 by default.
        n_features: The number of their features; 10 by default. They are drawn from N(0, I).
        sharpness: κ, 0.5 by default. Item i beats j with probability σ(κ θ*ᵀ(x_i - x_j)), θ* uniform on (-3, 3).
        horizon: The number of rounds: by default 2,000, or with `comparisons` all that are not held out.
        comparisons: Judgments to replay: a file or DataFrame with `winner` and `loser`, or a list of such pairs;
            or one with `left`, `right` and a `winner` that may be a tie. See `datasets.read_comparisons`.
        features: (items, features) as a file, DataFrame, dict or array. Rows without names are the items 0, 1
            and so on. Without `comparisons`, judgments of these items are simulated.
        holdout: The share of `comparisons` that is kept back for the score; 0.1 by default.
        shift: Whether the synthetic items are the lower half of the scores, and the unseen ones the upper half.
        instance_seed: Fixes the features and θ*, or which judgments are held out. Without it an environment has
            instance 0, and each seed of `lewisgym.run` has its own.
        columns: Maps our names for the columns of `comparisons` and `features` to their own, as in
            `{"left": "home_team", "right": "away_team", "item": "team"}`.
    """
    if instance_seed is not None:
        checks.whole("instance_seed", instance_seed, 0)
    if horizon is not None:
        checks.whole("horizon", horizon, high=MAX_COMPARISONS)
    shift = checks.flag("shift", shift)
    judgments, ties, n_holdout = None, None, 0
    if comparisons is not None:
        _refuse_with("comparisons", n_items=n_items, n_features=n_features, sharpness=sharpness, shift=shift or None)
        share = checks.positive("holdout", 0.1 if holdout is None else holdout)
        names, features, judgments, ties = read_comparisons(comparisons, features, columns)
        if ties.all():
            raise ValueError("every one of the comparisons is a tie, so they hold no order")
        n_holdout = max(round(share * len(judgments)), 1)
        if n_holdout >= len(judgments):
            raise ValueError(f"holdout={share} leaves none of the {len(judgments)} comparisons to ask for")
        horizon = min(horizon or MAX_COMPARISONS, len(judgments) - n_holdout)
    elif holdout is not None:
        raise ValueError("holdout is a share of comparisons, and none are given")
    elif features is not None:
        _refuse_with("features", n_items=n_items, n_features=n_features, shift=shift or None)
        names, features, _ = read_features(features, columns=columns)
    elif columns is not None:
        raise ValueError("columns names the columns of comparisons or features, and neither is given")
    else:
        n_items = checks.whole("n_items", 100 if n_items is None else n_items, 2, MAX_ITEMS)
        most = min(MAX_ITEM_FEATURES, MAX_FEATURE_ENTRIES // n_items)
        n_features = checks.whole("n_features", 10 if n_features is None else n_features, high=most)
        names = tuple(map(str, range(n_items)))
    return OrderingGame(
        names,
        n_features or checked_features(features).shape[1],
        int(horizon or HORIZON),
        checks.real("sharpness", checks.positive("sharpness", 0.5 if sharpness is None else sharpness), high=10**6),
        shift,
        instance_seed,
        features,
        judgments,
        n_holdout,
        ties,
    )


def checked_features(features: np.ndarray) -> np.ndarray:
    checks.whole("the number of items", len(features), 2, MAX_ITEMS)
    checks.whole(
        "the number of features", features.shape[1], 0, min(MAX_ITEM_FEATURES, MAX_FEATURE_ENTRIES // len(features))
    )
    checks.refuse("features", features, np.abs(features) > LARGEST_FEATURE, f"be at most {LARGEST_FEATURE:g} in size")
    return features


def _refuse_with(given: str, **others: Any) -> None:
    for name, value in others.items():
        if value is not None:
            raise ValueError(f"{name} is for a synthetic instance, and cannot be given with {given}")
