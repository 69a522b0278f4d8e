"""A user's own agent in the constrained bandit. An optional `recommend()` returns its answer."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lewisgym.baselines.studies import SeatedInStudy, episode, runs
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.envs.constrained import ConstrainedEnv
from lewisgym.games.constrained import ConstrainedGame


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
class SeatedExplorer(SeatedInStudy):
    block_sizes: ClassVar[dict[str, int]] = {"cpu": 4}

    def train(self, game: ConstrainedGame, block: Block) -> list[Outcome]:
        return [self._play(*run) for run in runs(game, block)]

    def _play(self, game: ConstrainedGame, noise_seed: int, agent_seed: int) -> Outcome:
        env, problem = ConstrainedEnv(game), game.problem
        task = ConstrainedTask(
            env.observation_space,
            env.action_space,
            game.horizon,
            problem.n_arms,
            game.A,
            game.b,
            problem.distribution,
            problem.sigma,
            problem.delta,
            problem.anytime,
            problem.n_arms if game.stopping == "agent" else None,
        )
        agent = self.seat(task, agent_seed)
        for _ in episode(env, agent, noise_seed):
            pass
        if hasattr(agent, "recommend"):
            env.recommend(agent.recommend())
        trial = env.trial
        return Outcome(trial.scores(), {"counts": trial.evidence.counts.astype(int), "policy": trial.policy})
