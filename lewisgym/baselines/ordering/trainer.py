"""The baselines of ordering from comparisons, for the runner."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from lewisgym.baselines.ordering.learners import Uniform
from lewisgym.baselines.ordering.ranker import LEARNERS, settings_of
from lewisgym.baselines.studies import runs
from lewisgym.baselines.trainer import Block, Outcome, Trainer, checkpoints
from lewisgym.games.ordering import Instance, Judge, OrderingGame
from lewisgym.games.pairs import AllPairs
from lewisgym.metrics.ordering import fitted_errors, remaining_uncertainty


@dataclass(frozen=True, kw_only=True)
class OrderingBaseline(Trainer):
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """The agent's arguments."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 5}

    def __post_init__(self) -> None:
        defaults = settings_of(self.name, self.options)
        # The horizon is the game's, unless it is given.
        defaults.pop("horizon", None)
        object.__setattr__(self, "options", defaults | dict(self.options))

    def check(self, game: OrderingGame) -> None:
        self._learner(game, np.zeros((2, game.n_features)), AllPairs(2), 0)

    def train(self, game: OrderingGame, block: Block) -> list[Outcome]:
        return [self._play(own, own.instance, *seeds) for own, *seeds in runs(game, block)]

    def _learner(self, game: OrderingGame, features: np.ndarray, pairs: AllPairs, seed: int) -> Uniform:
        horizon = {"horizon": game.horizon} if "horizon" in settings_of(self.name, ()) else {}
        return LEARNERS[self.name](features, pairs, np.random.default_rng(seed), **{**horizon, **self.options})

    def _play(self, game: OrderingGame, instance: Instance, noise_seed: int, agent_seed: int) -> Outcome:
        learner = self._learner(game, instance.features, instance.pairs(), agent_seed)
        judge = Judge(instance, np.random.default_rng(noise_seed))
        points, done = [], 0
        for checkpoint in checkpoints(game.horizon):
            for _ in range(checkpoint - done):
                if judgment := judge.compare(*learner.choose()):
                    learner.learn(*judgment)
            done = checkpoint
            points.append(fitted_errors(instance, learner))
        rest = {"uncertainty": remaining_uncertainty(learner.regression), "wasted": game.horizon - learner.told}
        return outcome(game, points, points[-1] | rest, learner.scores())


def outcome(game: OrderingGame, points: list[dict[str, float]], scores: dict[str, Any], order: np.ndarray) -> Outcome:
    """`points` has the errors at each checkpoint."""
    curve = {name: np.array([point[name] for point in points]) for name in points[0]}
    return Outcome(scores, {"scores": order}, {"comparisons": np.array(checkpoints(game.horizon)), **curve})
