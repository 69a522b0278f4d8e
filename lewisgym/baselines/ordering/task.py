"""What an agent is told in the ordering game."""

from dataclasses import dataclass

import numpy as np

from lewisgym.baselines.task import Task
from lewisgym.games.pairs import AllPairs, JudgedPairs


@dataclass(frozen=True)
class OrderingTask(Task):
    features: np.ndarray
    """(items, features)"""
    pairs: np.ndarray | None
    """(judgments, 2) each pair as often as it can be asked, sorted; None if any pair can be, without limit."""

    def askable(self) -> AllPairs:
        """Return a new record of the pairs that can still be asked about."""
        return AllPairs(len(self.features)) if self.pairs is None else JudgedPairs(len(self.features), self.pairs)
