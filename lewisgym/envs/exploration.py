"""What the two pure-exploration environments share: an episode is one study, scored by its answer."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from lewisgym import checks, registry
from lewisgym.envs.signaling import rendering

HEIGHT, WIDTH = 128, 384
INK, PAPER = (0, 114, 178), (230, 230, 230)


class StudyEnv(gymnasium.Env[np.ndarray, Any], ABC):
    metadata = rendering.METADATA
    default_window: ClassVar[int]
    """Steps between refreshes of the scores in a wrapper's `info`."""

    def __init__(self, game: Any, render_mode: str | None, arguments: dict[str, Any]) -> None:
        self.game = registry.as_game(game, arguments, ("render_mode",))
        self.render_mode = rendering.checked_mode(render_mode)
        # Gymnasium's own vector environments write their autoreset mode into this dict.
        self.metadata = dict(self.metadata)
        self.running = False
        self.steps = 0

    @abstractmethod
    def _score_names(self) -> list[str]: ...

    @abstractmethod
    def _scorer(self) -> Any:
        """A function that scores this episode as it then stands, even after the next has begun."""

    @abstractmethod
    def _sketch(self) -> tuple[str, np.ndarray]:
        """A line of text, and how often each arm or item was sampled."""

    def tally(self, window: int | None) -> "StudyTally":
        return StudyTally(self, self.default_window if window is None else checks.whole("window", window))

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._require(self.running or self.steps > 0)
        text, counts = self._sketch()
        if self.render_mode == "ansi":
            return text
        columns = counts[np.arange(WIDTH) * len(counts) // WIDTH] / max(counts.max(), 1)
        filled = np.linspace(1, 0, HEIGHT, endpoint=False)[:, None] <= columns
        return np.where(filled[..., None], INK, PAPER).astype(np.uint8)

    @staticmethod
    def _require(started: bool) -> None:
        if not started:
            raise ResetNeeded("call reset() first, and again after an episode ends")


class StudyTally:
    """`latest` is NaN from a reset, and is refreshed every `window` steps and at the episode's end."""

    def __init__(self, env: StudyEnv, window: int) -> None:
        self._env, self._window = env, window
        self._score: Any = None
        self.begin()

    def begin(self) -> None:
        self.latest = dict.fromkeys(self._env._score_names(), math.nan)
        self._fresh = True

    def update(self) -> None:
        if self._fresh:
            self._score, self._fresh = self._env._scorer(), False
        if not self._env.running or self._env.steps % self._window == 0:
            self.latest = {name: float(value) for name, value in self._score().items()}

    def scores(self) -> dict[str, Any]:
        """Of the latest episode that has a step, so an automatic reset loses nothing."""
        return self._score() if self._score else {}
