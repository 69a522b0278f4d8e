"""One notion of a turn. Every view of a game, and the loop for agents that play step by step, is built on it."""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from lewisgym import checks, registry
from lewisgym.envs.relabeling import Vocabulary
from lewisgym.games.actions import choice

Payments = Sequence[tuple[str, float, dict[str, Any]]]
"""Who is paid for a move, how much, and with what feedback."""
METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}
LEARNER = "learner_0"
"""The agent of a game that has only one."""
NOT_STARTED = "call reset() to start an episode, and again after one ends"


def checked_mode(mode: str | None) -> str | None:
    return None if mode is None else checks.one_of("render_mode", mode, METADATA["render_modes"])


def environment_help(env: Any) -> str:
    """Return what `help` shows of an environment: its game with the arguments, the course of play, and the view."""
    play, view = (inspect.getdoc(each) for each in (registry.entry_point(env.game.family.episode), type(env)))
    return f"{registry.describe_game(env.game)}\n\nThe play: {play}\n\nThe environment: {view}"


class Episode(ABC):
    """A game in play, a move at a time. It is built from the game, and then seeded and reset.

    A subclass passes its agents' spaces to this constructor, and writes `reset`, `observe` and `step`, and with several
    agents `idle`. The rest is optional. Agents are named by their role and a number, as "speaker_0".
    """

    no_feedback: ClassVar[Mapping[str, Any]] = {}
    """An agent's `info` before it is first paid. All its feedback has these keys, and numbers as values."""
    offers: ClassVar[tuple[str, ...]] = ()
    """The methods and fixed attributes that users also find on `env.unwrapped`."""
    leaves_first: ClassVar[int] = 0
    """Which end of `agents` the AEC view removes first. In a large population -1 spares moving all the others."""
    n_players: ClassVar[int | None] = None
    """How many of the agents play an episode, where that is not all of them."""

    def __init__(self, game: Any, observation_spaces: Mapping[str, Any], action_spaces: Mapping[str, Any]) -> None:
        self.game, self.agents = game, list(action_spaces)
        self.observation_spaces, self.action_spaces = observation_spaces, action_spaces
        self.turn: str | None = None
        """Whose move it is; None before a reset and once the episode is over."""
        self.truncated = False
        """Whether a horizon ended the episode, and not the rules."""
        self.newcomer = False
        """Whether the agent whose turn it is has just replaced an earlier one of that name."""

    def seed(self, rng: np.random.Generator) -> None:
        """Take all chance from `rng`, from the next reset on."""
        self.rng = rng

    @abstractmethod
    def reset(self) -> None:
        """Start an episode, and set `turn`."""

    @abstractmethod
    def observe(self) -> np.ndarray:
        """A new array of what the agent whose turn it is sees."""

    @abstractmethod
    def step(self, action: Any) -> Payments:
        """Play that agent's move, and set `turn`. An agent is paid at most once between two of its moves.

        A bad action raises before anything has changed.
        """

    def idle(self, agent: str) -> np.ndarray:
        """A new array of what an agent sees while it is not its turn, and at the end."""
        if len(self.agents) > 1:
            raise NotImplementedError(f"{type(self).__name__} has several agents, so it needs a method idle(agent)")
        return self.observe()

    def observations(self) -> dict[str, np.ndarray]:
        """What every agent sees now."""
        return {agent: self.observe() if agent == self.turn else self.idle(agent) for agent in self.agents}

    @property
    def state_space(self) -> Any:
        return spaces.flatten_space(spaces.Tuple([self.observation_spaces[agent] for agent in self.agents]))

    def state(self) -> np.ndarray:
        """What a centralized critic may see: by default all the observations, end to end."""
        return np.concatenate([observation.ravel() for observation in self.observations().values()])

    def render(self, mode: str) -> Any:
        """A line of text for "ansi", or (height, width, 3) bytes for "rgb_array"."""
        raise NotImplementedError(f"{type(self).__name__} has no method render(mode)")

    def tracker(self, window: int | None) -> Any:
        """What `record_scores` follows the play with; see `Tracker`."""
        raise TypeError(f"{type(self).__name__} has no method tracker(window), so its play cannot be scored")

    def vocabularies(self, agent: str) -> Sequence[Vocabulary]:
        """Where an agent hears and says words, for the benchmark to relabel. A game without words has none."""
        return ()

    def with_shared_spaces(self) -> "Episode":
        """The same game with one observation space and one action space for all agents."""
        first = self.agents[0]
        alike = all(
            own[agent] is own[first] or own[agent] == own[first]
            for own in (self.observation_spaces, self.action_spaces)
            for agent in self.agents
        )
        return self if alike else SharedSpaces(self)

    def for_one_policy(self) -> "Episode":
        """The same game for one policy that makes every agent's moves."""
        return self.with_shared_spaces()

    def placed(self, agent: str, observation: np.ndarray) -> np.ndarray:
        """An observation from an agent's own space, as it appears in this episode's."""
        return observation

    def partner(self, agent: str, player: Any) -> Callable[[], Payments]:
        """A function that has `player` make a move for `agent`. By default a player has `act(observation)`."""
        if not callable(getattr(player, "act", None)):
            raise TypeError(f"partner must have a method act(observation), which {checks.shown(player)} has not")
        return functools.partial(self._ask, player)

    def _ask(self, player: Any) -> Payments:
        return self.step(player.act(self.observe()))


