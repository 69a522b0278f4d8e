"""A Stable-Baselines3 algorithm as a signaling agent: one policy without memory plays both roles."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, cast

import numpy as np
import stable_baselines3
from stable_baselines3.common.callbacks import BaseCallback

from lewisgym import checks
from lewisgym.baselines.neural import execution
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import MAX_STEPS, Block, Outcome, Trainer, as_columns, checkpoints
from lewisgym.envs.sb3 import SB3VecEnv
from lewisgym.envs.signaling.vector import SignalingVectorEnv
from lewisgym.envs.views import episode_of
from lewisgym.games.numerals import NumeralGame
from lewisgym.games.reference import ReferenceGame
from lewisgym.games.signaling import SignalingGame

# SB3's own defaults are made for long episodes in one copy.
DEFAULTS: dict[str, dict[str, Any]] = {
    "PPO": {"n_steps": 64, "batch_size": 512, "n_epochs": 4, "learning_rate": 3e-3, "ent_coef": 0.01},
    "A2C": {"n_steps": 4, "learning_rate": 3e-3, "ent_coef": 0.01},
    "DQN": {
        # The listener's values know nothing of the target, so the speaker must learn from whole rounds.
        "n_steps": 2,
        "train_freq": 1,
        "batch_size": 128,
        "learning_rate": 1e-3,
        "buffer_size": 20_000,
        "target_update_interval": 1000,
        "exploration_fraction": 0.5,
    },
}
DEFAULTS_BY_GAME: dict[tuple[str, type], dict[str, Any]] = {
    # Most targets are 1, so without more exploration the listener stops listening before the speaker says anything.
    ("PPO", NumeralGame): {"learning_rate": 1e-2, "ent_coef": 0.07},
    ("PPO", ReferenceGame): {"n_steps": 16},
}
MAX_COPIES = 4096
CONTINUOUS_ONLY = ("DDPG", "SAC", "TD3")


@dataclass(frozen=True, kw_only=True)
class SB3Pair(Trainer):
    algorithm: str
    steps: int = 200_000
    """Of the environment; a round takes two."""
    n_envs: int = 32
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every other argument, for the algorithm."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 1, "cuda": 1}

    def __post_init__(self) -> None:
        algorithm = self.algorithm.upper()
        if algorithm in CONTINUOUS_ONLY:
            raise ValueError(f"sb3:{algorithm} needs continuous actions; use one of {', '.join(DEFAULTS)}")
        checks.one_of("SB3 algorithm", algorithm, DEFAULTS)
        checks.whole("steps", self.steps, high=MAX_STEPS)
        checks.whole("n_envs", self.n_envs, high=MAX_COPIES)
        checks.keywords(algorithm, getattr(stable_baselines3, algorithm), self.options, ["steps", "n_envs"])
        for name in self.options.keys() & {"policy", "env", "seed", "device"}:
            raise TypeError(f"the run itself sets {algorithm}'s argument {name!r}")
        object.__setattr__(self, "algorithm", algorithm)

    def for_game(self, game: SignalingGame) -> Self:
        for_game = DEFAULTS_BY_GAME.get((self.algorithm, type(game)), {})
        return dataclasses.replace(self, options=DEFAULTS[self.algorithm] | for_game | dict(self.options))

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"steps": 2 * rounds}

    def model(self, env: SB3VecEnv, seed: int, device: str) -> Any:
        try:
            algorithm = getattr(stable_baselines3, self.algorithm)
            return algorithm("MlpPolicy", env, seed=seed, device=device, **self.options)
        except (AssertionError, TypeError, ValueError) as error:
            given = ", ".join(f"{name}={checks.shown(value)}" for name, value in self.options.items())
            raise ValueError(f"{self.algorithm} refuses its arguments ({given}): {error}") from error

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        env = SB3VecEnv(SignalingVectorEnv(game, self.n_envs))
        with execution.one_thread():
            model = self.model(env, block.seeds.start, block.device)
            curve = _LearningCurve(game, self.steps, block.report)
            model.learn(self.steps, callback=curve)
            return [assessed(game, model, model, as_columns(curve.points))]


class _LearningCurve(BaseCallback):
    def __init__(self, game: SignalingGame, steps: int, report: Callable[[float], object]) -> None:
        super().__init__()
        self._game, self._steps, self._report = game, steps, report
        self._due, self._episode = checkpoints(steps), cast(Any, episode_of(game))
        self._rewards: list[float] = []
        self.points: list[dict[str, Any]] = []

    def _speaker(self) -> Any:
        return self._episode.as_player(self.model, self._episode.roles[0], self._game)

    def _on_step(self) -> bool:
        if self.locals["dones"][0]:
            self._rewards.append(self.locals["rewards"].mean())
            if self._due and self.num_timesteps >= self._due[0]:
                self._due = [step for step in self._due if step > self.num_timesteps]
                position = plane_position(self._game, self._speaker().table())
                self.points.append({"step": self.num_timesteps, "reward": np.mean(self._rewards), **position})
                self._rewards.clear()
                self._report(min(self.num_timesteps / self._steps, 1))
        return True
