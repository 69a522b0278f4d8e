"""Agents that play the constrained bandit step by step. An optional `recommend()` returns an agent's answer."""

import copy
import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lewisgym.baselines.players import Players
from lewisgym.baselines.stepwise import SECONDS_PER_REPORT, Report, Stepwise
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Outcome
from lewisgym.envs.constrained import spaces_of
from lewisgym.games.bandits import MAX_HORIZON
from lewisgym.games.constrained import Problem


@dataclass(frozen=True)
class ConstrainedTask(Task):
    n_arms: int
    A: np.ndarray
    b: np.ndarray
    distribution: str
    sigma: float
    delta: float | None
    anytime: bool
    stop_action: int | None
    """The action that ends the run, or None where the environment does."""
    problem: Problem
    """The same facts as the solvers take them, with the stopping rule's `threshold`."""
    means: np.ndarray | None
    """(arms,) the true means for a class that sets `privileged = True`, and None for any other."""

    @classmethod
    def of(cls, problem: Problem, horizon: int = MAX_HORIZON, stopping: str = "rule", means: Any = None) -> Self:
        n_arms, feasible = problem.n_arms, problem.feasible
        known = n_arms, feasible.A, feasible.b, problem.distribution, problem.sigma, problem.delta, problem.anytime
        stop_action = n_arms if stopping == "agent" else None
        sight, actions = spaces_of(n_arms, stopping)
        return cls(sight, actions, horizon, *known, stop_action, problem, means)


@dataclass(frozen=True, kw_only=True)
class StepwiseExplorer(Stepwise):
    def task(self, episode: Any, agent: str) -> ConstrainedTask:
        game = episode.game
        means = game.means.copy() if getattr(self.agent, "privileged", False) else None
        # The copy forgets the vertices that the game has visited, of which one is the answer.
        return ConstrainedTask.of(copy.deepcopy(game.problem), game.horizon, game.stopping, means)

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        players.episode.reset()
        while episode.turn:  # `Pace` would not do, since steps get far dearer after the first pulls.
            due = time.monotonic() + SECONDS_PER_REPORT
            while episode.turn and time.monotonic() < due:
                players.move()
            report(episode.steps / episode.game.horizon)
        (agent,) = players.agents.values()
        if hasattr(agent, "recommend"):
            episode.recommend(agent.recommend())
        return trial_outcome(episode.trial.scores(), episode.trial.evidence.counts, episode.trial.policy)


def trial_outcome(scores: dict[str, Any], counts: np.ndarray, policy: np.ndarray) -> Outcome:
    return Outcome(scores, {"counts": counts.astype(int), "policy": policy})
