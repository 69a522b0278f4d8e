"""One round at a time: the engine of the Gymnasium, AEC and Parallel views."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from lewisgym import checks
from lewisgym.arrays import Stream
from lewisgym.envs.signaling import rendering
from lewisgym.games.roles import ListenerRole, Role, SpeakerRole
from lewisgym.games.signaling import Rounds, SignalingGame

ROUNDS_PER_DRAW = 256
NOT_STARTED = "call reset() to start a round; each round is an episode"


class Played(NamedTuple):
    """Finished rounds, as the wrappers read them: scalars for one, or arrays for a batch."""

    target: Any
    word: Any
    reward: Any
    seen: Any


class Match:
    """Call `begin`, `speak` and `listen` in turn. Chance is drawn ahead, for many rounds at once."""

    seats: ClassVar[tuple[type[Role], type[Role]]] = SpeakerRole, ListenerRole
    show: ClassVar[Any] = staticmethod(rendering.render)

    def __init__(self, game: SignalingGame, shared: bool) -> None:
        self.game = game
        shared = checks.flag("shared_spaces", shared)
        self.speaker, self.listener = (seat(game, shared) for seat in self.seats)
        self._noiseless_words = game.channel == "discrete" and not game.channel_noise
        self._n_words, self._n_guesses = game.n_words, self.listener.n_choices
        self._guessed: np.ndarray | None = None
        """(rounds, guesses) the meaning that each guess stands for, where it is not the guess itself."""
        self.target: int | None = None
        self.word: int | None = None
        self.guess: int | None = None
        self.reward = 0.0
        self.rounds_finished = 0
        self._finished: tuple[Rounds, int, Any, float] | None = None

    def seed(self, rng: np.random.Generator) -> None:
        self.stream = Stream(rng)
        self._index = ROUNDS_PER_DRAW - 1

    def begin(self) -> None:
        self._index += 1
        if self._index == ROUNDS_PER_DRAW:
            self._draw()
        self.target = self._targets[self._index]
        self.word = self.guess = None

    def _draw(self) -> None:
        self._rounds: Any = self.game.draw(self.stream, ROUNDS_PER_DRAW)
        self._targets = self._rounds.target.tolist()
        self._sights = self.speaker.observe(self._rounds)
        self._index = 0

    def speaker_observation(self) -> np.ndarray:
        return self._sights[self._index].copy()

    def listener_observation(self) -> np.ndarray:
        if self._noiseless_words:
            return self.listener.table[self.word].copy()
        return self.listener.observe(self._message)[0]

    @property
    def round(self) -> Rounds:
        """The current round, as a batch of one."""
        return self._rounds.at(slice(self._index, self._index + 1))

    @property
    def message(self) -> Any:
        """What the listener gets, as a batch of one."""
        return np.array([self.word]) if self._noiseless_words else self._message

    def speak(self, action: Any) -> None:
        if self._noiseless_words and type(action) is int and 0 <= action < self._n_words:
            self.word = action
        else:
            self.send(self.speaker.decode(action))

    def send(self, sent: Any) -> None:
        """Speak a word or a vector that needs no check."""
        if self._noiseless_words:
            self.word = int(sent)
        else:
            self.word = int(sent.argmax() if np.ndim(sent) else sent)
            self._message = self.game.transmit(self.round, np.array([sent]))

    def listen(self, action: Any) -> float:
        if type(action) is not int or not 0 <= action < self._n_guesses:
            action = self.listener.decode(action)
        self.guess = action
        if self._guessed is not None:
            reward = self.game.payoff.item(self.target, self._guessed.item(self._index, action))
        elif self._rounds.seen is None:
            reward = self.game.payoff.item(self.target, action)
        else:
            reward = self.game.pay(self.round, np.array([action])).item()
        self.reward = reward
        self.rounds_finished += 1
        self._finished = self._rounds, self._index, self.word, reward
        return reward

    @property
    def last_round(self) -> Played | None:
        """The latest finished round; it outlasts the next `begin`."""
        if self._finished is None:
            return None
        rounds, index, word, reward = self._finished
        return Played(rounds.target[index], word, reward, None if rounds.seen is None else rounds.seen[index])

    def state_space(self) -> spaces.Box:
        size = sum(len(seat.idle[seat.cue]) for seat in (self.speaker, self.listener)) + 1
        return spaces.Box(-self.speaker.bound, self.speaker.bound, (size,), np.float32)

    def state(self) -> np.ndarray:
        """The speaker's scaled features, the message, and 1 on the speaker's turn or else -1."""
        if self.target is None:
            raise ResetNeeded(NOT_STARTED)
        heard = self.listener.idle if self.word is None else self.listener_observation()
        parts = self.speaker_observation()[self.speaker.cue], heard[self.listener.cue]
        return np.concatenate([*parts, [1 if self.word is None else -1]], dtype=np.float32)

    def render(self, mode: str | None) -> Any:
        if self.target is None:
            raise ResetNeeded(NOT_STARTED)
        return self.show(self.game, mode, self._rounds.at(self._index), self.word, self.guess, self.reward)
