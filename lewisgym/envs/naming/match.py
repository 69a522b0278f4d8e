"""One interaction at a time: the engine of the AEC and Parallel views.

An observation is a cue and then four flags: speaks, hears, is idle, and is a newcomer.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from lewisgym.envs.signaling import rendering
from lewisgym.games import actions
from lewisgym.games.naming import NamingGame
from lewisgym.games.population import PopulationGame
from lewisgym.games.signaling import spectrum

SPEAKS, HEARS, IDLE, NEWCOMER = range(-4, 0)
"""Where the flags are in an observation."""
HIDDEN = -1
INTERACTIONS_PER_DRAW = 256


def feedback(meaning: int = HIDDEN, success: int = HIDDEN) -> dict[str, Any]:
    return {"meaning": meaning, "success": success}


class PopulationMatch(ABC):
    """Call `start`, then `speak` and `hear` in turn. `speaker` and `hearer` are seats."""

    def __init__(self, game: PopulationGame, cue_width: int, n_actions: int, n_meanings: int) -> None:
        self.game = game
        self.n_actions, self.n_meanings = n_actions, n_meanings
        self.width = cue_width + 4
        self.idle = np.zeros(self.width, np.float32)
        self.idle[IDLE] = 1
        self._per_step, self._vertical = game.interactions_per_step, game.vertical
        self.started, self.interactions = False, 0

    def start(self, rng: np.random.Generator) -> None:
        self._rng, self.started = rng, True
        self.interactions = self.steps = 0
        self.over = False
        self.last: Any = None
        """The latest interaction: the two seats, the two places, the meaning, the signal and the guess."""
        self._next()

    def _next(self) -> None:
        index = self.interactions % INTERACTIONS_PER_DRAW
        if index == 0:
            game = self.game
            steps = (self.interactions + np.arange(INTERACTIONS_PER_DRAW)) // self._per_step
            places = game.meetings(self._rng, steps)
            hearers = (steps - 1) % game.n_seats if self._vertical else places[1]
            meanings = self._rng.integers(self.n_meanings, size=len(steps))
            self._drawn = np.column_stack([game.seat(places[0], steps), hearers, *places, meanings]).tolist()
        self._meeting = self._drawn[index]
        self.speaker, self.hearer, _, _, self.meaning = self._meeting
        self.signal: int | None = None

    @property
    def at_end_of_step(self) -> bool:
        return self.interactions % self._per_step == 0

    def observation(self) -> np.ndarray:
        """That of the seat whose turn it is."""
        observation = np.zeros(self.width, np.float32)
        self._write_cue(observation)
        if self.signal is None:
            observation[SPEAKS] = 1
        else:
            observation[HEARS] = 1
            if self._vertical and self.at_end_of_step:
                observation[NEWCOMER] = 1
        return observation

    def speak(self, action: Any) -> None:
        self.signal = self._say(actions.choice(action, self.n_actions, "speaker"))

    def hear(self, action: Any) -> tuple[float, dict[str, Any], dict[str, Any]]:
        """The reward, and the speaker's and the hearer's feedback."""
        guess, *shown = self._answer(actions.choice(action, self.n_actions, "hearer"))
        self.last = (*self._meeting, self.signal, guess)
        self.interactions += 1
        if self.at_end_of_step:
            self.steps += 1
            self._end_step()
            self.over = self.steps == self.game.horizon
        if not self.over:
            self._next()
        return tuple(shown)

    def state(self) -> np.ndarray:
        """The observation of the seat whose turn it is, then the two seats and the time, as shares."""
        game = self.game
        shares = self.speaker / game.n_seats, self.hearer / game.n_seats, self.steps / game.horizon
        return np.concatenate([self.idle if self.over else self.observation(), shares], dtype=np.float32)

    def _end_step(self) -> None:  # noqa: B027
        """Called once `steps` has grown."""

    @abstractmethod
    def _write_cue(self, observation: np.ndarray) -> None: ...

    @abstractmethod
    def _say(self, action: int) -> int:
        """The signal."""

    @abstractmethod
    def _answer(self, action: int) -> tuple[Any, ...]:
        """The guess, and what `hear` returns."""

    @abstractmethod
    def render(self, mode: str | None) -> Any: ...


class NamingMatch(PopulationMatch):
    """The cue is the one-hot meaning and then the one-hot signal, with zeros in what the role may not see."""

    game: NamingGame

    def __init__(self, game: NamingGame) -> None:
        sizes = game.n_meanings, game.n_signals
        super().__init__(game, sum(sizes), max(sizes), game.n_meanings)
        self._shows_meaning, self._shows_success = game.shows_meaning, game.shows_success

    def _write_cue(self, observation: np.ndarray) -> None:
        observation[self.meaning if self.signal is None else self.n_meanings + self.signal] = 1

    def _say(self, action: int) -> int:
        return action % self.game.n_signals

    def _answer(self, action: int) -> tuple[Any, ...]:
        guess = action % self.n_meanings
        success = int(guess == self.meaning) if self._shows_success else HIDDEN
        meaning = self.meaning if self._shows_meaning else HIDDEN
        return guess, float(success == 1), feedback(HIDDEN, success), feedback(meaning, success)

    def render(self, mode: str | None) -> Any:
        """The interaction under way once a signal is sent; until then, the one before."""
        waiting = self.signal is None or self.over
        shown: Any = self.last if waiting and self.last else (*self._meeting, self.signal, None)
        speaker, hearer, _, _, meaning, signal, guess = shown
        reward = float(self._shows_success and guess == meaning)
        if mode == "ansi":
            return f"agent_{speaker} to agent_{hearer}: {rendering.text(str, meaning, signal, guess, reward)}"
        return mode and rendering.picture(spectrum(self.n_meanings), self.game.n_signals, meaning, signal, guess)
