"""The constrained bandit in play."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym.envs.episode import LEARNER, Payments
from lewisgym.envs.exploration import StudyEpisode
from lewisgym.games.actions import choice
from lewisgym.games.constrained import ConstrainedGame

FARTHEST = 10.0
SCORES = (
    "stopping_time",
    "stopped",
    "correct",
    "characteristic_time",
    "lower_bound",
    "bound_ratio",
    "pulls",
    "cost",
    "violation",
)


def spaces_of(n_arms: int, stopping: str) -> tuple[spaces.Box, spaces.Discrete]:
    low, high = np.repeat(np.array([[-FARTHEST, 0], [FARTHEST, 1]], dtype=np.float32), n_arms, axis=1)
    return spaces.Box(low, high), spaces.Discrete(n_arms + (stopping == "agent"))


class ConstrainedEpisode(StudyEpisode):
    """Finding the best policy under linear constraints.

    Description:
        The learner pulls arms. Its answer is the best feasible policy at the empirical means, unless it gives
        another to `recommend`.
    Actions:
        An arm. With `stopping="agent"`, the action after the last arm stops.
    Observations:
        Each arm's empirical mean less that of all pulls, in units of sigma and clipped to ±10 (0 before its first
        pull); then 1/√(1 + pulls) for each arm.
    Rewards:
        The arm's sample. It is feedback: the aim is to stop soon and be right, not to collect it.
    End:
        Terminates when the stopping rule is met or, with `stopping="agent"`, when the agent stops. Truncates at
        the horizon.
    """

    game: ConstrainedGame
    default_window = 1000

    offers = ("recommend",)

    def __init__(self, game: ConstrainedGame) -> None:
        sight, actions = spaces_of(game.problem.n_arms, game.stopping)
        self._n_arms, self._n_actions = game.problem.n_arms, int(actions.n)
        super().__init__(game, sight, actions)

    def reset(self) -> None:
        self.trial, self.turn, self.steps = Trial(self.game), LEARNER, 0

    def observe(self) -> np.ndarray:
        return self.trial.observation()

    def step(self, action: Any) -> Payments:
        arm, trial, game = choice(action, self._n_actions, "learner"), self.trial, self.game
        if arm == self._n_arms:
            reward, trial.stopped = 0.0, True
        else:
            reward = game.pull(arm, self.rng)
            trial.add(arm, reward)
            trial.stopped = trial.evidence.settled and game.stopping == "rule"
        self._count_step(trial.stopped)
        return ((LEARNER, reward, {}),)

    def recommend(self, policy: Any) -> None:
        """Give this episode's answer, before or after its end: a probability for each arm, or one arm."""
        from lewisgym.solvers.evidence import checked_policy

        self._require_reset()
        self.trial.recommended = checked_policy(self.game.problem, policy)

    def score_names(self) -> list[str]:
        return list(SCORES)

    def scorer(self) -> Any:
        return self.trial.scores

    def _sketch(self) -> tuple[str, np.ndarray]:
        evidence = self.trial.evidence
        text = f"{evidence.pulls} pulls: policy {self.trial.policy.round(3).tolist()}"
        return f"{text}, evidence {evidence.statistic:.2f} of {evidence.threshold:.2f}", evidence.counts


class Trial:
    """The pulls of one episode, and its answer."""

    def __init__(self, game: ConstrainedGame) -> None:
        from lewisgym.solvers.evidence import Evidence

        self.game, self.evidence = game, Evidence(game.problem)
        self.stopped = False
        self.recommended: np.ndarray | None = None
        n_arms = game.problem.n_arms
        self._total = 0.0
        self._scales = np.zeros(n_arms)
        self._observation = np.repeat(np.array([0, 1], dtype=np.float32), n_arms)

    def add(self, arm: int, reward: float) -> None:
        evidence, n_arms = self.evidence, len(self._scales)
        evidence.add(arm, reward)
        self._total += reward
        self._scales[arm] = 1 / self.game.problem.sigma
        centered = (evidence.means - self._total / evidence.pulls) * self._scales
        self._observation[:n_arms] = np.minimum(np.maximum(centered, -FARTHEST), FARTHEST)
        self._observation[n_arms + arm] = (1 + evidence.counts.item(arm)) ** -0.5

    def observation(self) -> np.ndarray:
        return self._observation.copy()

    @property
    def policy(self) -> np.ndarray:
        return self.evidence.policy if self.recommended is None else self.recommended

    @functools.cached_property
    def _time(self) -> float:
        from lewisgym.metrics.hardness import hardness

        return hardness(self.game.problem, self.game.means).characteristic_time

    def scores(self) -> dict[str, Any]:
        from lewisgym.metrics.hardness import trial_scores

        return trial_scores(self.game, self._time, self.evidence.counts, self.stopped, self.policy)
