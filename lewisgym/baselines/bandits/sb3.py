"""A Stable-Baselines3 algorithm as a bandit agent, with the same number of pulls as any other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from lewisgym.baselines.bandits.stepwise import outcome
from lewisgym.baselines.neural import execution
from lewisgym.baselines.sb3 import SB3Pair
from lewisgym.baselines.trainer import Block, Outcome, checkpoints, split_seed
from lewisgym.envs.bandits.vector import BanditVectorEnv
from lewisgym.envs.sb3 import SB3VecEnv

# A pull has no later effects, and a horizon is short: no discounting, and updates early and often.
DEFAULTS: dict[str, dict[str, Any]] = {
    "PPO": {"gamma": 0.0, "n_steps": 16, "batch_size": 64},
    "A2C": {"gamma": 0.0},
    "DQN": {"gamma": 0.0, "batch_size": 64},
}


@dataclass(frozen=True, kw_only=True)
class SB3Bandit(SB3Pair):
    steps: int = field(default=1, init=False, repr=False)
    """Not an argument here: the game's horizon is the budget."""
    n_envs: int = 4
    """Pulls made side by side. They all count toward one horizon."""

    def __post_init__(self) -> None:
        if "steps" in self.options:
            raise TypeError("a bandit agent takes no steps argument; set the game's horizon")
        object.__setattr__(self, "options", DEFAULTS.get(self.algorithm.upper(), {}) | dict(self.options))
        super().__post_init__()

    def train(self, game: Any, block: Block) -> list[Outcome]:
        game, (noise_seed, agent_seed) = game.for_seed(block.seeds.start), split_seed(block.seeds.start)
        copies = BanditVectorEnv(game, self.n_envs)
        env, curve = SB3VecEnv(copies), _RegretCurve(copies, block.report)
        with execution.one_thread():
            model = self.model(env, agent_seed, block.device)
            env.seed(noise_seed)
            model.learn(game.horizon, callback=curve)
        return [outcome(game, curve.steps, curve.regret)]


class _RegretCurve(BaseCallback):
    """Counts pulls one by one, and stops the training at the horizon."""

    def __init__(self, copies: BanditVectorEnv, report: Callable[[float], object]) -> None:
        super().__init__()
        self._copies, self._report, self._total = copies, report, 0.0
        self.steps = checkpoints(copies.game.horizon)
        self.regret: list[float] = []

    def _on_step(self) -> bool:
        totals = self._total + self._copies.last_regret().cumsum()
        before, self._total = self.num_timesteps - len(totals), totals[-1]
        for step in self.steps[len(self.regret) :]:
            if step <= self.num_timesteps:
                self.regret.append(totals[step - before - 1])
                self._report(step / self.steps[-1])
        return len(self.regret) < len(self.steps)
