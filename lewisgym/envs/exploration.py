"""What the two pure-exploration games share: an episode is one study, which is scored by its answer."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from gymnasium.error import ResetNeeded

from lewisgym import checks
from lewisgym.envs.episode import LEARNER, NOT_STARTED, Episode
from lewisgym.evaluation.trackers.study import StudyTracker

HEIGHT, WIDTH = 128, 384
INK, PAPER = (0, 114, 178), (230, 230, 230)


class StudyEpisode(Episode):
    default_window: ClassVar[int]
    """Steps between refreshes of the scores in a wrapper's `info`."""

    def __init__(self, game: Any, observation_space: Any, action_space: Any) -> None:
        super().__init__(game, {LEARNER: observation_space}, {LEARNER: action_space})
        self.steps = 0

    @abstractmethod
    def score_names(self) -> list[str]: ...

    @abstractmethod
    def scorer(self) -> Any:
        """A function that scores this episode as it then stands, even after the next has begun."""

    @abstractmethod
    def _sketch(self) -> tuple[str, np.ndarray]:
        """A line of text, and how often each arm or item was sampled."""

    def tracker(self, window: int | None) -> StudyTracker:
        return StudyTracker(self, self.default_window if window is None else checks.whole("window", window))

    def render(self, mode: str) -> Any:
        text, counts = self._sketch()
        if mode == "ansi":
            return text
        columns = counts[np.arange(WIDTH) * len(counts) // WIDTH] / max(counts.max(), 1)
        filled = np.linspace(1, 0, HEIGHT, endpoint=False)[:, None] <= columns
        return np.where(filled[..., None], INK, PAPER).astype(np.uint8)

    def _count_step(self, stopped: bool = False) -> None:
        self.steps, self.truncated = self.steps + 1, not stopped
        if stopped or self.steps >= self.game.horizon:
            self.turn = None

    def _require_reset(self) -> None:
        if self.turn is None and not self.steps:
            raise ResetNeeded(NOT_STARTED)
