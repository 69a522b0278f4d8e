"""What the native vector environments share: a device, a random stream, and autoreset."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from lewisgym import checks, registry
from lewisgym.arrays import Array, Stream, namespace, place
from lewisgym.envs.episode import environment_help

MAX_ENTRIES = 2**28
"""One batch of observations has at most this many entries, which is a gigabyte."""
KEYWORDS = ("num_envs", "device", "autoreset_mode")


def instances(game: Any, num_envs: int, arguments: Mapping[str, Any], also: Iterable[str]) -> list[Any]:
    """The one game of all copies or, where `instance_seed` has an entry for each copy, that copy's game."""
    others = dict(arguments)
    seeds = others.pop("instance_seed", None)
    if isinstance(seeds, str) or not np.iterable(seeds):
        return [registry.as_game(game, arguments, also)]
    seeds = [checks.whole("instance_seed", seed, 0) for seed in seeds]
    if len(seeds) != num_envs:
        raise ValueError(f"instance_seed must be one number, or one for each of {num_envs} copies, not {len(seeds)}")
    if registry.is_game(game):
        return [registry.as_game(game, others, also).for_seed(seed) for seed in seeds]
    return [registry.as_game(game, others | {"instance_seed": seed}, also) for seed in seeds]


class LockstepEnv(registry.Described, VectorEnv, ABC):
    """Copies of a game whose episodes all have the same length, played as one array program.

    By default an episode's last step already returns the next episode's first observation, and the final
    one is in `info["final_obs"]` where `info["_final_obs"]` is true. With `autoreset_mode="NextStep"`
    a step of its own, whose actions are ignored, starts the next episode.
    """

    many_instances = False
    """Whether it also takes a list of games, with an instance for each copy."""

    def __init__(self, num_envs: int, device: Any, autoreset_mode: AutoresetMode | str) -> None:
        self.num_envs = checks.whole("num_envs", num_envs)
        self.device = None if device is None else checks.device(device)
        mode = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        checks.one_of("autoreset_mode", mode, ("SameStep", "NextStep"))
        self.autoreset_mode = AutoresetMode(mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._same_step = mode == "SameStep"
        self._started = self._over = False

    def _help(self) -> str:
        return environment_help(self)

    def _set_spaces(self, observation_space: spaces.Space[Any], action_space: spaces.Space[Any]) -> None:
        checks.whole("num_envs", self.num_envs, high=MAX_ENTRIES // spaces.flatdim(observation_space))
        self.single_observation_space, self.single_action_space = observation_space, action_space
        self.observation_space = batch_space(observation_space, self.num_envs)
        self.action_space = batch_space(action_space, self.num_envs)
        self._no_rewards = place(np.zeros(self.num_envs), self.device)

    @abstractmethod
    def _begin(self) -> Array:
        """Start an episode in every copy, and return the observations."""

    @abstractmethod
    def _advance(self, actions: Any) -> tuple[Array, Array | None, bool, bool]:
        """The observations, the rewards (None for none), and whether all copies terminate or truncate."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options and not all(options["reset_mask"]):
            raise ValueError("the copies play in lockstep, so reset_mask cannot leave any out")
        if seed is None or np.ndim(seed) == 0:
            super().reset(seed=seed)
        else:
            self.np_random = np.random.default_rng(seed)
        if not self._started or self._stream.rng is not self.np_random:
            self._stream: Stream = Stream(self.np_random, self.device)
        self._started, self._over = True, False
        observations = self._begin()
        return observations, self._info(observations, False)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._started:
            raise ResetNeeded("call reset() before step()")
        observations, rewards, terminated, truncated = (
            (self._begin(), None, False, False) if self._over else self._advance(actions)
        )
        self._over = terminated or truncated
        info = self._info(observations, self._over)
        if self._over and self._same_step:
            observations, self._over = self._begin(), False
        if rewards is None:
            rewards = namespace(self._no_rewards).zeros_like(self._no_rewards)
        return observations, rewards, self._flags(terminated), self._flags(truncated), info

    def _info(self, observations: Array, over: bool) -> dict[str, Any]:
        if not self._same_step:
            return {}
        final = observations if over else namespace(observations).zeros_like(observations)
        return {"final_obs": final, "_final_obs": self._flags(over)}

    def _flags(self, value: bool) -> Array:
        xp = namespace(self._no_rewards)
        return xp.full_like(self._no_rewards, value, dtype=xp.bool)
