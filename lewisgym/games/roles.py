"""What each role sees and may do.

A role's own observation is its cue, then a flag: 1 on its turn and -1 while it is idle. The speaker's cue
is the scaled features; the listener's is the one-hot word, or the soft message. The shared layout is
features, message, is-speaker, is-listener, is-idle, with zeros in what the role may not see.
"""

import functools
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym.arrays import Array, namespace, place, rows
from lewisgym.games import actions
from lewisgym.games.signaling import Rounds, SignalingGame

NOISE_REACH = 6
"""Observations are clipped this many standard deviations of the noise beyond the features."""


class Role(ABC):
    """One role of a game. A cue is what it answers: `Rounds` for the speaker, messages for the listener."""

    name: str
    n_choices: int
    """The number of words for the speaker, and of meanings for the listener."""

    def __init__(self, game: SignalingGame, shared: bool = False, device: str | None = None) -> None:
        self.game = game.on(device)
        self.shared = shared
        self.device = device
        speaks = self.name == "speaker"
        self.n_choices = game.n_words if speaks else game.n_meanings
        self.n_actions = max(game.n_words, game.n_meanings) if shared else self.n_choices
        self.sends_vectors = speaks and game.channel == "continuous" and not shared

        center, scale = standardization(game)
        reach = np.maximum(game.features.max(0) - center, center - game.features.min(0))
        bound = max(1.0, (reach / scale + NOISE_REACH * game.perception_noise / scale).max())
        self._features, self._standardization = game.features, (center, scale)
        self._center, self._scale = place(center, device), place(scale, device)
        self.bound = float(np.ceil(bound)) if speaks or shared else 1.0

        start = len(scale) if shared and not speaks else 0
        self.cue = slice(start, start + (len(scale) if speaks else game.n_words))
        self.width = len(scale) + game.n_words + 3 if shared else self.cue.stop + 1
        self._set_flags()
        self.units = np.ones(self.width)
        """(width,) what a difference of 1 in an observation is in the game's own units."""
        self.units[self.cue] = scale if speaks else 1

    def _set_flags(self) -> None:
        """Make the observation with no cue in it, and the one while idle."""
        flags = np.zeros((2, self.width), np.float32)
        if self.shared:
            flags[:, -3 if self.name == "speaker" else -2] = flags[1, -1] = 1
        else:
            flags[:, -1] = 1, -1
        self._blank, self.idle = place(flags, self.device)

    @functools.cached_property
    def table(self) -> Array:
        """(cues, width) the observation for each meaning, or for each word, without noise."""
        center, scale = self._standardization
        cues = (self._features - center) / scale if self.name == "speaker" else np.eye(self.game.n_words)
        return self._holding(place(cues, self.device))

    @functools.cached_property
    def observation_space(self) -> spaces.Box:
        return spaces.Box(-self.bound, self.bound, (self.width,), np.float32)

    @functools.cached_property
    def action_space(self) -> spaces.Space[Any]:
        if self.sends_vectors:
            return spaces.Box(-1, 1, (self.n_choices,), np.float32)
        return spaces.Discrete(self.n_actions)

    @abstractmethod
    def observe(self, cue: Any) -> Array:
        """(rounds, width) new observations."""

    @abstractmethod
    def row(self, cue: Any) -> Array:
        """(rounds,) the row that a player who is a table looks up."""

    def examples(self) -> Array:
        """(count, width) a new batch of observations that the role may get."""
        return 1 * self.table

    def decode(self, action: Any) -> Any:
        """Check one action. Surplus actions of the shared space wrap around."""
        if self.sends_vectors:
            return actions.vectors(action, (self.n_choices,), self.name, None)
        return actions.choice(action, self.n_actions, self.name) % self.n_choices

    def decode_many(self, batch: Any, count: int) -> Array:
        if self.sends_vectors:
            return actions.vectors(batch, (count, self.n_choices), self.name, self.device)
        batch = actions.choices(batch, self.n_actions, self.name, count, self.device)
        return batch % self.n_choices if self.n_actions > self.n_choices else batch

    def _holding(self, cues: Array) -> Array:
        observations = namespace(cues).tile(self._blank, (len(cues), 1))
        observations[:, self.cue] = cues
        return observations


class SpeakerRole(Role):
    name = "speaker"

    def observe(self, cue: Rounds) -> Array:
        if cue.seen is None:
            return rows(self.table, cue.target)
        return self._holding(((cue.seen - self._center) / self._scale).clip(-self.bound, self.bound))

    def row(self, cue: Rounds) -> Array:
        return self.game.recognize(cue)


class ListenerRole(Role):
    name = "listener"

    def observe(self, cue: Array) -> Array:
        return rows(self.table, cue) if cue.ndim == 1 else self._holding(cue)

    def row(self, cue: Array) -> Array:
        return as_words(cue)


def as_words(messages: Array) -> Array:
    """(rounds,) words as they are; a vector counts as the word of its largest entry."""
    return messages if messages.ndim == 1 else messages.argmax(-1)


def standardization(game: SignalingGame) -> tuple[np.ndarray, np.ndarray]:
    """The center and scale of each feature. Those that are only ever 0 or 1 stay as they are."""
    binary = ((game.features == 0) | (game.features == 1)).all(0)
    spread = np.hypot(game.features.std(0), game.perception_noise)
    return np.where(binary, 0, game.features.mean(0)), np.where(binary | (spread == 0), 1, spread)
