"""The scores of a pure-exploration study while it goes on."""

import math
from typing import Any


class StudyTracker:
    """`latest` is NaN from a reset, and is refreshed every `window` steps and at the episode's end."""

    def __init__(self, episode: Any, window: int) -> None:
        self._episode, self._window = episode, window
        self._score: Any = None
        self.begin()

    def begin(self) -> None:
        self.latest = dict.fromkeys(self._episode.score_names(), math.nan)
        self._noted = 0

    def update(self) -> None:
        episode = self._episode
        if self._noted != episode.steps:
            self._noted, self._score = episode.steps, episode.scorer()
            if episode.turn is None or episode.steps % self._window == 0:
                self.latest = {name: float(value) for name, value in self._score().items()}

    def scores(self) -> dict[str, Any]:
        """The scores of the latest episode that has a step, so that an automatic reset loses nothing."""
        return self._score() if self._score else {}
