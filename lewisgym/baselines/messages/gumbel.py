"""Learning through relaxed symbols (Havrylov and Titov 2017), by Gumbel-softmax (Jang, Gu and Poole 2017)."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from lewisgym import checks
from lewisgym.arrays import one_hot
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.messages.networks import greedy
from lewisgym.baselines.messages.play import MessagePlay, Reading, Speech
from lewisgym.baselines.messages.reinforce import MessageReinforce
from lewisgym.baselines.neural.networks import Networks
from lewisgym.baselines.trainer import Unsuited
from lewisgym.games.message import MessageGame, MessageRounds


@accelerated("kernels.messages.kernel:RelaxedMessageKernel")
@dataclass(frozen=True, kw_only=True)
class MessageGumbel(MessageReinforce):
    """Trains the networks of `MessageReinforce` on the listener's loss, whose gradient passes through the message."""

    learning_rate: float = 0.003
    entropy: float = 0.0
    temperature: float = 1.0
    straight_through: bool = False
    """Whether the listener gets whole symbols, and only the gradient is that of the relaxed ones."""

    def loss(self, play: MessagePlay) -> Tensor:
        bonus = self.entropy and self.entropy * play.speaker.entropy
        return (play.cross_entropy + play.cost - bonus).mean()

    def play(
        self, game: MessageGame, networks: Networks, rounds: MessageRounds, inputs: Tensor, baseline: Tensor
    ) -> MessagePlay:
        uniform = torch.rand(len(inputs), game.max_length, game.n_tokens, device=inputs.device)
        gumbel = -(-uniform.clamp_min(1e-20).log()).log()

        def choose(logits: Tensor, position: Any) -> Tensor:
            """The symbol that is sent if the message goes on, and then the weight of its ending here."""
            noisy = logits + gumbel[:, position]
            symbol = self.relax(noisy[..., : game.n_symbols])
            return torch.cat([symbol, self.relax(noisy)[..., -1:]], -1) if game.variable_length else symbol

        logits, sent = networks.speaker(inputs, choose)
        tokens, heard = (logits + gumbel).argmax(-1), sent[..., : game.n_symbols]
        speech = Speech(logits, tokens, game.clean(tokens))
        if rounds.noise is not None:
            heard = heard.where(rounds.noise[..., None] < 0, one_hot(rounds.noise, game.n_symbols, heard.dtype))

        if not game.variable_length:
            reading = Reading.of(game, networks.listener(heard), rounds.context)
            return MessagePlay.of(game, rounds, networks, speech, reading)

        # The loss and the cost are averaged over the lengths, from 0 up, at which the message may end.
        end, one = sent[..., -1].T, torch.ones_like(sent[None, :, 0, 0])
        reached = [one[0]]
        for position in range(game.max_length):
            reached.append(reached[-1] * (1 - end[position]))
        chance = torch.stack(reached) * torch.cat([end, one])
        outputs, lengths = networks.listener.after_each_prefix(heard), torch.arange(len(chance), device=end.device)
        losses = Reading.of(game, outputs, rounds.context).cross_entropy(game.answer(rounds))
        cut = sent[..., :-1].argmax(-1).where(lengths[:-1] < lengths[:, None, None], -1)
        length = one_hot((speech.message >= 0).sum(-1), len(chance), outputs.dtype)
        reading = Reading.of(game, (outputs * length.T[..., None]).sum(0), rounds.context)
        play = MessagePlay.of(game, rounds, networks, speech, reading)
        return replace(play, cross_entropy=(chance * losses).sum(0), cost=(chance * game.cost(cut)).sum(0))

    def relax(self, noisy_logits: Tensor) -> Tensor:
        relaxed = (noisy_logits / self.temperature).softmax(-1)
        return greedy(relaxed) + (relaxed - relaxed.detach()) if self.straight_through else relaxed

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("temperature", self.temperature)
        checks.flag("straight_through", self.straight_through)

    def check(self, game: MessageGame) -> None:
        super().check(game)
        if game.overrides(MessageGame, "clean", "transmit", "pay"):
            raise Unsuited("gumbel cannot pass a gradient through a game's own clean, transmit or pay; use reinforce")
