"""A round of the reference game."""

from typing import Any

import numpy as np

from lewisgym.envs.signaling import rendering
from lewisgym.envs.signaling.episode import SignalingEpisode
from lewisgym.envs.signaling.memory import ReferenceMemoryCheck
from lewisgym.games.context_roles import ContextListenerRole, ContextSpeakerRole
from lewisgym.games.reference import ReferenceGame, Scenes


class ReferenceEpisode(SignalingEpisode):
    """The reference game.

    Description:
        Both players see a context of meanings, and the speaker knows which is the target.
    Actions:
        A word for the speaker, and a position in the context for the listener.
    Observations:
        The speaker sees the scaled features of the target and then of the others. The listener sees the
        context in a random order that the speaker does not know, and the word; see `games.context_roles`.
    Rewards:
        Both get 1 for the target and 0 otherwise, or the domain's payoff.
    End:
        One round is one episode, which terminates with the guess.
    """

    roles = ContextSpeakerRole, ContextListenerRole
    plain_game = ReferenceGame
    memory_check = ReferenceMemoryCheck
    listener: ContextListenerRole

    def _draw(self) -> None:
        super()._draw()
        self._contexts = self.listener.showing(self._rounds.context)

    def _heard(self) -> np.ndarray:
        if not self._words_arrive:
            return super()._heard()
        observation = self._contexts[self._index].copy()
        observation[self.listener.context.stop + self.word] = 1
        return observation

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
