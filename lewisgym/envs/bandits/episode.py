"""One horizon of rounds in a regret bandit."""

from typing import Any

import numpy as np

from lewisgym.arrays import Stream
from lewisgym.envs.bandits import display
from lewisgym.envs.episode import LEARNER, Episode, Payments
from lewisgym.evaluation.trackers.regret import RegretTracker
from lewisgym.games.actions import choice
from lewisgym.games.bandits import ROUNDS_PER_DRAW, BanditRounds, RegretGame, reward


class BanditEpisode(Episode):
    """A bandit: plain, clustered or contextual.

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
    """

    offers = ("tree",)

    def __init__(self, game: RegretGame) -> None:
        sight, arms = display.spaces_of(game)
        super().__init__(game, {LEARNER: sight}, {LEARNER: arms})
        self.tree, self.truncated = game.tree, True
        self._n_arms, self._law, self._plain = game.n_arms, game.law, game.is_plain
        self.round = self.pulls = 0
        """How many rounds this episode has had, and how many all episodes have."""
        self.regret: float | None = None
        """The sum over all episodes, which is only kept once it has been set to 0."""

    def seed(self, rng: np.random.Generator) -> None:
        self._stream, self._index = Stream(rng), ROUNDS_PER_DRAW - 1

    def reset(self) -> None:
        self.round, self.turn = 0, LEARNER
        self._next_round()

    def observe(self) -> np.ndarray:
        return (display.BLANK if self._context is None else self._context).copy()

    def step(self, action: Any) -> Payments:
        game, arm, context = self.game, choice(action, self._n_arms, "learner"), self._context
        if self._plain:  # `pay` for one round, without the cost of a batch.
            mean = game.means.item(arm) if context is None else float(game.weights[arm].dot(context))
            paid = reward(self._law, mean, self._noise[self._index])
        else:
            paid = float(game.pay(self._rounds.at(slice(self._index, self._index + 1)), np.array([arm])).item())
        self._last = arm, paid, context
        self.round, self.pulls = self.round + 1, self.pulls + 1
        if self.regret is not None:
            self.regret += self.last_regret()
        if self.round == game.horizon:
            self.turn = None
        self._next_round()
        return ((LEARNER, paid, {}),)

    def _next_round(self) -> None:
        self._index += 1
        if self._index == ROUNDS_PER_DRAW:
            self._rounds: BanditRounds = self.game.draw(self._stream, ROUNDS_PER_DRAW)
            self._noise, self._index = self._rounds.noise.tolist(), 0
        self._context = None if self._rounds.context is None else self._rounds.context[self._index]

    def last_regret(self) -> float:
        """The game's `regret` in the latest round."""
        game, (arm, _, context) = self.game, self._last
        if not self._plain:
            return game.regret(np.array([arm]), None if context is None else context[None]).item()
        if context is None:
            return game.best - game.means.item(arm)
        means = game.weights.dot(context)
        return means.item(means.argmax()) - means.item(arm)

    def tracker(self, window: int | None) -> RegretTracker:
        return RegretTracker(self, window)

    def render(self, mode: str) -> Any:
        arm, paid = self._last[:2] if self.round else (None, 0.0)
        return display.render(self.game, mode, self.round, arm, paid)
