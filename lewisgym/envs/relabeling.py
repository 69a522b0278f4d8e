"""A player's private names for a game's words, so that a code which was agreed beforehand is worth nothing."""

import functools
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lewisgym.arrays import to_numpy


class Vocabulary(NamedTuple):
    """Where a set of interchangeable words shows in one agent's observations and actions."""

    size: int
    heard: Sequence[int] | np.ndarray = ()
    """A one-hot word starts at each of these places of the observation."""
    said: range = range(0)
    """These actions, or values of a `MultiDiscrete` action, are the words in order. A surplus wraps around."""
    said_if: int | None = None
    """The actions are words only while this entry of the observation is set. By default they always are."""
    binary: bool = False
    """Whether a word is heard as its binary digits, lowest first."""


def secret_of(seed: int) -> np.random.Generator:
    """Return the source of a run's relabelings, which is unrelated to the draws of its game and its agents."""
    return np.random.default_rng([seed, zlib.crc32(b"relabeling")])


class Relabeling:
    """A random order of each vocabulary. It translates between what a player sees and does, and what the game does."""

    def __init__(self, episode: Any, agent: str, rng: np.random.Generator) -> None:
        actions = episode.action_spaces[agent]
        self.places = np.arange(episode.observation_spaces[agent].shape[0])
        """(width,) has the place in the game's observation of each entry of the player's."""
        self.actions: list[tuple[int | None, np.ndarray]] = []
        """Each has a vocabulary's `said_if`, and the game's (actions,) action for each of the player's."""
        self._numbers: list[tuple[slice, np.ndarray]] = []
        for vocabulary in episode.vocabularies(agent):
            words, said = rng.permutation(vocabulary.size), vocabulary.said
            for start in vocabulary.heard:
                if vocabulary.binary:
                    self._numbers.append((slice(start, start + (len(words) - 1).bit_length()), words.argsort()))
                else:
                    self.places[start : start + len(words)] = start + words
            if said:
                table = np.arange(np.max(getattr(actions, "nvec", getattr(actions, "n", len(words)))))
                table[said] = said.start + words[np.arange(len(said)) % len(words)]
                self.actions.append((vocabulary.said_if, table))

    def observation(self, observations: np.ndarray) -> np.ndarray:
        """Turn the game's (..., width) observations into the player's."""
        own = observations.take(self.places, axis=-1)
        for digits, words in self._numbers:
            powers = np.arange(digits.stop - digits.start)
            own[..., digits] = words[own[..., digits].astype(int) @ 2**powers, None] >> powers & 1
        return own

    def action(self, action: Any, observation: np.ndarray) -> Any:
        """Turn one action of the player's into the game's. An illegal one stays as it is, for the game to refuse."""
        for flag, table in self.actions:
            if flag is not None and not observation[flag]:
                continue
            if type(action) is int or isinstance(action, np.integer):  # The usual cases, for speed.
                action = table.item(action) if 0 <= action < len(table) else action
            elif (own := to_numpy(action)).dtype.kind == "f" and own.shape == table.shape:
                action = own[table.argsort()]  # The continuous channel takes an entry for each word.
            elif own.dtype.kind in "iub" and ((own >= 0) & (own < len(table))).all():
                action = table[own.astype(int)]
        return action

    def probabilities(self, probabilities: Any, observations: np.ndarray) -> np.ndarray:
        """Turn the player's (observations, ..., actions) probabilities into those of the game's actions."""
        probabilities = np.array(to_numpy(probabilities), float, order="C") if self.actions else probabilities
        for flag, table in self.actions:
            # Any other shape is left for the scorer to refuse. The entries of a message may lie end to end.
            if (
                probabilities.ndim > 1
                and len(probabilities) == len(observations)
                and not probabilities.shape[-1] % len(table)
            ):
                entries = probabilities.reshape(len(observations), -1, len(table))
                rows = slice(None) if flag is None else observations[:, flag] != 0
                moved = np.zeros_like(own := entries[rows])
                np.add.at(moved.T, table, own.T)
                entries[rows] = moved
        return probabilities


def heard_places(episode: Any, secret: np.random.Generator) -> np.ndarray:
    """Return (width,) places, as in `Relabeling`, for one policy that plays all of an episode's agents.

    It hears each word under another number than it said it by, which hides as much as a relabeling for each agent.
    """
    orders = [Relabeling(episode, agent, secret).places for agent in episode.agents]
    return functools.reduce(np.take, orders)
