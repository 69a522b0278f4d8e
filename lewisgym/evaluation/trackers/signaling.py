"""Keeping the latest rounds that an agent played, and scoring them."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.estimates import estimate, estimated_names

ROUNDS_PER_CELL = 3
"""Of the meanings x words table. With fewer, the corrected complexity is still over 0.03 bit too high."""
SMALLEST_DEFAULT, LARGEST_WINDOW = 2000, 10**8
REFRESHES_PER_WINDOW = 4


class Played(NamedTuple):
    """Finished rounds, as a tracker reads them: scalars for one, or arrays for a batch."""

    target: Any
    word: Any
    reward: Any


class SignalingTracker:
    """Scores of the last `window` rounds. `latest` is refreshed four times a window, and NaN until then."""

    def __init__(self, source: Any, window: int | None = None) -> None:
        """`source` has a `game`, counts its `rounds_finished`, and keeps the `last_round`."""
        game: SignalingGame = source.game
        self._source, self._noted = source, source.rounds_finished
        enough = ROUNDS_PER_CELL * game.n_meanings * game.n_words
        if window is None:
            window = max(enough, SMALLEST_DEFAULT)
        self.game = game
        self.window = checks.whole("window", window, max(enough, 100), LARGEST_WINDOW)
        self.latest = dict.fromkeys(["reward", *estimated_names(game)], float("nan"))
        self._ring = Played(np.zeros(self.window, int), np.zeros(self.window, int), np.zeros(self.window))
        self._count, self._due = 0, self.window

    def begin(self) -> None:
        """The window spans episodes."""

    def update(self) -> None:
        if self._noted != self._source.rounds_finished:
            self._noted = self._source.rounds_finished
            self._add(self._source.last_round)

    def _add(self, played: Played) -> None:
        if isinstance(played.reward, float):
            self._store(self._count % self.window, played)
            self._count += 1
        else:
            played = Played(*(to_numpy(part)[-self.window :] for part in played))
            self._store((self._count + np.arange(len(played.word))) % self.window, played)
            self._count += len(played.word)
        if self._count >= self._due:
            self._due = self._count + self.window // REFRESHES_PER_WINDOW
            self.latest = self.scores()

    def _store(self, slots: int | np.ndarray, played: Played) -> None:
        ring = self._ring
        ring.target[slots], ring.word[slots], ring.reward[slots] = played

    def scores(self) -> dict[str, float]:
        if self._count < self.window:
            return {}
        ring = self._ring
        return {"reward": float(ring.reward.mean()), **estimate(self.game, ring.target, ring.word)}
