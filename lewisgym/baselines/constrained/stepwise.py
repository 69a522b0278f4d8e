"""Agents that play the constrained bandit step by step. An optional `recommend()` returns an agent's answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym.baselines.players import Players
from lewisgym.baselines.stepwise import Pace, Report, Stepwise
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Outcome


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


@dataclass(frozen=True, kw_only=True)
class StepwiseExplorer(Stepwise):
    def task(self, episode: Any, agent: str) -> ConstrainedTask:
        game, problem = episode.game, episode.game.problem
        return ConstrainedTask(
            episode.observation_spaces[agent],
            episode.action_spaces[agent],
            game.horizon,
            problem.n_arms,
            game.A.copy(),
            game.b.copy(),
            problem.distribution,
            problem.sigma,
            problem.delta,
            problem.anytime,
            problem.n_arms if game.stopping == "agent" else None,
        )

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        players.episode.reset()
        for stretch in Pace(report, episode.game.horizon).stretches(0, episode.game.horizon):
            while episode.turn and episode.steps < stretch.stop:
                players.move()
            if not episode.turn:
                break
        (agent,) = players.agents.values()
        if hasattr(agent, "recommend"):
            episode.recommend(agent.recommend())
        trial = episode.trial
        return Outcome(trial.scores(), {"counts": trial.evidence.counts.astype(int), "policy": trial.policy})
