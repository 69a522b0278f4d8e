"""The PettingZoo views of the naming games. Both give the same returns for the same seed and actions."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from pettingzoo import AECEnv, ParallelEnv

from lewisgym import checks, registry
from lewisgym.envs.naming.inventories import MinimalMatch
from lewisgym.envs.naming.match import NamingMatch, PopulationMatch, feedback
from lewisgym.envs.signaling import rendering
from lewisgym.games.minimal_naming import MinimalNamingGame
from lewisgym.games.naming import NamingGame

NOT_STARTED = "call reset() to start a population's run"


class Population:
    """What the views of both games share."""

    game_type: ClassVar[Any]
    match_type: ClassVar[Any]

    def __init__(self, game: Any, render_mode: str | None = None, **arguments: Any) -> None:
        self.game = registry.as_game(game, arguments, ("render_mode",))
        if not isinstance(self.game, self.game_type):
            raise TypeError(f"game must be a {self.game_type.__name__}, not {checks.shown(self.game)}")
        self.render_mode = rendering.checked_mode(render_mode)
        name = game if isinstance(game, str) else "naming"
        self.metadata = {**rendering.METADATA, "name": name, "is_parallelizable": False}
        self.match: PopulationMatch = self.match_type(self.game)
        self.possible_agents = [f"agent_{seat}" for seat in range(self.game.n_seats)]
        self.agents: list[str] = []
        sight = spaces.Box(0, 1, (self.match.width,), np.float32)
        self.observation_spaces = dict.fromkeys(self.possible_agents, sight)
        self.action_spaces = dict.fromkeys(self.possible_agents, spaces.Discrete(self.match.n_actions))
        self.state_space = spaces.Box(0, 1, (self.match.width + 3,), np.float32)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        return self._started().state()

    def render(self) -> Any:
        return self._started().render(self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _started(self) -> PopulationMatch:
        if not self.match.started:
            raise ResetNeeded(NOT_STARTED)
        return self.match

    def _start(self, seed: int | None) -> None:
        if seed is not None or not self.match.started:
            self._rng = seeding.np_random(seed)[0]
        self.match.start(self._rng)
        self.agents = self.possible_agents.copy()


class Naming(Population):
    """A population agrees on signals for meanings.

    Description:
        Two agents meet. The speaker sees a meaning and sends a signal; the hearer guesses the meaning. A
        vertical population has one seat more than `n_agents`, which a newcomer has while it learns.
    Actions:
        A signal for the speaker and a meaning for the hearer, in one space; a surplus action wraps around.
    Observations:
        The one-hot meaning, the one-hot signal, and four flags: speaks, hears, is idle, is a newcomer. The
        last is set on a newcomer's first turn, when the seat should forget all that it knows.
    Rewards:
        Both get 1 for a success, except under feedback="observation". `info` holds `meaning` and `success`,
        each -1 where it is not shown.
    End:
        All are truncated after `horizon` steps.
    Arguments:
        `render_mode`, and those of the game.
    """

    game_type, match_type = NamingGame, NamingMatch
    watched: Mapping[str, Any] | None = None
    """The agents by name, if `record_exact_scores` was given them."""

    def tally(self, window: int | None) -> Any:
        from lewisgym.envs.naming import tally

        if self.watched is None:
            return tally.PlayedTally(self.match, window)
        return tally.ExactTally(self.match, window, self.watched)


class MinimalNaming(Population):
    """A population agrees on one name.

    Description:
        Two agents meet, and the speaker says a word, which joins its inventory. If the hearer holds the word,
        both discard all others.
    Actions:
        A word for the speaker; there are as many as seats. A hearer who lacks the word adds it with an even
        action, and refuses it with an odd one.
    Observations:
        A word's binary digits, lowest first, and the four flags of `Naming`. The hearer sees the word said,
        and the speaker its seat's number: a word that is its own to invent.
    Rewards:
        Both get 1 if the hearer held the word. `info` holds that as `success`; its `meaning` is always -1.
    End:
        All are truncated after `horizon` steps.
    Arguments:
        `render_mode`, and those of the game.
    """

    game_type, match_type = MinimalNamingGame, MinimalMatch

    def tally(self, window: int | None) -> Any:
        from lewisgym.envs.naming import tally

        return tally.InventoryTally(self.match, window)


class PopulationAECEnv(Population, AECEnv):
    """Only the two who meet take turns, at a cost that does not grow with the population.

    An agent's info is the feedback on its latest interaction, so `last()` gives it together with the reward.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos = {agent: feedback() for agent in self.agents}
        self.agent_selection = self.agents[self.match.speaker]
        self._paid: tuple[str, ...] = ()

    def observe(self, agent: str) -> np.ndarray:
        match = self._started()
        return match.observation() if agent == self.agent_selection and not match.over else match.idle.copy()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded(NOT_STARTED)
        match, names, agent = self.match, self.possible_agents, self.agent_selection
        if match.over:
            self._retire(agent, action)
        elif match.signal is None:
            match.speak(action)
            self._clear_paid()
            self._cumulative_rewards[agent] = 0.0
            self.agent_selection = names[match.hearer]
        else:
            speaker = names[match.speaker]
            reward, self.infos[speaker], self.infos[agent] = match.hear(action)
            self.rewards[speaker] = self.rewards[agent] = reward
            self._cumulative_rewards[speaker] = self._cumulative_rewards[agent] = reward
            self._paid = speaker, agent
            self.agent_selection = names[-1 if match.over else match.speaker]
            if match.over:
                self.truncations = dict.fromkeys(names, True)

    def _clear_paid(self) -> None:
        for agent in self._paid:
            self.rewards[agent] = 0.0
        self._paid = ()

    def _retire(self, agent: str, action: Any) -> None:
        """PettingZoo's `_was_dead_step` goes through all agents for each. Here the last leaves first."""
        if action is not None:
            raise ValueError(f"the run is over, so the action of {agent} must be None")
        self._clear_paid()
        for by_agent in (self.rewards, self._cumulative_rewards, self.terminations, self.truncations, self.infos):
            del by_agent[agent]
        self.agents.pop()
        self.agent_selection = self.agents[-1] if self.agents else agent


