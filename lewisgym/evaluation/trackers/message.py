"""Scoring the latest rounds of the message game."""

import math
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.evaluation.trackers.signaling import SMALLEST_DEFAULT, RingTracker
from lewisgym.metrics import languages, messages
from lewisgym.metrics.listeners import distinct

LARGEST_WINDOW, MOST_MEANINGS = 10**6, 1000


class Said(NamedTuple):
    """Finished rounds, as a tracker reads them: one, or a batch."""

    target: Any
    word: Any
    """The whole message."""
    reward: Any
    right: Any


class MessageTracker(RingTracker):
    """The means of the last `window` rounds, and the structure of each meaning's commonest message in them."""

    def __init__(self, source: Any, window: int | None = None) -> None:
        size = checks.whole("window", SMALLEST_DEFAULT if window is None else window, 100, LARGEST_WINDOW)
        ring = Said(np.zeros(size, int), np.zeros((size, source.game.max_length), int), np.zeros(size), np.zeros(size))
        super().__init__(source, ring, ["reward", "success", "mean_length", "topsim", "posdis", "ambiguity"])

    def _store(self, slots: int | np.ndarray, played: Any) -> None:
        for column, values in zip(self._ring, played, strict=True):
            column[slots] = values

    def _measured(self) -> dict[str, float]:
        ring, attributes = self._ring, self.game.attributes
        pairs = ring.target * self.window + distinct(ring.word)[1]
        first, counts = np.unique(pairs, return_index=True, return_counts=True)[1:]
        commonest_first = first[np.argsort(-counts, kind="stable")]
        places = np.sort(np.unique(ring.target[commonest_first], return_index=True)[1])
        rounds = commonest_first[places[:MOST_MEANINGS]]
        meanings, language = ring.target[rounds], ring.word[rounds]
        return {
            "success": float(ring.right.mean()),
            "mean_length": float((ring.word >= 0).sum(1).mean()),
            "topsim": float(messages.topsim_in(self.game, language, meanings=meanings)),
            "posdis": math.nan if attributes is None else float(languages.posdis(attributes[meanings], language)),
            "ambiguity": float(languages.ambiguity(language)),
        }
