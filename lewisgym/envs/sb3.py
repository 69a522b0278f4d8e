"""Stable-Baselines3: a `VecEnv` over the native vector environments, and exact scores for its models."""

from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from lewisgym import checks
from lewisgym.evaluation.evaluate import evaluate


class SB3VecEnv(VecEnv):
    """Hands what `gym.make_vec` returns, wrapped or not, to any SB3 algorithm."""

    def __init__(self, env: VectorEnv) -> None:
        if not isinstance(env, VectorEnv):
            raise TypeError(f"env must be a vector environment from gym.make_vec, not {checks.shown(env)}")
        if env.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP:
            raise ValueError("SB3 needs autoreset_mode='SameStep', the native vector environments' default")
        if getattr(env.unwrapped, "device", None) is not None:
            raise ValueError("SB3 exchanges NumPy arrays; give device to the algorithm, not the environment")
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> np.ndarray:
        observations, info = self.env.reset(seed=self._seeds[0], options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._split(info)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, dtype=int)
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        done, infos = terminated | truncated, self._split(info)
        self._returns += rewards
        self._lengths += 1
        for copy in np.flatnonzero(done).tolist():
            infos[copy] |= {
                "terminal_observation": info["final_obs"][copy],
                "TimeLimit.truncated": not terminated[copy],
                "episode": {"r": self._returns.item(copy), "l": self._lengths.item(copy)},
            }
        self._returns[done] = self._lengths[done] = 0
        return observations, rewards.astype(np.float32), done, infos

    def _split(self, info: dict[str, Any]) -> list[dict[str, Any]]:
        columns = {
            key: values.tolist()
            for key, values in info.items()
            if isinstance(values, np.ndarray) and not key.startswith(("_", "final_"))
        }
        return [{key: values[copy] for key, values in columns.items()} for copy in range(self.num_envs)]

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> list[Any]:
        return list(self.env.render() or ())

    def _holder(self, name: str) -> Any:
        """The outermost wrapper, or else the environment, that has the attribute."""
        env: Any = self.env
        while not hasattr(env, name) and hasattr(env, "env"):
            env = env.env
        return env

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._holder(attr_name), attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._holder(attr_name), attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        """The copies are one object, so the method runs once."""
        result = getattr(self._holder(method_name), method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        # Episodes are reported as SB3's Monitor would.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]


class ScoreCallback(BaseCallback):
    """Logs a model's exact scores as "scores/…" every `every` steps and at the end, and keeps a `history`.

    The game and the model's role are read from the environment. Pass `game` for a model of both roles
    whose environment hides them, as SuperSuit's does.
    """

    def __init__(self, every: int = 10_000, game: Any = None) -> None:
        super().__init__()
        self.every = checks.whole("every", every)
        self.game = game
        self.history: list[dict[str, float]] = []

    def _on_training_start(self) -> None:
        self._due = self.num_timesteps + self.every
        self._game, self._pair = self.game, (self.model, self.model)
        if self.game is None:
            self._game, role, partner = (self.training_env.get_attr(name, 0)[0] for name in ("game", "role", "partner"))
            self._pair = (
                partner if role == "listener" else self.model,
                partner if role == "speaker" else self.model,
            )

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._due:
            self._due += self.every * (1 + (self.num_timesteps - self._due) // self.every)
            self._record()
        return True

    def _on_training_end(self) -> None:
        if self.history and self.history[-1]["step"] == self.num_timesteps:
            self.history.pop()  # That entry was made before the last update.
        self._record()
        self.logger.dump(self.num_timesteps)

    def _record(self) -> None:
        # Scoring a model that samples must not disturb the training's random numbers.
        with torch.random.fork_rng(devices=[]):
            scores = evaluate(self._game, *self._pair)
        self.history.append({"step": self.num_timesteps, **scores})
        for name, value in scores.items():
            self.logger.record(f"scores/{name}", value)
