"""What each role of the reference game sees.

The speaker's cue is the scaled features of the target and then of the others, in the domain's order. So it
cannot know the listener's order, and cannot say "the third". The listener's cue is the features of the
context in random order, and then the one-hot word. Flags and the shared layout are as in `roles`.
"""

from typing import Any

import numpy as np

from lewisgym.arrays import Array, Stream, namespace, rows
from lewisgym.games.reference import Heard, ReferenceGame, Scenes
from lewisgym.games.roles import Role, SpeakerRole

EXAMPLES = 64


class ContextRole(Role):
    game: ReferenceGame

    def __init__(self, game: Any, shared: bool = False, device: str | None = None) -> None:
        self.game, self.shared, self.device = game.on(device), shared, device
        speaks = self.name == "speaker"
        self.n_choices = game.n_words if speaks else game.context_size
        self.n_actions = max(game.n_words, game.context_size) if shared else self.n_choices
        self.sends_vectors = False

        alone = SpeakerRole(game, False, device)
        self.bound = alone.bound
        self.table = alone.table[:, alone.cue]
        """(meanings, features) scaled."""
        self.context = slice(0, game.context_size * game.features.shape[1])
        self.cue = self.context if speaks else slice(0, self.context.stop + game.n_words)
        self.width = self.context.stop + game.n_words + 3 if shared else self.cue.stop + 1
        self._set_flags()

    def examples(self) -> Array:
        stream = Stream(np.random.default_rng(0), self.device)
        scenes = self.game.draw(stream, EXAMPLES)
        words = namespace(scenes.target).arange(EXAMPLES, device=self.device) % self.game.n_words
        return self.observe(scenes if self.name == "speaker" else Heard(words, scenes.context))

    def showing(self, context: Array) -> Array:
        """(rounds, width) new observations of these meanings, in this order, and of no word."""
        observations = namespace(context).tile(self._blank, (len(context), 1))
        observations[:, self.context] = rows(self.table, context).reshape(len(context), -1)
        return observations


class ContextSpeakerRole(ContextRole):
    name = "speaker"

    def observe(self, cue: Scenes) -> Array:
        xp = namespace(cue.context)
        order = xp.sort(xp.where(cue.context == cue.target[:, None], -1, cue.context), axis=-1)
        order[:, 0] = cue.target
        return self.showing(order)

    def row(self, cue: Scenes) -> Array:
        return cue.target


class ContextListenerRole(ContextRole):
    name = "listener"

    def observe(self, cue: Heard) -> Array:
        observations = self.showing(cue.context)
        rounds = namespace(observations).arange(len(observations), device=observations.device)
        observations[rounds, self.context.stop + cue.word] = 1
        return observations

    def row(self, cue: Heard) -> Array:
        return cue.word
