"""Agents that play a regret bandit step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym.baselines.players import Players
from lewisgym.baselines.stepwise import Pace, Report, Stepwise
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Outcome, checkpoints
from lewisgym.games.bandits import Bandit, RegretGame
from lewisgym.games.trees import Tree
from lewisgym.metrics.regret import unchecked_cluster_term, unchecked_lai_robbins


@dataclass(frozen=True)
class BanditTask(Task):
    tree: Tree
    """The clusters of the arms. Without clusters, they are all under the root."""
    distribution: str
    """The law of the rewards: "bernoulli", "gaussian", or in the contextual game "uniform"."""
    sigma: float | None
    """The standard deviation of Gaussian rewards, and None for others."""
    n_features: int | None
    """The length of a context, in a game that has them."""

    @property
    def clusters(self) -> np.ndarray:
        """(arms,) the number of each arm's cluster in the tree's first split."""
        return self.tree.clusters


@dataclass(frozen=True, kw_only=True)
class StepwiseBandit(Stepwise):
    def task(self, episode: Any, agent: str) -> BanditTask:
        game, spaces = episode.game, (episode.observation_spaces[agent], episode.action_spaces[agent])
        return BanditTask(*spaces, game.horizon, game.tree, game.distribution, game.sigma, game.n_features)

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        game, episode.regret = episode.game, 0.0
        players.episode.reset()
        steps, curve, pace = checkpoints(game.horizon), [], Pace(report, game.horizon)
        for step in steps:
            for stretch in pace.stretches(episode.round, step):
                while episode.round < stretch.stop:
                    players.move()
            curve.append(episode.regret)
        return outcome(game, steps, curve)


def outcome(game: RegretGame, steps: Sequence[int] | np.ndarray, regret: Sequence[float] | np.ndarray) -> Outcome:
    """Score a run by its regret so far at each of `steps`. The arrays are the instance's coefficients of ln T."""
    terms = {}
    if isinstance(game, Bandit):
        means, tree, sigma = game.means, game.tree, game.sigma
        terms = {
            "lai_robbins": np.array(unchecked_lai_robbins(means, sigma)),
            "cluster_term": np.array(np.nan if tree.is_flat else unchecked_cluster_term(means, tree.clusters, sigma)),
        }
    return Outcome({"regret": float(regret[-1])}, terms, {"step": np.asarray(steps), "regret": np.asarray(regret)})
