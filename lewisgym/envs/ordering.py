"""Ordering from comparisons in play."""

from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym import checks
from lewisgym.envs.episode import LEARNER, Payments
from lewisgym.envs.exploration import StudyEpisode
from lewisgym.games.actions import choice
from lewisgym.games.ordering import Instance, Judge, OrderingGame


class OrderingEpisode(StudyEpisode):
    """Ordering items from noisy comparisons.

    Description:
        The learner asks which of two items is greater. The items' features are in `features`. Its answer is the
        logistic fit to what it was told, unless it gives scores of its own to `recommend`.
    Actions:
        Two items, as `MultiDiscrete([items, items])`. An item with itself, or a pair with no judgment left, is a
        wasted round; see `action_masks` and `pair_mask`.
    Observations:
        Three blocks with an entry per item: (wins - losses) / (1 + comparisons); 1/√(1 + comparisons); and
        whether the item can still be asked about.
    Rewards:
        1 if the first item wins, -1 if the second does, and 0 for a tie or a wasted round. It is feedback, and not
        the aim. `info` has the `winner` and the `loser`, or -1 for both, and `tie`, which is 1 for a tie and else 0.
    End:
        Truncates at the horizon, which is at most the number of judgments that can be replayed.
    """

    game: OrderingGame
    default_window = 100

    no_feedback = MappingProxyType({"winner": -1, "loser": -1, "tie": 0})
    offers = ("features", "unseen_features", "action_masks", "pair_mask", "recommend")

    def __init__(self, game: OrderingGame) -> None:
        n, self.instance = game.n_items, game.instance
        sight = spaces.Box(np.repeat(np.array([-1, 0, 0], dtype=np.float32), n), 1)
        super().__init__(game, sight, spaces.MultiDiscrete([n, n]))
        self.features, self._n_items = self.instance.features.copy(), n

    def reset(self) -> None:
        self.study, self.judge = Study(self.instance), Judge(self.instance, self.rng)
        self.turn, self.steps = LEARNER, 0
        self._wins, self._counts = [0] * self.game.n_items, [0] * self.game.n_items
        n = self._n_items
        self._observation = np.concatenate([np.zeros(n), np.ones(n), self.judge.pairs.items()], dtype=np.float32)

    def observe(self) -> np.ndarray:
        return self._observation.copy()

    def step(self, action: Any) -> Payments:
        try:
            first, second = action
        except (TypeError, ValueError):
            raise TypeError(f"the learner's action must be two items, not {checks.shown(action)}") from None
        first, second = choice(first, self._n_items, "learner"), choice(second, self._n_items, "learner")
        outcome = self.judge.outcome(first, second)
        if outcome is None:
            self.study.wasted += 1
            info = {**self.no_feedback}
        else:
            winner, loser = (second, first) if outcome < 0 else (first, second)
            self._note(winner, loser, not outcome)
            info = {"winner": winner, "loser": loser, "tie": 0} if outcome else {**self.no_feedback, "tie": 1}
        self._count_step()
        return ((LEARNER, self.game.pay(first, second, outcome), info),)

    def _note(self, winner: int, loser: int, tie: bool) -> None:
        self.study.judgments.append((winner, loser, tie))
        wins, counts, observation, n = self._wins, self._counts, self._observation, self._n_items
        for item, gain in ((winner, 1 - tie), (loser, tie - 1)):
            wins[item] += gain
            counts[item] = count = counts[item] + 1
            observation[item], observation[n + item] = wins[item] / (1 + count), (1 + count) ** -0.5
        if not self.judge.pairs.left(winner, loser):
            observation[2 * n :] = self.judge.pairs.items()

    def action_masks(self) -> np.ndarray:
        """Return the items that can be asked about, once for each half of the action: sb3-contrib's (2 × items,)."""
        self._require_reset()
        return np.tile(self.judge.pairs.items(), 2)

    def pair_mask(self, first: int | None = None) -> np.ndarray:
        """Return which items can be asked with `first`, (items,); or, without it, which pairs can, (items, items)."""
        self._require_reset()
        n, pairs = self.game.n_items, self.judge.pairs
        if first is not None:
            return pairs.partners(checks.whole("first", first, 0, n - 1))
        checks.whole("the number of items in a whole pair mask", n, high=20_000)
        mask = np.full((n, n), self.instance.judgments is None)
        if self.instance.judgments is not None:
            lower, upper = pairs.listed().T
            mask[lower, upper] = mask[upper, lower] = True
        np.fill_diagonal(mask, False)
        return mask

    def recommend(self, scores: Any, unseen_scores: Any = None) -> None:
        """Give this episode's answer, before or after its end: a score per item, and per row of `unseen_features`."""
        self._require_reset()
        shape = (self.game.n_items,)
        unseen = None if unseen_scores is None else checks.table("unseen_scores", unseen_scores, shape)
        self.study.recommended = checks.table("scores", scores, shape), unseen

    @property
    def unseen_features(self) -> np.ndarray | None:
        """The (items, features) of the synthetic items that are never asked about."""
        return None if self.instance.unseen is None else self.instance.unseen[0].copy()

    def score_names(self) -> list[str]:
        if self.instance.holdout is not None:
            return ["holdout_error", "uncertainty", "wasted"]
        return ["ordering_error", *["unseen_error"] * (self.instance.unseen is not None), "uncertainty", "wasted"]

    def scorer(self) -> Any:
        return self.study.scores

    def _sketch(self) -> tuple[str, np.ndarray]:
        names = self.game.names
        latest = [f"{names[i]} {'=' if tie else '>'} {names[j]}" for i, j, tie in self.study.judgments[-1:]]
        return ": ".join([f"round {self.steps} of {self.game.horizon}", *latest]), np.array(self._counts)


class Study:
    """One episode's judgments. They are fitted only when a score is wanted."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.judgments: list[tuple[int, int, bool]] = []
        """Each has the winner, the loser, and whether they tied instead."""
        self.wasted = 0
        self.recommended: tuple[np.ndarray, np.ndarray | None] | None = None
        self._regression: Any = None
        self._fitted = 0

    def regression(self) -> Any:
        from lewisgym.solvers.logistic import Regression

        self._regression = self._regression or Regression(self.instance.features)
        for judgment in self.judgments[self._fitted :]:
            self._regression.add(*judgment)
        self._fitted = len(self.judgments)
        self._regression.estimate(keep=True)
        return self._regression

    def errors(self) -> dict[str, float]:
        from lewisgym.metrics.ordering import errors, fitted_errors

        if self.recommended is None:
            return fitted_errors(self.instance, self.regression())
        return errors(self.instance, *self.recommended)

    def scores(self, regression: Any = None) -> dict[str, Any]:
        """Return the errors, and the uncertainty of `regression`, which by default is the fit to the judgments."""
        from lewisgym.metrics.ordering import remaining_uncertainty

        uncertainty = remaining_uncertainty(regression or self.regression())
        return self.errors() | {"uncertainty": uncertainty, "wasted": self.wasted}
