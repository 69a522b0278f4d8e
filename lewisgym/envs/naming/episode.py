"""A population's whole run, an interaction at a time.

An observation is a cue and then four flags: speaks, hears, is idle, and is a newcomer.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym.envs.episode import Episode, Payments
from lewisgym.envs.relabeling import Vocabulary
from lewisgym.envs.signaling import rendering
from lewisgym.evaluation.trackers.population import ExactTracker, PlayedTracker
from lewisgym.games.actions import choice
from lewisgym.games.naming import NamingGame
from lewisgym.games.population import HEARS, HIDDEN, IDLE, NEWCOMER, SPEAKS, PopulationGame
from lewisgym.games.signaling import spectrum

INTERACTIONS_PER_DRAW = 256


def feedback(meaning: int = HIDDEN, success: int = HIDDEN) -> dict[str, Any]:
    return {"meaning": meaning, "success": success}


class PopulationEpisode(Episode):
    """Two agents meet, and speak and hear in turn. `speaker` and `hearer` are their numbers."""

    no_feedback = feedback()
    leaves_first = -1

    def __init__(self, game: PopulationGame, cue_width: int, n_actions: int, n_meanings: int) -> None:
        names = [f"agent_{number}" for number in range(game.n_possible_agents)]
        sight = spaces.Box(0, 1, (cue_width + 4,), np.float32)
        super().__init__(game, dict.fromkeys(names, sight), dict.fromkeys(names, spaces.Discrete(n_actions)))
        self.n_actions, self.n_meanings, self.truncated = n_actions, n_meanings, True
        self._idle = np.zeros(cue_width + 4, np.float32)
        self._idle[IDLE] = 1
        self._per_step, self._vertical = game.interactions_per_step, game.vertical
        self.started, self.interactions = False, 0

    def reset(self) -> None:
        self.started, self.interactions, self.steps = True, 0, 0
        self.last: Any = None
        """The latest interaction: the two agents, the two places, the meaning, the signal and the guess."""
        self._next()

    def _next(self) -> None:
        index = self.interactions % INTERACTIONS_PER_DRAW
        if index == 0:
            game = self.game
            steps = (self.interactions + np.arange(INTERACTIONS_PER_DRAW)) // self._per_step
            places = game.meetings(self.rng, steps)
            hearers = (steps - 1) % game.n_possible_agents if self._vertical else places[1]
            meanings = self.rng.integers(self.n_meanings, size=len(steps))
            self._drawn = np.column_stack([game.agent_at(places[0], steps), hearers, *places, meanings]).tolist()
        self._meeting = self._drawn[index]
        self.speaker, self.hearer, _, _, self.meaning = self._meeting
        self.signal: int | None = None
        self.turn = self.agents[self.speaker]

    @property
    def at_end_of_step(self) -> bool:
        return self.interactions % self._per_step == 0

    def observe(self) -> np.ndarray:
        observation = np.zeros(len(self._idle), np.float32)
        self._write_cue(observation)
        observation[SPEAKS if self.signal is None else HEARS] = 1
        if self.newcomer:
            observation[NEWCOMER] = 1
        return observation

    def idle(self, agent: str) -> np.ndarray:
        return self._idle.copy()

    def observations(self) -> dict[str, np.ndarray]:
        """This is the default, with one array for all who are idle."""
        idle = dict(zip(self.agents, self._idle[None].repeat(len(self.agents), 0), strict=True))
        return idle if self.turn is None else idle | {self.turn: self.observe()}

    def step(self, action: Any) -> Payments:
        if self.signal is None:
            self.signal = self._say(choice(action, self.n_actions, "speaker"))
            self.turn, self.newcomer = self.agents[self.hearer], self._vertical and self.at_end_of_step
            return ()
        guess, reward, for_speaker, for_hearer = self._answer(choice(action, self.n_actions, "hearer"))
        payments = (self.agents[self.speaker], reward, for_speaker), (self.agents[self.hearer], reward, for_hearer)
        self.last, self.newcomer = (*self._meeting, self.signal, guess), False
        self.interactions += 1
        if self.at_end_of_step:
            self.steps += 1
            self._end_step()
        if self.steps == self.game.horizon:
            self.turn = None
        else:
            self._next()
        return payments

    @property
    def state_space(self) -> spaces.Box:
        return spaces.Box(0, 1, (len(self._idle) + 3,), np.float32)

    def state(self) -> np.ndarray:
        """Return the observation of the agent in turn, then the two agents' numbers and the time, as shares."""
        shares = self.speaker / len(self.agents), self.hearer / len(self.agents), self.steps / self.game.horizon
        return np.concatenate([self._idle if self.turn is None else self.observe(), shares], dtype=np.float32)

    def _end_step(self) -> None:
        """This is called once `steps` has grown."""

    @abstractmethod
    def _write_cue(self, observation: np.ndarray) -> None: ...

    @abstractmethod
    def _say(self, action: int) -> int:
        """Return the signal that the speaker's action stands for."""

    @abstractmethod
    def _answer(self, action: int) -> tuple[Any, ...]:
        """Return the guess, the reward, and the speaker's and the hearer's feedback."""


