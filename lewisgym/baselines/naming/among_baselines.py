"""The Gymnasium view of a naming game: one agent, among baselines who learn."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from lewisgym import registry
from lewisgym.baselines.naming.stepwise import baseline_trainer
from lewisgym.baselines.players import Players
from lewisgym.envs.episode import METADATA, NOT_STARTED
from lewisgym.envs.views import View, episode_of

FIRST = "agent_0"


class AmongBaselines(View, gymnasium.Env[np.ndarray, int]):
    """The agent `agent_0` of a naming game as a Gymnasium environment, with baselines as all the others.

    Description:
        A step is one of that agent's turns. Between them the others meet and learn; a reset replaces them all.
    Actions, Observations, Rewards:
        Those of the game's PettingZoo views. `info` holds the feedback on the action.
    End:
        Truncated at the game's horizon.
    Arguments:
        `others`, the arguments of `exemplar`; `render_mode`; and those of the game.
    """

    metadata = METADATA

    def __init__(
        self, game: Any, others: Mapping[str, Any] | None = None, render_mode: str | None = None, **arguments: Any
    ) -> None:
        self._show(episode_of(registry.as_game(game, arguments, ("others", "render_mode"))), render_mode)
        self.metadata = dict(METADATA)
        self._others = baseline_trainer(self.episode.game, others)
        self._others.check(self.episode.game)
        self.observation_space = self.episode.observation_spaces[FIRST]
        self.action_space = self.episode.action_spaces[FIRST]
        self._trackers: list[Any] = []
        self._running = False

    def tracker(self, window: int | None) -> Any:
        """The tracker also follows the others' turns, which no wrapper sees."""
        self._trackers.append(super().tracker(window))
        return self._trackers[-1]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        makers = dict.fromkeys(self.episode.agents[1:], self._others.new_agent)
        self.players = Players(self.episode, makers, self._task, int(self.np_random.integers(2**63)))
        self.episode.reset()
        self._started = self._running = True
        for tracker in self._trackers:
            tracker.begin()
        observation, _, info = self._play_others(())
        return observation, info

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise ResetNeeded(NOT_STARTED)
        # A short run may end before the agent's first turn.
        observation, reward, info = self._play_others(self._move(action) if self.episode.turn else ())
        self._running = self.episode.turn is not None
        return observation, reward, False, not self._running, info

    def _task(self, agent: str) -> Any:
        return self._others.task(self.episode, agent)

    def _move(self, action: Any = None) -> Any:
        payments = self.players.move(action)
        for tracker in self._trackers:
            tracker.update()
        return [payment for payment in payments if payment[0] == FIRST]

    def _play_others(self, payments: Any) -> tuple[np.ndarray, float, dict[str, Any]]:
        """Play up to the agent's next turn, and return what it then sees, with its reward and feedback."""
        episode = self.episode
        while episode.turn not in (FIRST, None):
            payments = self._move() or payments
        _, reward, info = payments[0] if payments else (FIRST, 0.0, {**episode.no_feedback})
        return episode.observe() if episode.turn else episode.idle(FIRST), reward, info
