"""The one loop that plays agents with `act` and `learn`, in any game."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lewisgym.baselines.task import Agent, Task
from lewisgym.baselines.trainer import split_seed
from lewisgym.envs.episode import Episode, Payments

Maker = Callable[[Any, int], Agent]
"""Builds an agent from its task and seed, as a class does."""


class Players:
    """An agent for each name in `makers`, and a new one for each newcomer, in an episode that this seeds.

    An agent learns once from each of its moves: as soon as it is paid, or else with a reward of 0 before its next move
    or at the episode's end. Then, if it has `end_episode()`, that is called.
    """

    def __init__(
        self, episode: Episode, makers: Mapping[str, Maker], task: Callable[[str], Task], seed: int | None
    ) -> None:
        self.episode, self._makers, self._task = episode, makers, task
        game_seed, *seeds, newcomers_seed = split_seed(seed, len(makers) + 2)
        episode.seed(np.random.default_rng(game_seed))
        self._newcomers = np.random.default_rng(newcomers_seed)
        self.agents = {name: self._new_agent(name, own) for name, own in zip(makers, seeds, strict=True)}
        self._unpaid: dict[str, tuple[Any, Any] | None] = {}
        """For each who has moved in this episode: the observation and the action, until it has learned from them."""
        self.earned, self.n_payments = 0.0, 0
        """The sum and the number of all payments so far."""

    def _new_agent(self, name: str, seed: int) -> Agent:
        return self._makers[name](self._task(name).seeded(seed), seed)

    def play_episode(self) -> None:
        self.episode.reset()
        while self.episode.turn is not None:
            self.move()

    def move(self, action: Any = None) -> Payments:
        """Have the agent whose turn it is act. For a name without an agent, `action` is played."""
        episode, agents, unpaid = self.episode, self.agents, self._unpaid
        if (name := episode.turn) is None:
            raise ValueError("a wrapper ended the episode before the game did; shorten the game's horizon instead")
        if name in agents:
            if episode.newcomer:
                self._finish(name)
                agents[name] = self._new_agent(name, int(self._newcomers.integers(2**32)))
            elif earlier := unpaid.get(name):
                agents[name].learn(*earlier, 0.0, {**episode.no_feedback})
            observation = episode.observe()
            action = agents[name].act(observation)
            unpaid[name] = observation, action
        payments = episode.step(action)
        for name, reward, info in payments:
            self.earned += reward
            self.n_payments += 1
            if earlier := unpaid.get(name):
                unpaid[name] = None
                agents[name].learn(*earlier, reward, info)
            elif name in unpaid:
                raise ValueError(f"{type(episode).__name__} pays {name} twice for one move; pay the sum at once")
        if episode.turn is None:
            self.end_episode()
        return payments

    def end_episode(self) -> None:
        """Tell those who have moved that the episode is over, also where a run stops before the game does."""
        for name in list(self._unpaid):
            self._finish(name)

    def _finish(self, name: str) -> None:
        if name in self._unpaid:
            agent = self.agents[name]
            if earlier := self._unpaid.pop(name):
                agent.learn(*earlier, 0.0, {**self.episode.no_feedback})
            if hasattr(agent, "end_episode"):
                agent.end_episode()