class NamingEpisode(PopulationEpisode):
    """A population agrees on signals for meanings.

    Description:
        Two agents meet. The speaker sees a meaning and sends a signal; the hearer guesses the meaning. A
        vertical population has one agent more than `n_agents`: the newcomer, while it learns.
    Actions:
        A signal for the speaker and a meaning for the hearer, in one space; a surplus action wraps around.
    Observations:
        The one-hot meaning and the one-hot signal, with zeros in what the role may not see, and the four flags. The
        last is set on a newcomer's first turn, when the agent of that name should forget all that it knows.
    Rewards:
        Both get 1 for a success, except under feedback="observation". `info` holds `meaning` and `success`,
        each -1 where it is not shown.
    End:
        All are truncated after `horizon` steps.
    """

    watched: Mapping[str, Any] | None = None
    """The agents by name, where they can be asked for exact scores."""

    def __init__(self, game: NamingGame) -> None:
        sizes = game.n_meanings, game.n_signals
        super().__init__(game, sum(sizes), max(sizes), game.n_meanings)
        self._shows_meaning, self._shows_success = game.shows_meaning, game.shows_success

    def vocabularies(self, agent: str) -> list[Vocabulary]:
        return [Vocabulary(self.game.n_signals, [self.n_meanings], range(self.n_actions), SPEAKS)]

    def _write_cue(self, observation: np.ndarray) -> None:
        observation[self.meaning if self.signal is None else self.n_meanings + self.signal] = 1

    def _say(self, action: int) -> int:
        return action % self.game.n_signals

    def _answer(self, action: int) -> tuple[Any, ...]:
        guess = action % self.n_meanings
        success = int(guess == self.meaning) if self._shows_success else HIDDEN
        meaning = self.meaning if self._shows_meaning else HIDDEN
        return guess, float(self.game.pay(self.meaning, guess)), feedback(HIDDEN, success), feedback(meaning, success)

    def tracker(self, window: int | None) -> Any:
        return PlayedTracker(self, window) if self.watched is None else ExactTracker(self, window, self.watched)

    def render(self, mode: str) -> Any:
        """Show the interaction under way once a signal is sent; until then, the one before."""
        waiting = self.signal is None or self.turn is None
        shown: Any = self.last if waiting and self.last else (*self._meeting, self.signal, None)
        speaker, hearer, _, _, meaning, signal, guess = shown
        if mode == "ansi":
            reward = 0.0 if guess is None else self.game.pay(meaning, guess)
            return f"agent_{speaker} to agent_{hearer}: {rendering.text(str, meaning, signal, guess, reward)}"
        return rendering.picture(spectrum(self.n_meanings), self.game.n_signals, meaning, signal, guess)
