"""One round of the reference game at a time, its picture, and the tally of many."""

from typing import Any

import numpy as np

from lewisgym.envs.signaling import rendering
from lewisgym.envs.signaling.match import Match
from lewisgym.envs.signaling.tally import SignalingTally
from lewisgym.games.context_roles import ContextListenerRole, ContextSpeakerRole
from lewisgym.games.reference import Heard, ReferenceGame, Scenes


class ReferenceMatch(Match):
    """The listener sees the context too, and its guess is a position."""

    seats = ContextSpeakerRole, ContextListenerRole
    listener: ContextListenerRole

    def _draw(self) -> None:
        super()._draw()
        self._guessed = self._rounds.context
        self._contexts = self.listener.showing(self._rounds.context)

    def listener_observation(self) -> np.ndarray:
        observation = self._contexts[self._index].copy()
        observation[self.listener.context.stop + self.word] = 1
        return observation

    @property
    def message(self) -> Heard:
        return self.game.transmit(self.round, super().message)

    @staticmethod
    def show(
        game: ReferenceGame, mode: str | None, scene: Scenes, word: int | None, guess: int | None, reward: float
    ) -> Any:
        context = scene.context.tolist()
        labels = [game.label(meaning) for meaning in context]
        if mode == "ansi":
            return f"context {' '.join(labels)}: " + rendering.text(
                labels.__getitem__, int(scene.position), word, guess, reward
            )
        if mode == "rgb_array":
            return rendering.picture(game.palette[context], game.n_words, int(scene.position), word, guess)
        return None


class ReferenceTally(SignalingTally):
    game: ReferenceGame

    def _best_reward(self, slots: np.ndarray) -> float:
        """In any context a word points at one position, which holds the target in 1 / context_size of rounds."""
        game = self.game
        hits = np.minimum(np.bincount(self._ring.word[slots]) / len(slots), 1 / game.context_size).sum()
        best_miss = game.payoff[~np.eye(game.n_meanings, dtype=bool)].max()
        return float(hits * game.payoff.max() + (1 - hits) * best_miss)
