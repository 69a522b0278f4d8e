"""Keeping the latest rounds that an agent played, and scoring them."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.estimates import estimate, estimated_names

ROUNDS_PER_CELL = 3
"""With fewer rounds for each cell of the meanings x words table, the corrected complexity is 0.03 bit too high."""
SMALLEST_DEFAULT, LARGEST_WINDOW = 2000, 10**8
REFRESHES_PER_WINDOW = 4


class Played(NamedTuple):
    """Finished rounds, as a tracker reads them: scalars for one, or arrays for a batch."""

    target: Any
    word: Any
    reward: Any


class RingTracker(ABC):
    """Scores of the last `window` rounds. `latest` is refreshed four times a window, and NaN until then."""

    def __init__(self, source: Any, ring: Any, names: list[str]) -> None:
        """`source` has a `game`, counts its `rounds_finished`, and keeps the `last_round`. `ring` holds a window."""
        self._source, self._noted = source, source.rounds_finished
        self.game, self.window, self._ring = source.game, len(ring.reward), ring
        self.latest = dict.fromkeys(names, float("nan"))
        self._count, self._due = 0, self.window

    def begin(self) -> None:  # noqa: B027
        """The window spans episodes."""

    def update(self) -> None:
        if self._noted != self._source.rounds_finished:
            self._noted = self._source.rounds_finished
            self._add(self._source.last_round)

    def _add(self, played: Any) -> None:
        if isinstance(played.reward, float):
            self._store(self._count % self.window, played)
            self._count += 1
        else:
            played = type(played)(*(to_numpy(part)[-self.window :] for part in played))
            self._store((self._count + np.arange(len(played.word))) % self.window, played)
            self._count += len(played.word)
        if self._count >= self._due:
            self._due = self._count + self.window // REFRESHES_PER_WINDOW
            self.latest = self.scores()

    @abstractmethod
    def _store(self, slots: int | np.ndarray, played: Any) -> None:
        """Write rounds into these slots of the ring."""

    @abstractmethod
    def _measured(self) -> dict[str, float]:
        """The scores of a full ring, beside the reward."""

    def scores(self) -> dict[str, float]:
        return {} if self._count < self.window else {"reward": float(self._ring.reward.mean()), **self._measured()}


class SignalingTracker(RingTracker):
    """The reward of the last `window` rounds, and the measures of the speaker that they estimate."""

    def __init__(self, source: Any, window: int | None = None) -> None:
        game: SignalingGame = source.game
        enough = ROUNDS_PER_CELL * game.n_meanings * game.n_words
        if window is None:
            window = max(enough, SMALLEST_DEFAULT)
        size = checks.whole("window", window, max(enough, 100), LARGEST_WINDOW)
        ring = Played(np.zeros(size, int), np.zeros(size, int), np.zeros(size))
        super().__init__(source, ring, ["reward", *estimated_names(game)])

    def _store(self, slots: int | np.ndarray, played: Played) -> None:
        ring = self._ring
        ring.target[slots], ring.word[slots], ring.reward[slots] = played

    def _measured(self) -> dict[str, float]:
        return estimate(self.game, self._ring.target, self._ring.word)
