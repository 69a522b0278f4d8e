"""Keeping the latest rounds that an agent played, and scoring them."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.games.reference import ReferenceGame
from lewisgym.games.signaling import Rounds, SignalingGame
from lewisgym.metrics.estimates import estimate, estimated_names

ROUNDS_PER_CELL = 3
"""Of the meanings x words table. With fewer, the corrected complexity is still over 0.03 bit too high."""
SMALLEST_DEFAULT, LARGEST_WINDOW = 2000, 10**8
REFRESHES_PER_WINDOW = 4
STRETCHES = 5
LEAK_MARGIN = 0.1
"""Of the payoffs' range: how far past the words' bound a reward must be, beyond chance, to be a leak."""


class Played(NamedTuple):
    """Finished rounds, as a tracker reads them: scalars for one, or arrays for a batch."""

    target: Any
    word: Any
    reward: Any
    seen: Any


class SignalingTracker:
    """Scores of the last `window` rounds. `latest` is refreshed four times a window, and NaN until then."""

    def __init__(self, source: Any, window: int | None = None, vectors: bool = False) -> None:
        """`source` has a `game`, counts its `rounds_finished`, and keeps the `last_round`."""
        game: SignalingGame = source.game
        self._source, self._noted = source, source.rounds_finished
        enough = ROUNDS_PER_CELL * game.n_meanings * game.n_words
        if window is None:
            window = max(enough, SMALLEST_DEFAULT)
        self.game = game
        self._vectors = vectors  # A vector carries more than its largest entry, so words bound nothing.
        self.window = checks.whole("window", window, max(enough, 100), LARGEST_WINDOW)
        self.latest = dict.fromkeys(["reward", *estimated_names(game)], float("nan"))
        seen = np.zeros((self.window, game.features.shape[1])) if game.perception_noise else None
        self._ring = Played(np.zeros(self.window, int), np.zeros(self.window, int), np.zeros(self.window), seen)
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
            played = Played(*(None if part is None else to_numpy(part)[-self.window :] for part in played))
            self._store((self._count + np.arange(len(played.word))) % self.window, played)
            self._count += len(played.word)
        if self._count >= self._due:
            self._due = self._count + self.window // REFRESHES_PER_WINDOW
            if not self._vectors:
                self._check_for_leak()
            self.latest = self.scores()

    def _store(self, slots: int | np.ndarray, played: Played) -> None:
        ring = self._ring
        ring.target[slots], ring.word[slots], ring.reward[slots] = played[:3]
        if ring.seen is not None:
            ring.seen[slots] = played.seen

    def scores(self) -> dict[str, float]:
        if self._count < self.window:
            return {}
        ring = self._ring
        return {"reward": float(ring.reward.mean()), **estimate(self.game, ring.target, ring.word)}

    def _check_for_leak(self) -> None:
        """Raise if rewards beat the best response to the words, in hindsight, in most stretches of rounds.

        An honest change of convention can do that in the stretch where it happens, but not in most.
        """
        spread = np.ptp(self.game.reward_table)
        order = (self._count + np.arange(self.window)) % self.window
        margin = spread * (LEAK_MARGIN + 2 / np.sqrt(self.window / STRETCHES))
        stretches = np.array_split(order, STRETCHES)
        bounds = [self._best_reward(slots) for slots in stretches]
        earned = [self._ring.reward[slots].mean() for slots in stretches]
        if np.median(np.subtract(earned, bounds)) > margin + 1e-6:
            raise RuntimeError(
                f"the reward is {np.mean(earned):.2f}, but the words can carry at most {np.mean(bounds):.2f}: "
                "the listener knows the target some other way, as a policy with memory does under role='both'"
            )

    def _best_reward(self, slots: np.ndarray) -> float:
        game, ring = self.game, self._ring
        words, targets = ring.word[slots], ring.target[slots]
        if ring.seen is None:
            counts = np.bincount(words * game.n_meanings + targets, minlength=game.n_words * game.n_meanings)
            earned = counts.reshape(game.n_words, -1) @ game.reward_table
        else:
            rounds = Rounds(targets, ring.seen[slots])
            earned = np.array([game.payoffs(rounds.at(words == word)).sum(0) for word in np.unique(words)])
        return float(earned.max(1).sum() / len(slots))


class ReferenceTracker(SignalingTracker):
    game: ReferenceGame

    def _best_reward(self, slots: np.ndarray) -> float:
        """In any context a word points at one position, which holds the target in 1 / context_size of rounds."""
        game = self.game
        hits = np.minimum(np.bincount(self._ring.word[slots]) / len(slots), 1 / game.context_size).sum()
        best_miss = game.reward_table[~np.eye(game.n_meanings, dtype=bool)].max()
        return float(hits * game.reward_table.max() + (1 - hits) * best_miss)
