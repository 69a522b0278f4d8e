"""The Gymnasium view of a bandit."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from lewisgym import registry
from lewisgym.arrays import Stream
from lewisgym.envs.bandits import display
from lewisgym.envs.bandits.tally import RegretTally
from lewisgym.envs.signaling.rendering import METADATA, checked_mode
from lewisgym.games.actions import choice
from lewisgym.games.bandits import ROUNDS_PER_DRAW, RegretGame, reward


class BanditEnv(gymnasium.Env[np.ndarray, Any]):
    """A bandit, plain, clustered or contextual.

    Description:
        The instance is fixed when the environment is built, and `reset(seed=...)` seeds only the noise and the
        contexts. `tree` holds the clusters, which the learner may read.
    Actions:
        An arm.
    Observations:
        The round's context, or two ones in a game without contexts.
    Rewards:
        A draw around the arm's mean.
    End:
        The episode is truncated after `horizon` rounds.
    Arguments:
        `render_mode`, and those of the game.
    """

    metadata = METADATA

    def __init__(self, game: RegretGame | str, render_mode: str | None = None, **arguments: Any) -> None:
        self.game = registry.as_game(game, arguments, ("render_mode",))
        self.tree = self.game.tree
        self.render_mode = checked_mode(render_mode)
        self.metadata = dict(METADATA)
        self.observation_space, self.action_space = display.spaces_of(self.game)
        self._n_arms, self._law = self.game.n_arms, self.game.law
        self._stream: Stream | None = None
        self._rounds_left = self.pulls = 0
        self._last: tuple[int, float, Any] | None = None

    def tally(self, window: int | None) -> RegretTally:
        return RegretTally(self, window)

    @property
    def round(self) -> int:
        """How many rounds of its episode the last pull completed."""
        return self.game.horizon - self._rounds_left

    def last_regret(self) -> float:
        """The game's `regret` for one round, without the cost of a batch."""
        assert self._last is not None
        arm, _, context = self._last
        if context is None:
            return self.game.best - self.game.means.item(arm)
        means = self.game.weights.dot(context)
        return means.item(means.argmax()) - means.item(arm)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if self._stream is None or self._stream.rng is not self.np_random:
            self._stream, self._index = Stream(self.np_random), ROUNDS_PER_DRAW - 1
        self._rounds_left, self._last = self.game.horizon, None
        return self._next_round(self._stream), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._stream is None or not self._rounds_left:
            raise ResetNeeded(display.NOT_STARTED)
        arm, context = choice(action, self._n_arms, "learner"), self._context
        mean = self.game.means.item(arm) if context is None else float(self.game.weights[arm].dot(context))
        paid = reward(self._law, mean, self._noise[self._index])
        self._last = arm, paid, context
        self._rounds_left -= 1
        self.pulls += 1
        return self._next_round(self._stream), paid, False, not self._rounds_left, {}

    def _next_round(self, stream: Stream) -> np.ndarray:
        self._index += 1
        if self._index == ROUNDS_PER_DRAW:
            self._contexts, noise = self.game.draw(stream, ROUNDS_PER_DRAW)
            self._noise, self._index = noise.tolist(), 0
        self._context = None if self._contexts is None else self._contexts[self._index]
        return (display.BLANK if self._context is None else self._context).copy()

    def render(self) -> Any:
        if self._stream is None:
            raise ResetNeeded(display.NOT_STARTED)
        arm, paid, _ = self._last or (None, 0.0, None)
        return display.render(self.game, self.render_mode, self.round, arm, paid)
