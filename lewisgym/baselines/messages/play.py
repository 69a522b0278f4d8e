"""What a loss is computed from: the messages of a batch of rounds, and what the listener made of them."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from lewisgym.arrays import one_hot, rows
from lewisgym.baselines.neural.networks import Networks
from lewisgym.games.message import MessageGame, MessageRounds


@dataclass(frozen=True)
class Speech:
    """Holds what a speaker said in a batch of rounds."""

    logits: Tensor
    """(batch, positions, tokens), each given the tokens before it."""
    tokens: Tensor
    """(batch, positions) the actions."""
    message: Tensor
    """(batch, positions) the symbols, and -1 from the end on."""

    @classmethod
    def sampled(cls, game: MessageGame, speaker: nn.Module, inputs: Tensor) -> "Speech":
        uniform = torch.rand(len(inputs), game.max_length, 1, device=inputs.device)

        def sample(logits: Tensor, position: Any) -> Tensor:
            sums = logits.detach().softmax(-1).cumsum(-1)
            return one_hot((sums[..., :-1] <= uniform[:, position]).sum(-1), game.n_tokens, logits.dtype)

        logits, sent = speaker(inputs, sample)
        return cls(logits, tokens := sent.argmax(-1), game.clean(tokens))

    @classmethod
    def dictated(cls, game: MessageGame, speaker: nn.Module, inputs: Tensor, tokens: Tensor) -> "Speech":
        sent = one_hot(tokens, game.n_tokens, inputs.dtype)
        return cls(speaker(inputs, lambda logits, position: sent[:, position])[0], tokens, game.clean(tokens))

    @property
    def chosen(self) -> Tensor:
        """(batch, positions) whether the choice there counts: the symbols, and the end itself."""
        return nn.functional.pad(self.message[:, :-1], (1, 0)) >= 0

    @property
    def log_probability(self) -> Tensor:
        """(batch,) the logarithm of each whole message's probability."""
        return (_log_probability(self.logits, self.tokens) * self.chosen).sum(-1)

    @property
    def entropy(self) -> Tensor:
        """(batch,) the mean entropy of a message's choices, in nats."""
        logs, chosen = self.logits.log_softmax(-1).clamp_min(-100), self.chosen
        return -((logs.exp() * logs).sum(-1) * chosen).sum(-1) / chosen.sum(-1)


@dataclass(frozen=True)
class Reading:
    """Holds what a listener made of a batch of messages."""

    logits: tuple[Tensor, ...]
    """(..., batch, values) for each attribute, or one (..., batch, context_size) where the listener points."""
    points: bool

    @classmethod
    def of(cls, game: MessageGame, outputs: Tensor, context: Tensor | None) -> "Reading":
        """The outputs are the logits of all values in a row or, in a context, a weight for each feature."""
        if context is None:
            return cls(outputs.split(list(game.n_values), -1), False)
        return cls(((rows(game.inputs, context) * outputs[..., None, :]).sum(-1),), True)

    @classmethod
    def hearing(cls, game: MessageGame, listener: nn.Module, heard: Tensor, context: Tensor | None) -> "Reading":
        """The listener reads (batch, positions) symbols, with -1 from the end on."""
        return cls.of(game, listener(one_hot(heard, game.n_symbols, torch.float32)), context)

    @property
    def guess(self) -> Tensor:
        """The likeliest answer: (..., batch, attributes) values, or (..., batch) a position."""
        best = [own.argmax(-1) for own in self.logits]
        return best[0] if self.points else torch.stack(best, -1)

    def cross_entropy(self, answer: Tensor) -> Tensor:
        """Return (..., batch) the cross-entropy of the right answers in nats, averaged over the attributes."""
        answers = [answer] if self.points else answer.unbind(-1)
        return -torch.stack(list(map(_log_probability, self.logits, answers))).mean(0)


@dataclass(frozen=True, kw_only=True)
class MessagePlay:
    """Holds a batch of one seed's rounds."""

    game: MessageGame
    """The game, with its tables as tensors."""
    rounds: MessageRounds
    networks: Networks
    speaker: Speech
    listener: Reading
    cross_entropy: Tensor
    """(batch,) the listener's loss."""
    cost: Tensor
    """(batch,) what the message costs."""
    reward: Tensor
    """(batch,) what the game pays for the listener's likeliest answer."""

    @classmethod
    def of(
        cls, game: MessageGame, rounds: MessageRounds, networks: Networks, speaker: Speech, listener: Reading
    ) -> "MessagePlay":
        """Return the play in which the loss, the cost and the reward are those of the messages that were sent."""
        return cls(
            game=game,
            rounds=rounds,
            networks=networks,
            speaker=speaker,
            listener=listener,
            cross_entropy=listener.cross_entropy(game.answer(rounds)),
            cost=game.cost(speaker.message),
            reward=game.pay(rounds, speaker.message, listener.guess),
        )


def _log_probability(logits: Tensor, action: Tensor) -> Tensor:
    return logits.log_softmax(-1).where(one_hot(action, logits.shape[-1], torch.bool), 0).sum(-1)
