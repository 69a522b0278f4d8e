"""Regret, from the true means, of whatever agent plays."""

import collections
from typing import Any

from lewisgym import checks

DEFAULT_WINDOW, LARGEST_WINDOW = 1000, 10**6


class RegretTracker:
    """`latest` has the episode's `regret` so far and the last `round_regret`: floats, or one for each copy.

    An episode's last step shows its final regret, also where a vector environment resets itself in that step.
    """

    def __init__(self, source: Any, window: int | None = None) -> None:
        """`source` has a `game`, counts its `pulls`, and knows the last one's `round` and `last_regret()`."""
        self._source, self._noted = source, source.pulls
        window = checks.whole("window", DEFAULT_WINDOW if window is None else window, high=LARGEST_WINDOW)
        self._recent: collections.deque[Any] = collections.deque(maxlen=window)
        self._finished: dict[str, Any] = {}
        self.begin()

    def begin(self) -> None:
        self.latest: dict[str, Any] = {"regret": 0.0, "round_regret": 0.0}

    def update(self) -> None:
        source = self._source
        if self._noted == source.pulls:
            return
        self._noted, round, regret = source.pulls, source.round, source.last_regret()
        total = regret if round == 1 else self.latest["regret"] + regret
        self.latest = {"regret": total, "round_regret": regret}
        self._recent.append(regret if isinstance(regret, float) else regret.mean())
        if round == source.game.horizon:
            self._finished = {"final_regret": total}

    def scores(self) -> dict[str, Any]:
        """`latest`, and what outlasts a reset.

        `recent_regret` is the mean for a round, over the last `window` rounds and all copies. `final_regret` is
        that of the last episode to reach its horizon.
        """
        recent = {"recent_regret": float(sum(self._recent)) / len(self._recent)} if self._recent else {}
        return self.latest | recent | self._finished
