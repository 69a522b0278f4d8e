"""An algorithm with Stable-Baselines3's interface as a bandit agent, with the same number of pulls as any other."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from lewisgym.baselines.bandits.stepwise import outcomes
from lewisgym.baselines.sb3 import Q_LEARNING, Followed, SB3Agent
from lewisgym.baselines.trainer import Block, Outcome, checkpoints, split_seed


@dataclass(frozen=True, kw_only=True)
class SB3Bandit(SB3Agent):
    """The game's horizon is the budget. All of the `n_envs` pulls that are made side by side count toward it."""

    steps: int = field(default=1, init=False, repr=False)
    rounds: None = field(default=None, init=False, repr=False)

    # A pull has no later effects, and a horizon is short: no discounting, and updates early and often.
    suited: ClassVar[dict[str, Any]] = {
        "n_envs": 4,
        "BaseAlgorithm": {"gamma": 0.0},
        "PPO": SB3Agent.suited["PPO"] | {"n_steps": 16, "batch_size": 64},
        "RecurrentPPO": SB3Agent.suited["PPO"] | {"n_steps": 16, "batch_size": 64},
        "A2C": SB3Agent.suited["A2C"],
        "TRPO": {"n_steps": 16, "batch_size": 64},
        "DQN": Q_LEARNING | {"batch_size": 64},
        "QRDQN": Q_LEARNING | {"batch_size": 64},
    }

    def __post_init__(self) -> None:
        for name in self.options.keys() & {"steps", "rounds"}:
            raise TypeError(f"a bandit agent takes no {name} argument; set the game's horizon")
        super().__post_init__()

    def check(self, game: Any) -> None:
        """Every bandit suits it."""

    def train(self, game: Any, block: Block) -> list[Outcome]:
        seed = block.seeds.start
        game, (noise_seed, agent_seed) = game.for_seed(seed), split_seed(seed)
        env, steps = Followed(self.environment(game, seed)), checkpoints(game.horizon)
        model, (last_regret,) = self.model(env, agent_seed, block.device), env.get_attr("last_regret", 0)
        regret: list[float] = []
        total = 0.0
        env.seed(noise_seed)

        def follow(infos: object) -> bool:
            nonlocal total
            totals = total + last_regret().cumsum()
            total = totals[-1]
            for step in steps[len(regret) :]:
                if step <= env.steps:
                    regret.append(totals[step - env.steps - 1])
                    block.report(step / game.horizon)
            return env.steps < game.horizon

        env.train(model, game.horizon, follow)
        return outcomes([game], steps, [regret])
