"""Wrappers that score whatever agent plays through them, with no change to its training loop.

An environment offers `tally(window)` and `last_round`; the wrappers feed the one with the other whenever
an episode ends. They read the unwrapped environment, so other wrappers may change rewards and observations.
"""

from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from lewisgym import checks
from lewisgym.arrays import namespace, place

PREFIX = "score_"
"""Of the scores' keys in `info`. A bare "reward" would collide with some libraries' own."""


class Tally(Protocol):
    latest: dict[str, float]

    def add(self, played: Any) -> None: ...

    def scores(self) -> dict[str, float]: ...


def record_scores(env: Any, window: int | None = None) -> Any:
    """Wrap a Gymnasium, vector, AEC or Parallel environment so that it scores the last `window` rounds.

    `scores()` on the wrapper returns them, and is empty until the window has filled. Every `info` holds
    them too, as "score_complexity" and so on, with NaN until then.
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

    def _start(self, source: Any, window: int | None) -> None:
        if not hasattr(source, "tally"):
            raise TypeError(f"env must be one of lewisgym's environments, not {source}")
        self._tally: Tally = source.tally(window)
        self._shown: dict[str, float] | None = None

    def scores(self) -> dict[str, float]:
        """The scores of the latest rounds; empty until there are enough."""
        return self._tally.scores()

    def _entries(self) -> dict[str, float]:
        if self._shown is not self._tally.latest:
            self._shown = self._tally.latest
            self._prefixed = {PREFIX + name: value for name, value in self._shown.items()}
        return self._prefixed


class GymnasiumScores(Scoring, gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any], window: int | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, window=window)
        gymnasium.Wrapper.__init__(self, env)
        self._source: Any = env.unwrapped
        self._start(self._source, window)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, info | self._entries()

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated:
            self._tally.add(self._source.last_round)
        return observation, reward, terminated, truncated, info | self._entries()


class VectorScores(Scoring, VectorWrapper):
    """Pools the rounds of all copies: of a native vector environment, or of Gymnasium's sync or async one."""

    def __init__(self, env: VectorEnv[Any, Any, Any], window: int | None = None) -> None:
        VectorWrapper.__init__(self, env)
        self._source: Any = env.unwrapped
        self._native = not hasattr(self._source, "env_fns")
        self._start(self._source if self._native else self._source.env_fns[0]().unwrapped, window)
        self._ones = place(np.ones(self.num_envs), getattr(self._source, "device", None))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return observations, self._with_scores(info)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if self._native:
            if terminated[0]:
                self._tally.add(self._source.last_round)
        elif terminated.any():
            played = self._source.get_attr("last_round")
            for copy in np.flatnonzero(terminated):
                self._tally.add(played[copy])
        return observations, rewards, terminated, truncated, self._with_scores(info)

    def _with_scores(self, info: dict[str, Any]) -> dict[str, Any]:
        xp = namespace(self._ones)
        for key, value in self._entries().items():
            info[key], info[f"_{key}"] = self._ones * value, xp.ones_like(self._ones, dtype=xp.bool)
        return info


class AECScores(Scoring, BaseWrapper):
    def __init__(self, env: AECEnv, window: int | None = None) -> None:
        BaseWrapper.__init__(self, env)
        self._start(env.unwrapped, window)

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._counted = False
        self._publish()

    def step(self, action: Any) -> None:
        self.env.step(action)
        if not self._counted and any(self.env.terminations.values()):
            self._counted = True
            self._tally.add(self.env.unwrapped.last_round)
            self._publish()

    def _publish(self) -> None:
        for info in self.env.infos.values():
            info.update(self._entries())

    # Asking the environment directly spares the base wrapper's slow attribute forwarding.
    def last(self, observe: bool = True) -> Any:
        return self.env.last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        return self.env.agent_iter(max_iter)


class ParallelScores(Scoring, BaseParallelWrapper):
    def __init__(self, env: ParallelEnv, window: int | None = None) -> None:
        BaseParallelWrapper.__init__(self, env)
        self._start(env.unwrapped, window)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations, self._with_scores(infos)

    def step(self, actions: Any) -> tuple[Any, ...]:
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        if any(terminations.values()):
            self._tally.add(self.env.unwrapped.last_round)
        return observations, rewards, terminations, truncations, self._with_scores(infos)

    def _with_scores(self, infos: dict[str, Any]) -> dict[str, Any]:
        entries = self._entries()
        return {agent: info | entries for agent, info in infos.items()}
