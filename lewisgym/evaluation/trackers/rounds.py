"""The means over the latest rounds of whatever a game counts in each."""

import collections
import math
from typing import Any

import numpy as np

from lewisgym import checks

DEFAULT_WINDOW, LARGEST_WINDOW, REFRESHES_PER_WINDOW = 2000, 10**7, 4


class RoundsTracker:
    """The scores of the last `window` rounds. `latest` is refreshed four times a window, and NaN until then."""

    def __init__(self, episode: Any, window: int | None, names: tuple[str, ...]) -> None:
        """The episode counts its `rounds_finished`, and has a number for each of the `names` as its `last_round`."""
        self._episode, self._noted = episode, episode.rounds_finished
        self._window = checks.whole("window", DEFAULT_WINDOW if window is None else window, high=LARGEST_WINDOW)
        self._recent: collections.deque[Any] = collections.deque(maxlen=self._window)
        self._due = self._noted + self._window
        self.latest = dict.fromkeys(names, math.nan)

    def begin(self) -> None:
        """The window spans episodes."""

    def update(self) -> None:
        if self._noted != self._episode.rounds_finished:
            self._noted = self._episode.rounds_finished
            self._recent.append(self._episode.last_round)
            if self._noted >= self._due:
                self.latest, self._due = self.scores(), self._noted + max(self._window // REFRESHES_PER_WINDOW, 1)

    def scores(self) -> dict[str, float]:
        full = len(self._recent) == self._window
        return dict(zip(self.latest, np.mean(self._recent, axis=0).tolist(), strict=True)) if full else {}
