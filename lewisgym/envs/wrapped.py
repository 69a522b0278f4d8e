"""A game behind users' wrappers, as an `Episode` again, so that the one loop can play it."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from lewisgym import checks
from lewisgym.envs.episode import Episode, Payments
from lewisgym.envs.views import AECView, GymnasiumView, episode_of


def wrapped(game: Any, wrappers: Sequence[Callable[[Any], Any]]) -> "Wrapped":
    """Wrappers take the Gymnasium view of a game with one agent, and the AEC view of any other."""
    alone = len(episode_of(game).agents) == 1
    env, kind = (GymnasiumView(game), gymnasium.Env) if alone else (AECView(game), AECEnv)
    bare = env.episode
    rule = f"each of wrappers must take and return this game's {'Gymnasium' if alone else 'PettingZoo AEC'} environment"
    for wrapper in wrappers:
        try:
            env = wrapper(env)
        except (AssertionError, TypeError) as error:  # As both libraries refuse an environment of the other kind.
            raise TypeError(f"{rule}, but {checks.shown(wrapper)} refuses it: {error}") from error
        if not isinstance(env, kind) or getattr(env.unwrapped, "episode", None) is not bare:
            raise TypeError(f"{rule}, but {checks.shown(wrapper)} returns {checks.shown(env)}")
    return WrappedGymnasium(env) if alone else WrappedAEC(env)


class Wrapped(Episode):
    def __init__(self, env: Any, observation_spaces: Any, action_spaces: Any) -> None:
        self.bare: Episode = env.unwrapped.episode
        """The episode behind the wrappers, from which the scores are read."""
        super().__init__(self.bare.game, observation_spaces, action_spaces)
        self.env, self.no_feedback = env, self.bare.no_feedback  # type: ignore[misc]
        self._seed: int | None = None

    def seed(self, rng: np.random.Generator) -> None:
        # The number that `rng` came from, so that the game's chance is the same as without wrappers.
        self._seed = rng.bit_generator.seed_seq.entropy  # type: ignore[attr-defined]


class WrappedGymnasium(Wrapped):
    def __init__(self, env: Any) -> None:
        (agent,) = env.unwrapped.episode.agents
        super().__init__(env, {agent: env.observation_space}, {agent: env.action_space})

    def reset(self) -> None:
        self._observation, self._seed, self.turn = self.env.reset(seed=self._seed)[0], None, self.agents[0]

    def observe(self) -> np.ndarray:
        return self._observation

    def step(self, action: Any) -> Payments:
        self._observation, reward, terminated, self.truncated, info = self.env.step(action)
        if terminated or self.truncated:
            self.turn = None
        return ((self.agents[0], float(reward), info),)


class WrappedAEC(Wrapped):
    def __init__(self, env: Any) -> None:
        sights = {agent: env.observation_space(agent) for agent in env.possible_agents}
        super().__init__(env, sights, {agent: env.action_space(agent) for agent in sights})
        if (self.observation_spaces, self.action_spaces) != (self.bare.observation_spaces, self.bare.action_spaces):
            raise ValueError("wrappers must keep the spaces of a game with several agents, who are scored on those")

    def reset(self) -> None:
        self.env.reset(seed=self._seed)
        self._seed, self.turn, self.newcomer = None, self.bare.turn, self.bare.newcomer

    def observe(self) -> np.ndarray:
        return self.env.last()[0]

    def step(self, action: Any) -> Payments:
        env, bare = self.env, self.bare
        env.step(action)
        self.turn, self.truncated, self.newcomer = bare.turn, bare.truncated, bare.newcomer
        return [(agent, float(env.rewards[agent]), env.infos[agent]) for agent, *_ in env.unwrapped.payments]
