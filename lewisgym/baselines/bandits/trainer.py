"""The baselines under `lewisgym.run`: agent and game in one compiled loop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from lewisgym.arrays import Stream
from lewisgym.baselines.bandits import descent
from lewisgym.baselines.bandits.agent import BanditAgent
from lewisgym.baselines.bandits.runs import outcome, run_seeds
from lewisgym.baselines.trainer import Block, Outcome, Trainer, checkpoints
from lewisgym.games.bandits import ROUNDS_PER_DRAW, RegretGame

ONES = np.ones((ROUNDS_PER_DRAW, 1))
"""To the fused loop, a game without contexts is a linear one whose only feature is 1."""
DRAWS_PER_REPORT = 64


@dataclass(frozen=True, kw_only=True)
class BanditBaseline(Trainer):
    name: str = field(repr=False)
    exploration: float = 1.0
    """Multiplies a confidence bonus, or the spread of a normal draw."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 64}

    def check(self, game: RegretGame) -> None:
        BanditAgent.for_task(self.name, game, 0, self.exploration)

    def train(self, game: RegretGame, block: Block) -> list[Outcome]:
        steps = np.array(checkpoints(game.horizon))
        outcomes: list[Outcome] = []
        for seed in block.wanted:
            instance, (noise_seed, agent_seed) = game.for_seed(seed), run_seeds(seed)
            agent = BanditAgent.for_task(self.name, instance, agent_seed, self.exploration)
            regret = play(
                agent,
                instance,
                noise_seed,
                steps,
                lambda done: block.report((len(outcomes) + done) / len(block.wanted)),
            )
            outcomes.append(outcome(instance, steps, regret))
        return outcomes


def play(agent: BanditAgent, game: Any, seed: int, steps: np.ndarray, report: Callable[[float], object]) -> np.ndarray:
    """The regret so far at each of `steps`: what the agent would get in the environment after `reset(seed=seed)`."""
    stream = Stream(np.random.default_rng(seed))
    # A copy, since Numba compiles anew for arrays that are read-only.
    weights = np.array(game.means[:, None] if game.n_features is None else game.weights)
    curve: list[float] = []
    before = 0.0
    for draw, start in enumerate(range(0, game.horizon, ROUNDS_PER_DRAW), 1):
        arms = np.empty(min(ROUNDS_PER_DRAW, game.horizon - start), dtype=np.int64)
        contexts, noise = game.draw(stream, ROUNDS_PER_DRAW)
        contexts = (ONES if contexts is None else contexts.astype(float))[: len(arms)]
        descent.play(agent.learner, game.law, weights, contexts, noise, arms)
        regret = before + game.regret(arms, contexts).cumsum()
        before = regret[-1]
        due = steps[len(curve) : steps.searchsorted(start + len(arms), side="right")]
        curve += regret[due - start - 1].tolist()
        if draw % DRAWS_PER_REPORT == 0:
            report(start / game.horizon)
    return np.array(curve)
