"""What each role of the message game sees and may do.

The speaker sees the target's features. The listener sees a one-hot block for each position of the message, with zeros
after its end, and then the features of any context. Flags are as in `roles`. The shared layout has all of these, and
its action is the speaker's positions and then the listener's answer, of which the idle role's part is ignored.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from lewisgym.arrays import Array, Stream, namespace, one_hot, rows
from lewisgym.games import actions
from lewisgym.games.message import MessageRounds, MessageRules
from lewisgym.games.roles import Role

EXAMPLES = 64


class HeardMessage(NamedTuple):
    """All that the listener has to go on."""

    message: Array
    """(rounds, max_length) with -1 from the end on."""
    context: Array | None


class MessageRole(Role):
    def __init__(self, game: MessageRules, shared: bool = False, device: str | None = None) -> None:
        self.game: Any = game.on(device)
        self.shared, self.device, self.sends_vectors = shared, device, False
        speaks, n_features = self.name == "speaker", game.inputs.shape[1]
        said, answer = [game.n_tokens] * game.max_length, [game.context_size] if game.context_size else [*game.n_values]
        self.sizes = np.array(said + answer if shared else said if speaks else answer)
        """The number of choices in each slot of an action."""
        self.slots = slice(len(said)) if speaks else slice(-len(answer), None)
        """The slots that count."""
        self.points = not speaks and game.context_size is not None
        self.is_discrete = self.points and not shared

        start = n_features if shared or speaks else 0
        self.message = slice(start, start + game.max_length * game.n_symbols)
        end = self.message.stop + (game.context_size or 0) * n_features
        self.cue = slice(0, n_features) if speaks else slice(start, end)
        self.width = end + 3 if shared else self.cue.stop + 1
        sees_features = speaks or shared or self.points
        self.bound = float(np.ceil(max(1, game.inputs.max(), -game.inputs.min()))) if sees_features else 1.0
        self._set_flags()

    @functools.cached_property
    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.sizes[0]) if self.is_discrete else spaces.MultiDiscrete(self.sizes)

    def decode(self, action: Any) -> np.ndarray:
        """Check one action, and return it as a batch of one."""
        if self.is_discrete:
            return np.array([actions.choice(action, self.game.context_size, self.name)])
        return self.meant(actions.one_of_slots(action, self.sizes, self.name)[None])

    def decode_many(self, batch: Any, count: int) -> Array:
        if self.is_discrete:
            return actions.choices(batch, self.game.context_size, self.name, count, self.device)
        return self.meant(actions.slots(batch, self.sizes, self.name, (count,), self.device))

    def meant(self, chosen: Array) -> Array:
        """The clean messages or the guesses that checked (rounds, slots) actions stand for."""
        own = chosen[:, self.slots]
        return self.game.clean(own) if self.name == "speaker" else own[:, 0] if self.points else own

    def examples(self) -> Array:
        game, stream = self.game, Stream(np.random.default_rng(0), self.device)
        rounds = game.draw(stream, EXAMPLES)
        tokens = stream.uniform(EXAMPLES, game.max_length) * game.n_tokens
        message = game.clean(namespace(tokens).astype(tokens, rounds.target.dtype))
        return self.observe(rounds if self.name == "speaker" else HeardMessage(message, rounds.context))

    def row(self, cue: Any) -> Array:
        return cue[0]


class MessageSpeakerRole(MessageRole):
    name = "speaker"

    def observe(self, cue: MessageRounds) -> Array:
        return self._holding(self.game.perceive(cue))


class MessageListenerRole(MessageRole):
    name = "listener"

    def observe(self, cue: HeardMessage) -> Array:
        count, blank = len(cue.message), self._blank
        observations = namespace(blank).tile(blank, (count, 1))
        observations[:, self.message] = one_hot(cue.message, self.game.n_symbols, blank.dtype).reshape(count, -1)
        if cue.context is not None:
            observations[:, self.message.stop : self.cue.stop] = rows(self.game.inputs, cue.context).reshape(count, -1)
        return observations
