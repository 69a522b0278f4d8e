"""The agents as an object that is asked which pair to show and told who won."""

import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym import checks, registry
from lewisgym.baselines.ordering.task import OrderingTask
from lewisgym.baselines.ordering.uniform import UniformPairs
from lewisgym.datasets.columns import tidy
from lewisgym.datasets.features import read_features
from lewisgym.datasets.headers import plain_name
from lewisgym.games.ordering import HORIZON, MAX_ITEMS, checked_features
from lewisgym.metrics.ordering import remaining_uncertainty


class Ranker:
    """Runs a real rating study: `ask` which pair to show, `tell` who won, and read `order` at any time.

    Args:
        features: (items, features) as a file, DataFrame, dict or array, read as in `Ordering-v0`.
        agent: "guro", "bayes-guro", "guro-hybrid", "bald", "colstim", "trueskill" or "uniform"; or the class of
            one of them, or a subclass.
        items: The items' names, or their number. Without `features` each item has only a score of its own.
            By default the names are those in `features`, or else the numbers from 0.
        pairs: The only pairs that may be asked, each as often as it is listed. By default any, without limit.
        seed: The seed of the agent's own draws.
        columns: The headings of the `item` names and of the `features`, where the table leaves them unclear.
        settings: The agent's arguments.

    A ranker can be pickled between outcomes.
    """

    def __init__(
        self,
        features: Any = None,
        agent: str | type[UniformPairs] = "guro",
        *,
        items: Any = None,
        pairs: Iterable[Any] | None = None,
        seed: int | None = None,
        columns: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        definition = _definition(agent)
        checks.keywords(str(getattr(agent, "__name__", agent)), definition, settings, skip=2)
        self.items, values = _items_and_features(items, features, columns)
        self._places = {_key(item): place for place, item in enumerate(self.items)}
        if len(self._places) < len(self.items):
            raise ValueError("items names an item more than once")
        listed = None if pairs is None else np.array([self._pair(*pair) for pair in pairs], np.int64).reshape(-1, 2)
        actions = spaces.MultiDiscrete([len(checked_features(values))] * 2)
        # A study has no observations: all that the agent knows is what it is told.
        task = OrderingTask(spaces.Tuple(()), actions, HORIZON, values, listed)
        self._agent = definition(task, None if seed is None else checks.whole("seed", seed, 0), **settings)
        self._columns, self._n_features = columns, values.shape[1]

    def ask(self) -> tuple[Any, Any]:
        """Return the two items to compare next."""
        if self.done:
            raise ValueError("none of the pairs is left to ask; see `done`")
        first, second = self._agent.act(())
        return self.items[first], self.items[second]

    def tell(self, winner: Any, loser: Any, tie: bool = False) -> None:
        """Report a comparison of any two items, asked for or not. With `tie`, neither won, and each gets half a win."""
        pair, tie = self._pair(winner, loser), checks.flag("tie", tie)
        info = {"winner": -1 if tie else pair[0], "loser": -1 if tie else pair[1], "tie": tie}
        self._agent.learn((), pair, float(not tie), info)

    @property
    def done(self) -> bool:
        """Whether `pairs` is used up."""
        return self._agent.pairs.size == 0

    @property
    def scores(self) -> np.ndarray:
        """(items,) in the order of `items`. Apart from TrueSkill's, a difference is the log odds of winning."""
        return self._agent.scores().copy()

    @property
    def order(self) -> list[Any]:
        """The items, greatest first."""
        return [self.items[place] for place in np.argsort(-self.scores, kind="stable")]

    @property
    def uncertainty(self) -> float:
        """The largest σ'(θᵀz)·√(zᵀH⁻¹z) over pairs, with which the bound on the error falls."""
        return remaining_uncertainty(self._agent.regression)

    def predict(self, features: Any) -> np.ndarray:
        """Return the scores of other items, (others,), from their (others, features)."""
        is_table = isinstance(features, str | os.PathLike) or hasattr(features, "columns")
        values = read_features(features, columns=self._columns if is_table else None).values
        return self._agent.predict(checks.table("features", values, (None, self._n_features)))

    def _pair(self, first: Any, second: Any) -> tuple[int, int]:
        for item in (first, second):
            if _key(item) not in self._places:
                raise ValueError(f"unknown item {checks.shown(item)}; the items are {checks.shown(self.items)}")
        one, other = self._places[_key(first)], self._places[_key(second)]
        if one == other:
            raise ValueError(f"the item {checks.shown(first)} is compared with itself")
        return one, other


def _key(item: Any) -> str:
    return plain_name(tidy(str(item)))


def _definition(agent: Any) -> type[UniformPairs]:
    if not isinstance(agent, type):
        entries = {name: entry for name, entry in registry.ORDERING.agents.items() if name != "random"}
        return registry.entry_point(entries[checks.one_of("agent", agent, entries)].build)
    if not issubclass(agent, UniformPairs):
        raise TypeError(f"agent must be a name or a subclass of an ordering baseline, not {agent.__name__}")
    return agent


def _items_and_features(items: Any, features: Any, columns: Any) -> tuple[list[Any], np.ndarray]:
    if isinstance(items, numbers.Integral):
        items = range(checks.whole("items", items, 2, MAX_ITEMS))
    elif isinstance(items, str) or not isinstance(items, Iterable | None):
        raise TypeError(f"items must be a list of names or their number, not {checks.shown(items)}")
    items = None if items is None else list(items)
    if features is None:
        if items is None:
            raise ValueError("a ranker needs features, items or both")
        return items, np.zeros((len(items), 0))
    texts = [_key(item) for item in items or ()]
    names, values, named = read_features(features, texts, columns)
    if items is None:
        return list(names if named else range(len(names))), values
    if not named:
        return items, checks.table("features", values, (len(items), None))
    rows = {_key(name): row for row, name in enumerate(names)}
    if missing := [text for text in texts if text not in rows]:
        raise ValueError(f"the item {checks.shown(missing[0])} has no features among their {len(names)} rows")
    return items, values[[rows[text] for text in texts]]
