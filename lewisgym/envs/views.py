"""The Gymnasium, AEC and Parallel views of any `Episode`. All give the same returns for the same seed and actions."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import SyncVectorEnv
from pettingzoo import AECEnv, ParallelEnv

from lewisgym import checks, registry
from lewisgym.envs.episode import METADATA, NOT_STARTED, Episode, Payments, checked_mode, environment_help
from lewisgym.envs.members import ONLY_PETTINGZOO, MembersEpisode
from lewisgym.envs.vector import instances
from lewisgym.games.members import has_population

MOST_EPISODES_WITHOUT_A_TURN = 1000
VIEW_KEYWORDS = ("role", "partner", "shared_spaces", "others", "render_mode", "device", "autoreset_mode")


def episode_of(game: Any) -> Episode:
    episode = registry.entry_point(game.family.episode)(game)
    return MembersEpisode(episode) if has_population(game) else episode


def gymnasium_view(game: Any, **arguments: Any) -> Any:
    """The Gymnasium view of a game whose family is known only once it is built."""
    own = _views_own(arguments)
    game = registry.as_game(game, arguments, VIEW_KEYWORDS)
    return registry.entry_point(game.family.gymnasium)(game, **own)


def vector_view(game: Any, num_envs: int = 1, **arguments: Any) -> Any:
    """The native vector environment of such a game, or else Gymnasium's own over its copies."""
    own = _views_own(arguments)
    first, *others = games = instances(game, num_envs, arguments, VIEW_KEYWORDS)
    if (native := registry.entry_point(first.family.vector)) and (not others or native.many_instances):
        return native(games if others else first, num_envs, **own)
    mode = own.pop("autoreset_mode", "SameStep")
    makers = [functools.partial(gymnasium_view, each, **own) for each in games]
    return SyncVectorEnv(makers if others else makers * num_envs, autoreset_mode=mode)


def _views_own(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: arguments.pop(name) for name in VIEW_KEYWORDS if name in arguments}


class View(registry.Described):
    """What the three views share. `episode` has the rules, and its docstring describes them."""

    def _show(self, episode: Episode, render_mode: str | None) -> None:
        self.episode, self.game, self.render_mode = episode, episode.game, checked_mode(render_mode)
        self._started = False
        for name in episode.offers:
            setattr(self, name, getattr(episode, name))

    def tracker(self, window: int | None) -> Any:
        return self.episode.tracker(window)

    def render(self) -> Any:
        return self.render_mode and self._in_play().render(self.render_mode)

    def _help(self) -> str:
        return environment_help(self)

    def _in_play(self) -> Episode:
        if not self._started:
            raise ResetNeeded(NOT_STARTED)
        return self.episode