class PopulationParallelEnv(Population, ParallelEnv):
    """An interaction takes two steps, and idle agents' actions are ignored. The second step has the feedback."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, dict[str, Any]]]:
        self._start(seed)
        return self._observations(), {agent: feedback() for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise ResetNeeded(NOT_STARTED)
        match, names = self.match, self.possible_agents
        speaker, hearer = names[match.speaker], names[match.hearer]
        rewards, infos = dict.fromkeys(names, 0.0), {agent: feedback() for agent in names}
        if match.signal is None:
            match.speak(actions.get(speaker))
        else:
            reward, infos[speaker], infos[hearer] = match.hear(actions.get(hearer))
            rewards[speaker] = rewards[hearer] = reward
        if match.over:
            self.agents = []
        return self._observations(), rewards, dict.fromkeys(names, False), dict.fromkeys(names, match.over), infos

    def _observations(self) -> dict[str, np.ndarray]:
        match = self.match
        observations = match.idle[None].repeat(len(self.possible_agents), 0)
        if not match.over:
            observations[match.speaker if match.signal is None else match.hearer] = match.observation()
        return dict(zip(self.possible_agents, observations, strict=True))


class NamingAECEnv(Naming, PopulationAECEnv):
    """See `Naming` and `PopulationAECEnv`."""


class NamingParallelEnv(Naming, PopulationParallelEnv):
    """See `Naming` and `PopulationParallelEnv`."""


class MinimalNamingAECEnv(MinimalNaming, PopulationAECEnv):
    """See `MinimalNaming` and `PopulationAECEnv`."""


class MinimalNamingParallelEnv(MinimalNaming, PopulationParallelEnv):
    """See `MinimalNaming` and `PopulationParallelEnv`."""
