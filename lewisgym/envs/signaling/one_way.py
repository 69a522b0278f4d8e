"""What the episodes share in which a speaker says one thing and a listener answers."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from lewisgym.arrays import Stream
from lewisgym.envs.episode import Episode, Payments
from lewisgym.evaluation.players import as_player

SPEAKER, LISTENER = "speaker_0", "listener_0"
ROUNDS_PER_DRAW = 256


class OneWayEpisode(Episode):
    """A round of one message and one guess. Chance is drawn ahead, for many rounds at once."""

    roles: ClassVar[tuple[Any, Any]]
    """The classes that lay out the speaker's and the listener's observations and actions."""
    memory_check: ClassVar[Any]
    """What builds, from the game, the check that one policy in both roles does not remember the target."""
    as_player: ClassVar[Any] = staticmethod(as_player)

    def __init__(self, game: Any, shared: bool = False) -> None:
        self.speaker, self.listener = (role(game, shared) for role in self.roles)
        self._roles = {SPEAKER: self.speaker, LISTENER: self.listener}
        sights = {agent: role.observation_space for agent, role in self._roles.items()}
        super().__init__(game, sights, {agent: role.action_space for agent, role in self._roles.items()})
        self.reward, self.rounds_finished = 0.0, 0
        self._check: Any = None

    def with_shared_spaces(self) -> Self:
        return type(self)(self.game, shared=True)

    def for_one_policy(self) -> Self:
        shared = self.with_shared_spaces()
        shared._check = self.memory_check(self.game)
        return shared

    def seed(self, rng: np.random.Generator) -> None:
        self.stream, self._index = Stream(rng), ROUNDS_PER_DRAW - 1

    def _draw(self) -> None:
        """Draw the next rounds, and what the speaker sees in each."""
        drawn = self.game.draw(self.stream, ROUNDS_PER_DRAW)
        self._rounds: Any = self._check.dealt(drawn) if self._check else drawn
        self._sights, self._index = self.speaker.observe(self._rounds), -1

    def idle(self, agent: str) -> np.ndarray:
        return self._roles[agent].idle.copy()

    def partner(self, agent: str, player: Any) -> Callable[[], Payments]:
        """A player is anything that `lewisgym.evaluate` takes."""
        return functools.partial(self._ask, self.as_player(player, self.roles[agent == LISTENER], self.game))

    @abstractmethod
    def _ask(self, player: Any) -> Payments:
        """Have the player make the move whose turn it is."""
