"""The agents as an object that is asked which pair to show and told who won."""

import inspect
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.ordering import learners
from lewisgym.baselines.ordering.trueskill import TrueSkill
from lewisgym.datasets.columns import tidy
from lewisgym.datasets.features import read_features
from lewisgym.games.ordering import MAX_ITEMS, checked_features
from lewisgym.games.pairs import AllPairs, JudgedPairs
from lewisgym.metrics.ordering import remaining_uncertainty

LEARNERS: dict[str, type[learners.Uniform]] = {
    "guro": learners.Guro,
    "bayes-guro": learners.BayesGuro,
    "guro-hybrid": learners.GuroHybrid,
    "bald": learners.Bald,
    "colstim": learners.Colstim,
    "trueskill": TrueSkill,
    "uniform": learners.Uniform,
    "random": learners.Random,
}


def settings_of(agent: str, given: Iterable[str]) -> dict[str, Any]:
    """An agent's arguments with their defaults. Refuses any other that is `given`."""
    parameters = list(inspect.signature(LEARNERS[checks.one_of("agent", agent, LEARNERS)]).parameters.values())
    defaults = {parameter.name: parameter.default for parameter in parameters[3:]}
    for name in given:
        if name not in defaults:
            raise TypeError(checks.unknown(f"{agent} argument", name, defaults))
    return defaults


class Ranker:
    """Runs a real rating study: `ask` which pair to show, `tell` who won, and read `order` at any time.

    Args:
        features: (items, features) as a file, DataFrame, dict or array, read as in `Ordering-v0`.
        agent: "guro", "bayes-guro", "guro-hybrid", "bald", "colstim", "trueskill" or "uniform".
        items: The items' names, or their number. Without `features` each item has only a score of its own.
            By default the names are those in `features`, or else the numbers from 0.
        pairs: The only pairs that may be asked, each as often as it is listed. By default any, without limit.
        seed: For the agent's own draws.
        settings: The agent's arguments.

    A ranker can be pickled between outcomes.
    """

    def __init__(
        self,
        features: Any = None,
        agent: str = "guro",
        *,
        items: Any = None,
        pairs: Iterable[Any] | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        settings_of(checks.one_of("agent", agent, [name for name in LEARNERS if name != "random"]), settings)
        self.items, values = _items_and_features(items, features)
        self._places = {tidy(str(item)): place for place, item in enumerate(self.items)}
        if len(self._places) < len(self.items):
            raise ValueError("items names an item more than once")
        askable = AllPairs(len(values))
        if pairs is not None:
            judgments = np.array([self._pair(*pair) for pair in pairs], dtype=np.int64).reshape(-1, 2)
            askable = JudgedPairs(len(values), judgments)
        rng = np.random.default_rng(None if seed is None else checks.whole("seed", seed, 0))
        self._learner = LEARNERS[agent](checked_features(values), askable, rng, **settings)
        self._n_features = values.shape[1]

    def ask(self) -> tuple[Any, Any]:
        """The two items to compare next."""
        if self.done:
            raise ValueError("none of the pairs is left to ask; see `done`")
        first, second = self._learner.choose()
        return self.items[first], self.items[second]

    def tell(self, winner: Any, loser: Any) -> None:
        """Report a comparison of any two items, asked for or not."""
        self._learner.learn(*self._pair(winner, loser))

    @property
    def done(self) -> bool:
        """Whether `pairs` is used up."""
        return self._learner.pairs.size == 0

    @property
    def scores(self) -> np.ndarray:
        """(items,) in the order of `items`. Apart from TrueSkill's, a difference is the log odds of winning."""
        return self._learner.scores().copy()

    @property
    def order(self) -> list[Any]:
        """The items, greatest first."""
        return [self.items[place] for place in np.argsort(-self.scores, kind="stable")]

    @property
    def uncertainty(self) -> float:
        """The largest σ'(θᵀz)·√(zᵀH⁻¹z) over pairs, with which the bound on the error falls."""
        return remaining_uncertainty(self._learner.regression)

    def predict(self, features: Any) -> np.ndarray:
        """The scores of other items, from their (items, features)."""
        return self._learner.predict(checks.table("features", read_features(features).values, (None, self._n_features)))

    def _pair(self, first: Any, second: Any) -> tuple[int, int]:
        for item in (first, second):
            if tidy(str(item)) not in self._places:
                raise ValueError(f"unknown item {checks.shown(item)}; the items are {checks.shown(self.items)}")
        one, other = self._places[tidy(str(first))], self._places[tidy(str(second))]
        if one == other:
            raise ValueError(f"the item {checks.shown(first)} is compared with itself")
        return one, other


def _items_and_features(items: Any, features: Any) -> tuple[list[Any], np.ndarray]:
    if isinstance(items, numbers.Integral):
        items = range(checks.whole("items", items, 2, MAX_ITEMS))
    elif isinstance(items, str) or not isinstance(items, Iterable | None):
        raise TypeError(f"items must be a list of names or their number, not {checks.shown(items)}")
    items = None if items is None else list(items)
    if features is None:
        if items is None:
            raise ValueError("a ranker needs features, items or both")
        return items, np.zeros((len(items), 0))
    texts = [tidy(str(item)) for item in items or ()]
    names, values, named = read_features(features, texts)
    if items is None:
        return list(names if named else range(len(names))), values
    if not named:
        return items, checks.table("features", values, (len(items), None))
    rows = {name: row for row, name in enumerate(names)}
    if missing := [text for text in texts if text not in rows]:
        raise ValueError(f"the item {checks.shown(missing[0])} has no features among their {len(names)} rows")
    return items, values[[rows[text] for text in texts]]
