"""Wrappers that score whatever agent plays through them, with no change to its training loop.

An environment offers `tracker(window)`, which watches it. That reads the unwrapped environment, so what a learner
must not know stays out of the environment's own output, and other wrappers may change rewards and observations.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from lewisgym import checks
from lewisgym.arrays import namespace, place

PREFIX = "score_"
"""What starts the scores' keys in `info`. A bare "reward" would collide with some libraries' own."""


class Tracker(Protocol):
    @property
    def latest(self) -> Mapping[str, Any]:
        """The same keys at all times. A value is a float or, in a vector environment, may be one per copy.

        New values come in a new mapping.
        """

    def begin(self) -> None:
        """The wrapper calls this after each `reset`."""

    def update(self) -> None:
        """The wrapper calls this after each `step`."""

    def scores(self) -> dict[str, Any]: ...


def record_scores(env: Any, window: int | None = None) -> Any:
    """Wrap a Gymnasium, vector, AEC or Parallel environment so that it scores what is played in it.

    `scores()` on the wrapper returns the scores, and every `info` holds them as "score_complexity" and so on.
    A signaling game's are those of the last `window` rounds: until then there are none, and `info` has NaN.
    """
    views = {
        gymnasium.Env: GymnasiumScores,
        VectorEnv: VectorScores,
        AECEnv: AECScores,
        ParallelEnv: ParallelScores,
    }
    for view, wrapper in views.items():
        if isinstance(env, view):
            return wrapper(env, window)
    raise TypeError(f"env must be a Gymnasium, vector or PettingZoo environment, not {checks.shown(env)}")


class Scoring:
    """What the four wrappers share."""

    def _watch(self, source: Any, window: int | None) -> None:
        if hasattr(source, "env_fns"):
            raise TypeError("this vector environment is not native; pass wrappers=[record_scores] to gym.make_vec")
        if not hasattr(source, "tracker"):
            raise TypeError(f"env must be one of lewisgym's environments, not {source}")
        self._tracker: Tracker = source.tracker(window)
        self._shown: Mapping[str, Any] | None = None

    def scores(self) -> dict[str, Any]:
        """The current scores; empty until there are enough rounds."""
        return self._tracker.scores()

    def _entries(self) -> dict[str, Any]:
        if self._shown is not (latest := self._tracker.latest):
            self._shown = latest
            self._prefixed = {PREFIX + name: value for name, value in latest.items()}
        return self._prefixed


class GymnasiumScores(Scoring, gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any], window: int | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, window=window)
        gymnasium.Wrapper.__init__(self, env)
        self._watch(env.unwrapped, window)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._tracker.begin()
        return observation, info | self._entries()

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._tracker.update()
        return observation, reward, terminated, truncated, info | self._entries()


class VectorScores(Scoring, VectorWrapper):
    def __init__(self, env: VectorEnv, window: int | None = None) -> None:
        VectorWrapper.__init__(self, env)
        self._watch(env.unwrapped, window)
        self.autoreset_mode = env.metadata["autoreset_mode"]  # Where TorchRL looks for it.
        self._ones = place(np.ones(self.num_envs), getattr(env.unwrapped, "device", None))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        self._tracker.begin()
        return observations, self._with_scores(info)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._tracker.update()
        return observations, rewards, terminated, truncated, self._with_scores(info)

    def _with_scores(self, info: dict[str, Any]) -> dict[str, Any]:
        xp = namespace(self._ones)
        for key, value in self._entries().items():
            info[key], info[f"_{key}"] = self._ones * value, xp.ones_like(self._ones, dtype=xp.bool)
        return info


class AECScores(Scoring, BaseWrapper):
    """A step refreshes only the next agent's info, so that its cost does not grow with the population."""

    def __init__(self, env: AECEnv, window: int | None = None) -> None:
        BaseWrapper.__init__(self, env)
        self._watch(env.unwrapped, window)

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._tracker.begin()
        for info in self.env.infos.values():
            info.update(self._entries())

    def step(self, action: Any) -> None:
        env = self.env
        env.step(action)
        self._tracker.update()
        if env.agents:
            env.infos[env.agent_selection] = env.infos[env.agent_selection] | self._entries()

    # Asking the environment directly spares the base wrapper's slow attribute forwarding.
    def last(self, observe: bool = True) -> Any:
        return self.env.last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        return self.env.agent_iter(max_iter)


class ParallelScores(Scoring, BaseParallelWrapper):
    def __init__(self, env: ParallelEnv, window: int | None = None) -> None:
        BaseParallelWrapper.__init__(self, env)
        self._watch(env.unwrapped, window)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self._tracker.begin()
        return observations, self._with_scores(infos)

    def step(self, actions: Any) -> tuple[Any, ...]:
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        self._tracker.update()
        return observations, rewards, terminations, truncations, self._with_scores(infos)

    def _with_scores(self, infos: dict[str, Any]) -> dict[str, Any]:
        entries = self._entries()
        return {agent: info | entries for agent, info in infos.items()}
