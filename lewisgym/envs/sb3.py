"""Stable-Baselines3: a `VecEnv` over the native vector environments, and exact scores for its models."""

import itertools
from copy import deepcopy
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

from lewisgym import checks
from lewisgym.envs.views import gymnasium_view
from lewisgym.envs.wrappers import record_scores
from lewisgym.evaluation.environments import unwrap
from lewisgym.evaluation.evaluate import evaluate
from lewisgym.evaluation.isolation import evaluation_mode, own_random_numbers

MOST_SCORED_STEPS = 10_000
"""In a game without exact scores, `ScoreCallback` plays at most this many steps of an episode."""


class SB3VecEnv(VecEnv):
    """Hands what `gym.make_vec` returns, wrapped or not and in any autoreset mode, to any SB3 algorithm."""

    def __init__(self, env: VectorEnv) -> None:
        if not isinstance(env, VectorEnv):
            raise TypeError(f"env must be a vector environment from gym.make_vec, not {checks.shown(env)}")
        if getattr(env.unwrapped, "device", None) is not None:
            raise ValueError("SB3 exchanges NumPy arrays; give device to the algorithm, not the environment")
        self.env = env
        self._resets_itself = env.metadata.get("autoreset_mode") is AutoresetMode.SAME_STEP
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
        done, infos, final = terminated | truncated, self._split(info), info.get("final_obs")
        self._returns += rewards
        self._lengths += 1
        if not self._resets_itself and done.any():
            final = observations.copy()
            observations = self.env.reset(options=None if done.all() else {"reset_mask": done.copy()})[0]
        # Beside a `final_info`, the rest of Gymnasium's info is that of the next episode's reset.
        last_infos = self._split(info["final_info"]) if "final_info" in info else infos
        for copy in np.flatnonzero(done).tolist():
            infos[copy] |= last_infos[copy] | {
                "terminal_observation": final[copy],  # type: ignore[index]
                "TimeLimit.truncated": not terminated[copy],
                "episode": {"r": self._returns.item(copy), "l": self._lengths.item(copy)},
            }
        self._returns[done] = self._lengths[done] = 0
        return observations, rewards.astype(np.float32), done, infos

    def _split(self, info: dict[str, Any]) -> list[dict[str, Any]]:
        """An info for each copy, without the entries that Gymnasium's masks say it lacks."""
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for key, values in info.items():
            if not key.startswith(("_", "final_")):
                column = self._split(values) if isinstance(values, dict) else _entries(values)
                mask = info[f"_{key}"].tolist() if f"_{key}" in info else itertools.repeat(True)
                for own, value in itertools.compress(zip(infos, column, strict=True), mask):
                    own[key] = value
        return infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> list[Any]:
        return list(self.env.render() or ())

    def _holder(self, name: str) -> Any:
        """The outermost layer that has the attribute, or None where only the copies of a sync or async one do."""
        env: Any = self.env
        while not hasattr(env, name) and hasattr(env, "env"):
            env = env.env
        return None if hasattr(env, "env_fns") and not hasattr(env, name) else env

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if (holder := self._holder(attr_name)) is None:
            return self._call(indices, "get_wrapper_attr", attr_name)
        return [getattr(holder, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if (holder := self._holder(attr_name)) is None:
            self._call(indices, "set_wrapper_attr", attr_name, value)
        else:
            setattr(holder, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        """The method runs in every copy, and only once where the copies are one object."""
        if (holder := self._holder(method_name)) is None:
            return self._call(indices, method_name, *args, **kwargs)
        result = getattr(holder, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def _call(self, indices: Any, name: str, *args: Any, **kwargs: Any) -> list[Any]:
        results = self.env.unwrapped.call(name, *args, **kwargs)  # type: ignore[attr-defined]
        return [results[copy] for copy in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        # Episodes are reported as SB3's Monitor would.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]


def _entries(values: np.ndarray) -> list[Any]:
    return list(values) if values.ndim > 1 else values.tolist()


class ScoreCallback(BaseCallback):
    """Logs a model's scores as "scores/…" every `every` steps and at the end, and keeps a `history`.

    They are exact in the two-player games. In any other, they are what `record_scores` gives for a seeded episode
    that the model plays in a copy of the environment, without learning.

    The game and the model's role are read from the environment. Pass `game` for a model of both roles
    whose environment hides them, as SuperSuit's does.
    """

    def __init__(self, every: int = 10_000, game: Any = None) -> None:
        super().__init__()
        self.every = checks.whole("every", every)
        self.game = game
        self.history: list[dict[str, float]] = []

    def _on_training_start(self) -> None:
        self._due, self._env = self.num_timesteps + self.every, self.training_env
        if self.game is not None:
            self._env = gymnasium_view(self.game)
        elif isinstance(self._env.unwrapped, SubprocVecEnv):
            self._env = self._env.get_attr("unwrapped", 0)[0]
        self._bare, self._transforms = cast(Any, unwrap(self._env))

    def _play(self) -> dict[str, Any]:
        bare, normalizer = self._bare, self.model.get_vec_normalize_env()
        env = record_scores(deepcopy(bare) if isinstance(bare, gymnasium.Env) else gymnasium_view(bare.game))
        transforms = self._transforms or ([normalizer.normalize_obs] if normalizer else [])
        observation, memory = env.reset(seed=0)[0], None
        with own_random_numbers(), evaluation_mode(self.model.policy):
            for _ in range(MOST_SCORED_STEPS):
                shown = observation[None]
                for transform in transforms:
                    shown = transform(shown)
                actions, memory = self.model.predict(shown, memory)
                observation, _, terminated, truncated, _ = env.step(actions[0])
                if terminated or truncated:
                    break
        return env.scores()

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
        scores = evaluate(self._env, self.model) if hasattr(self._bare.game, "evaluator") else self._play()
        self.history.append({"step": self.num_timesteps, **scores})
        for name, value in scores.items():
            self.logger.record(f"scores/{name}", value)
