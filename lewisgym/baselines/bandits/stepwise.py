"""Agents that play a regret bandit step by step."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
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
        return outcomes([game], steps, [curve])[0]


def outcomes(games: Sequence[RegretGame], steps: Sequence[int] | np.ndarray, regrets: Iterable[Any]) -> list[Outcome]:
    """Score runs by their regret so far at each of `steps`. The arrays are each instance's coefficients of ln T."""
    terms = (own for _, alike in itertools.groupby(games, _kind) for own in _terms(list(alike)))
    return [
        Outcome({"regret": float(regret[-1])}, own, {"step": np.asarray(steps), "regret": np.asarray(regret)})
        for own, regret in zip(terms, regrets, strict=True)
    ]


def _kind(game: RegretGame) -> tuple[Any, ...]:
    return type(game), game.n_arms, game.sigma


def _terms(games: list[Any]) -> Iterator[dict[str, np.ndarray]]:
    """Yield the coefficients of each of these instances of one kind."""
    if not isinstance(games[0], Bandit):
        yield from ({} for _ in games)
        return
    bounds = unchecked_lai_robbins(np.array([game.means for game in games]), games[0].sigma)
    for game, bound in zip(games, bounds, strict=True):
        term = np.nan if game.tree.is_flat else unchecked_cluster_term(game.means, game.tree.clusters, game.sigma)
        yield {"lai_robbins": np.array(bound), "cluster_term": np.array(term)}