class SharedSpaces(Episode):
    """Each agent's observation in a stretch of its own, with zeros in the others', and then who it is, one-hot.

    All share the largest `Discrete` action space, and a surplus action wraps around.
    """

    def __init__(self, own: Episode) -> None:
        sights, moves = (
            [by_agent[agent] for agent in own.agents] for by_agent in (own.observation_spaces, own.action_spaces)
        )
        if not all(isinstance(space, spaces.Discrete) for space in moves):
            raise TypeError(f"agents share only Discrete actions, unless {type(own).__name__} has with_shared_spaces")
        ends = np.cumsum([0, *map(spaces.flatdim, sights)]).tolist()
        bound = max(1.0, *(float(np.abs([sight.low, sight.high]).max()) for sight in sights))
        sight = spaces.Box(-bound, bound, (ends[-1] + len(sights),), np.float32)
        self._own, self._width, self._n_actions = own, ends[-1] + len(sights), max(int(space.n) for space in moves)
        self._places = {agent: (slice(*ends[at : at + 2]), ends[-1] + at) for at, agent in enumerate(own.agents)}
        shared = dict.fromkeys(own.agents, sight), dict.fromkeys(own.agents, spaces.Discrete(self._n_actions))
        super().__init__(own.game, *shared)
        for name in ("no_feedback", "offers", "seed", "render", "tracker", *own.offers):
            setattr(self, name, getattr(own, name))

    def reset(self) -> None:
        self._own.reset()
        self._follow(())

    def observe(self) -> np.ndarray:
        return self.placed(str(self.turn), self._own.observe())

    def idle(self, agent: str) -> np.ndarray:
        return self.placed(agent, self._own.idle(agent))

    def step(self, action: Any) -> Payments:
        own = self._own.action_spaces[str(self.turn)]
        return self._follow(self._own.step(choice(action, self._n_actions, str(self.turn)) % int(own.n)))

    def partner(self, agent: str, player: Any) -> Callable[[], Payments]:
        return functools.partial(self._after, self._own.partner(agent, player))

    def _after(self, move: Callable[[], Payments]) -> Payments:
        return self._follow(move())

    def _follow(self, payments: Payments) -> Payments:
        self.turn, self.truncated, self.newcomer = self._own.turn, self._own.truncated, self._own.newcomer
        return payments

    def placed(self, agent: str, observation: np.ndarray) -> np.ndarray:
        (stretch, flag), placed = self._places[agent], np.zeros(self._width, np.float32)
        placed[stretch], placed[flag] = observation.ravel(), 1
        return placed
