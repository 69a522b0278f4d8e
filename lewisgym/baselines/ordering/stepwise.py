"""The trainer of agents that order items. Optional `scores()` and `predict(features)` return an agent's answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym.baselines.ordering.guro import GURO
from lewisgym.baselines.ordering.task import OrderingTask
from lewisgym.baselines.players import Players
from lewisgym.baselines.stepwise import Pace, Report, Stepwise
from lewisgym.baselines.trainer import Outcome, as_columns, checkpoints
from lewisgym.envs.ordering import OrderingEpisode
from lewisgym.games.pairs import JudgedPairs
from lewisgym.solvers.logistic import Regression


@dataclass(frozen=True, kw_only=True)
class StepwiseRanker(Stepwise):
    @property
    def accelerator(self) -> None:
        """None: these agents' accelerators work inside `play`."""

    def task(self, episode: Any, agent: str) -> OrderingTask:
        pairs, spaces = episode.instance.pairs(), (episode.observation_spaces[agent], episode.action_spaces[agent])
        listed = pairs.pairs.repeat(pairs.counts, axis=0) if isinstance(pairs, JudgedPairs) else None
        return OrderingTask(*spaces, episode.game.horizon, episode.features, listed)

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        players.episode.reset()
        game, study = episode.game, episode.study
        agent: Any = players.agents[episode.agents[0]]
        points, pace = [], Pace(report, game.horizon)
        search = agent.lazy_search if isinstance(agent, GURO) and type(players.episode) is OrderingEpisode else None
        unseen = episode.unseen_features if hasattr(agent, "predict") else None
        for checkpoint in checkpoints(game.horizon):
            for stretch in pace.stretches(episode.steps, checkpoint):
                if search:
                    search.play(agent, episode.judge, len(stretch))
                    episode.steps = stretch.stop
                while episode.steps < stretch.stop:
                    players.move()
            if callable(getattr(agent, "scores", None)):
                episode.recommend(agent.scores(), None if unseen is None else agent.predict(unseen.copy()))
            points.append({"comparisons": np.int64(checkpoint), **study.errors()})
        # What remains uncertain depends on the model, so an agent that fits one is measured by its own.
        own = getattr(agent, "regression", None)
        scores = study.scores(own if isinstance(own, Regression) else None)
        answer = study.recommended[0] if study.recommended else study.regression().scores()
        return Outcome(scores, {"scores": answer}, as_columns(points))
