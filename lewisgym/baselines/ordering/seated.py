"""A user's own agent in the ordering game. Optional `scores()` and `predict(features)` return its answer."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym.baselines.ordering.trainer import outcome
from lewisgym.baselines.studies import SeatedInStudy, episode, runs
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Block, Outcome, Unsuited, checkpoints
from lewisgym.envs.ordering import OrderingEnv
from lewisgym.games.ordering import Instance, OrderingGame
from lewisgym.games.pairs import JudgedPairs


@dataclass(frozen=True)
class OrderingTask(Task):
    features: np.ndarray
    """(items, features)"""
    pairs: np.ndarray | None
    """(judgments, 2) each pair as often as it can be asked, sorted; None if any pair can be, without limit."""


@dataclass(frozen=True, kw_only=True)
class SeatedRanker(SeatedInStudy):
    def train(self, game: OrderingGame, block: Block) -> list[Outcome]:
        if game.instance_seed is None:
            game = dataclasses.replace(game, instance_seed=block.seeds.start)
        try:
            return [self._play(own, own.instance, *seeds) for own, *seeds in runs(game, block)]
        except AttributeError as error:
            if error.name == "n" and isinstance(error.obj, spaces.MultiDiscrete):
                raise Unsuited(f"{self.agent.__name__} chooses one of n actions, and this game takes a pair") from None
            raise

    def _play(self, game: OrderingGame, instance: Instance, noise_seed: int, agent_seed: int) -> Outcome:
        env, pairs = OrderingEnv(game), instance.pairs()
        listed = pairs.pairs.repeat(pairs.counts, axis=0) if isinstance(pairs, JudgedPairs) else None
        task = OrderingTask(env.observation_space, env.action_space, game.horizon, env.features, listed)
        agent = self.seat(task, agent_seed)
        points, due = [], set(checkpoints(game.horizon))
        for step in episode(env, agent, noise_seed):
            if step in due:
                _hand_in(agent, env)
                points.append(env.study.errors())
        answer = env.study.recommended or (env.study.regression().scores(),)
        return outcome(game, points, env.study.scores(), answer[0])


def _hand_in(agent: Any, env: OrderingEnv) -> None:
    if callable(getattr(agent, "scores", None)):
        unseen = env.unseen_features if hasattr(agent, "predict") else None
        env.recommend(agent.scores(), None if unseen is None else agent.predict(unseen))
