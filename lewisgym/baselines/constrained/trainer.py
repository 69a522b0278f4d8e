"""The baselines of the constrained bandit, for the runner."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.baselines.constrained.explorer import KINDS, Learner
from lewisgym.baselines.studies import runs
from lewisgym.baselines.trainer import Block, Outcome, Trainer
from lewisgym.games.constrained import ConstrainedGame
from lewisgym.metrics.hardness import hardness, trial_scores


@dataclass(frozen=True, kw_only=True)
class ConstrainedBaseline(Trainer):
    name: str

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 50}

    def __post_init__(self) -> None:
        checks.one_of("agent", self.name, KINDS)

    def train(self, game: ConstrainedGame, block: Block) -> list[Outcome]:
        outcomes, solved = [], None
        for instance, noise_seed, agent_seed in runs(game, block):
            if instance is not solved:
                solved, (time, optimal, _) = instance, hardness(instance.problem, instance.means)
            learner = Learner(instance.problem, self.name, np.random.default_rng(agent_seed), optimal)
            learner.play(instance, np.random.default_rng(noise_seed))
            counts, policy = learner.evidence.counts, learner.evidence.policy
            scores = trial_scores(instance, time, counts, learner.evidence.settled, policy)
            outcomes.append(Outcome(scores, {"counts": counts.astype(int), "policy": policy}))
        return outcomes
