"""Agents that order items step by step. Optional `scores()` and `predict(features)` return an agent's answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym.baselines.ordering.trainer import outcome
from lewisgym.baselines.players import Players
from lewisgym.baselines.stepwise import Pace, Report, Stepwise
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Outcome, checkpoints
from lewisgym.games.pairs import JudgedPairs


@dataclass(frozen=True)
class OrderingTask(Task):
    features: np.ndarray
    """(items, features)"""
    pairs: np.ndarray | None
    """(judgments, 2) each pair as often as it can be asked, sorted; None if any pair can be, without limit."""


@dataclass(frozen=True, kw_only=True)
class StepwiseRanker(Stepwise):
    def task(self, episode: Any, agent: str) -> OrderingTask:
        pairs, spaces = episode.instance.pairs(), (episode.observation_spaces[agent], episode.action_spaces[agent])
        listed = pairs.pairs.repeat(pairs.counts, axis=0) if isinstance(pairs, JudgedPairs) else None
        return OrderingTask(*spaces, episode.game.horizon, episode.features, listed)

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        players.episode.reset()
        game, study, (agent,) = episode.game, episode.study, players.agents.values()
        points, pace = [], Pace(report, game.horizon)
        for checkpoint in checkpoints(game.horizon):
            for stretch in pace.stretches(episode.steps, checkpoint):
                while episode.steps < stretch.stop:
                    players.move()
            _hand_in(agent, episode)
            points.append(study.errors())
        answer = study.recommended or (study.regression().scores(),)
        return outcome(game, points, study.scores(), answer[0])


def _hand_in(agent: Any, episode: Any) -> None:
    if callable(getattr(agent, "scores", None)):
        unseen = episode.unseen_features if hasattr(agent, "predict") else None
        episode.recommend(agent.scores(), None if unseen is None else agent.predict(unseen))
