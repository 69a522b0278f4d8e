"""Learning through a relaxed word: Gumbel-softmax (Jang, Gu and Poole 2017; Maddison, Mnih and Teh 2017)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lewisgym import checks
from lewisgym.arrays import one_hot, rows
from lewisgym.baselines.neural.play import Choice, Play
from lewisgym.baselines.reinforce import Reinforce
from lewisgym.baselines.trainer import Unsuited
from lewisgym.games.signaling import SignalingGame


@dataclass(frozen=True, kw_only=True)
class Gumbel(Reinforce):
    """Trains the networks of `Reinforce` on the expected reward, whose gradient passes through the message."""

    temperature: float = 1.0
    straight_through: bool = False
    """Whether the listener gets a whole word, and only the gradient is that of the relaxed one."""

    privileged = True
    """It learns from what every guess would have paid, so a benchmark never ranks against it."""

    def message(self, game: SignalingGame, network: nn.Module, speaker: Choice) -> Tensor | None:
        if not network.training:  # A speaker who is scored, or held fixed, sends words.
            return None
        noise = -(-torch.rand_like(speaker.logits).clamp_min(1e-20).log()).log()
        relaxed = ((speaker.logits + noise) / self.temperature).softmax(-1)
        if self.straight_through:
            return one_hot(relaxed.argmax(-1), game.n_words, relaxed.dtype) + (relaxed - relaxed.detach())
        return relaxed

    def loss(self, play: Play) -> Tensor:
        """Return minus the mean reward that the listener's probabilities would earn."""
        game, rounds = play.game, play.rounds
        payoffs = rows(game.reward_table, play.target) if rounds.seen is None else game.payoffs(rounds)
        return -(play.listener.probabilities * payoffs).sum(-1).mean() - self.entropy_bonus(play)

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("temperature", self.temperature)
        checks.flag("straight_through", self.straight_through)

    def check(self, game: SignalingGame) -> None:
        if game.channel == "continuous":
            raise Unsuited("gumbel relaxes words; on the continuous channel reinforce passes the gradient already")
        super().check(game)