class GymnasiumView(View, gymnasium.Env[np.ndarray, Any]):
    """A game for one policy.

    Args:
        game: An id with the game's arguments, or a game.
        role: In a game of several agents, "both" has the policy make every move, on shared spaces. That is sound only
            for a policy without memory. With one agent's role, such as "speaker", a fixed `partner` makes the others.
        partner: What plays the other roles: a table, a function or a model.
        shared_spaces: Whether a single role uses the shared spaces too.
        render_mode: "ansi" for a line of text, or "rgb_array" for a picture.
    """

    metadata = METADATA

    def __init__(
        self,
        game: Any,
        role: str = "both",
        partner: Any = None,
        shared_spaces: bool | None = None,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        episode = episode_of(registry.as_game(game, arguments, ("role", "partner", "shared_spaces", "render_mode")))
        self.role, self.partner = role, partner
        agent, shared = checked_role(episode.game, episode.agents, role, partner, shared_spaces)
        episode = episode.for_one_policy() if agent is None else episode.with_shared_spaces() if shared else episode
        self._show(episode, render_mode)
        # Gymnasium's own vector environments write their autoreset mode into this dict.
        self.metadata = dict(METADATA)
        self._agent = agent or episode.agents[0]
        others = [other for other in episode.agents if agent and other != agent]
        self._partners: dict[Any, Callable[[], Payments]] = {other: episode.partner(other, partner) for other in others}
        self._n_played = len(episode.agents) - len(others)
        self.observation_space = episode.observation_spaces[self._agent]
        self.action_space = episode.action_spaces[self._agent]
        self._seeded_by: np.random.Generator | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        episode, self._started = self.episode, True
        if self._seeded_by is not self.np_random:
            self._seeded_by = self.np_random
            episode.seed(self.np_random)
        for _ in range(MOST_EPISODES_WITHOUT_A_TURN):
            episode.reset()
            if self._partners:
                self._with_partners(())
            if episode.turn is not None:
                return episode.observe(), {**episode.no_feedback}
        raise ValueError(f"the partner ends every episode before the {self.role} has a turn")

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        episode = self.episode
        if episode.turn is None:
            raise ResetNeeded(NOT_STARTED)
        payments = episode.step(action)
        if self._partners:
            payments = self._with_partners(payments)
        # A policy that makes every move gets the mean of what its agents are paid.
        reward, info = 0.0, {**episode.no_feedback}
        for _, paid, info in payments:  # noqa: B007
            reward += paid / self._n_played
        if episode.turn is None:
            return episode.idle(self._agent), reward, not episode.truncated, episode.truncated, info
        return episode.observe(), reward, False, False, info

    def _with_partners(self, payments: Payments) -> Payments:
        """Play up to the agent's next turn, and keep what it is paid."""
        while self.episode.turn in self._partners:
            payments = [*payments, *self._partners[self.episode.turn]()]
        return [payment for payment in payments if payment[0] == self._agent]


def checked_role(
    game: Any, agents: list[str], role: str, partner: Any, shared_spaces: bool | None
) -> tuple[str | None, bool]:
    """The agent that a policy plays, or None for all of them, and whether it plays on the shared spaces."""
    if has_population(game):
        raise ValueError(ONLY_PETTINGZOO)
    roles = {agent.removesuffix("_0"): agent for agent in agents if len(agents) > 1}
    both = checks.one_of("role", role, ["both", *roles]) == "both"
    shared = both if shared_spaces is None else checks.flag("shared_spaces", shared_spaces)
    if both and partner is not None:
        free = " or ".join(f"role={name!r}" for name in roles) or "a game of several agents"
        raise ValueError(f"partner needs {free}; with 'both' no role is free")
    if both and roles and not shared:
        raise ValueError("role='both' plays on the shared layout, so shared_spaces cannot be False")
    if not both and partner is None:
        raise ValueError(f"role={role!r} needs a partner: a table (meanings x words), a function or a model")
    return roles.get(role), shared


class PettingZooView(View):
    """A game for its agents by name. With `shared_spaces` all have the same spaces, for sharing parameters."""

    def __init__(
        self, game: Any, shared_spaces: bool = False, render_mode: str | None = None, **arguments: Any
    ) -> None:
        episode = episode_of(registry.as_game(game, arguments, ("shared_spaces", "render_mode")))
        episode = episode.with_shared_spaces() if checks.flag("shared_spaces", shared_spaces) else episode
        self._show(episode, render_mode)
        self.metadata = {**METADATA, "name": registry.name_of(self.game), "is_parallelizable": len(episode.agents) == 1}
        self.possible_agents = episode.agents.copy()
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = dict(episode.observation_spaces), dict(episode.action_spaces)
        self.state_space = episode.state_space
        self._zeros, self._false = dict.fromkeys(episode.agents, 0.0), dict.fromkeys(episode.agents, False)
        self._true, self._no_feedback = dict.fromkeys(episode.agents, True), dict(episode.no_feedback)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        return self._in_play().state()

    def close(self) -> None:
        """There is nothing to release."""

    def _start(self, seed: int | None) -> dict[str, dict[str, Any]]:
        """Reset the episode, and return the first infos."""
        if seed is not None or not self._started:
            self.episode.seed(seeding.np_random(seed)[0])
            self._started = True
        self.episode.reset()
        self.agents = self.possible_agents.copy()
        infos = {}
        for agent in self.agents:
            infos[agent] = self._no_feedback.copy()
        return infos


class AECView(PettingZooView, AECEnv):
    """The agents take turns, at a cost that does not grow with their number.

    An agent's info is its latest feedback, so `last()` gives it together with the reward. The view checks order and
    actions itself, at a fraction of the cost of PettingZoo's wrappers.
    """

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.infos = self._start(seed)
        self.rewards, self._cumulative_rewards = self._zeros.copy(), self._zeros.copy()
        self.terminations, self.truncations = self._false.copy(), self._false.copy()
        self.agent_selection: Any = self.episode.turn
        self.payments: Payments = ()

    def observe(self, agent: str) -> np.ndarray:
        return self.episode.observe() if agent == self.episode.turn else self._in_play().idle(agent)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        agent, episode = self.agent_selection, self.episode
        seen = None if not observe else episode.observe() if agent == episode.turn else episode.idle(agent)
        return (
            seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def step(self, action: Any) -> None:
        agents, episode = self.agents, self.episode
        if not agents:
            raise ResetNeeded(NOT_STARTED)
        mover, rewards, earlier = episode.turn, self.rewards, self.payments
        if mover is None and action is not None:
            raise ValueError(f"the episode is over, so the action of {self.agent_selection} must be None")
        self.payments = () if mover is None else episode.step(action)
        for payment in earlier:
            rewards[payment[0]] = 0.0
        if mover is None:
            # PettingZoo's `_was_dead_step` goes through all agents for each.
            agent = agents.pop(episode.leaves_first)
            del rewards[agent], self._cumulative_rewards[agent], self.infos[agent]
            del self.terminations[agent], self.truncations[agent]
            self.agent_selection = agents[episode.leaves_first] if agents else agent
            return
        self._cumulative_rewards[mover] = 0.0
        for agent, reward, info in self.payments:
            rewards[agent], self.infos[agent] = reward, info
            self._cumulative_rewards[agent] += reward
        self.agent_selection = episode.turn or agents[episode.leaves_first]
        if episode.turn is None:
            (self.truncations if episode.truncated else self.terminations).update(self._true)


class ParallelView(PettingZooView, ParallelEnv):
    """Each step is one agent's move, and the idle agents' actions are ignored."""

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        infos = self._start(seed)
        return self.episode.observations(), infos

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        episode = self.episode
        if episode.turn is None:
            raise ResetNeeded(NOT_STARTED)
        rewards, infos = self._zeros.copy(), {}
        for agent in rewards:
            infos[agent] = self._no_feedback.copy()
        for agent, reward, info in episode.step(actions.get(episode.turn)):
            rewards[agent], infos[agent] = reward, info
        terminations = truncations = self._false
        if episode.turn is None:
            self.agents = []
            terminations, truncations = (self._false, self._true) if episode.truncated else (self._true, self._false)
        return episode.observations(), rewards, terminations.copy(), truncations.copy(), infos
