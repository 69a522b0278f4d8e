"""Thompson sampling by dropout (Carlsson, Dubhashi and Johansson 2021).

Each agent's network predicts the reward of each of its actions. In every round the agent draws a dropout
mask, acts greedily under it, and learns by squared error on the reward that it got, under the same mask.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lewisgym import checks
from lewisgym.arrays import one_hot, to_numpy
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.play import Choice, Play
from lewisgym.baselines.neural.trainer import FixedStepsTrainer
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.systems import outcome, plane_position
from lewisgym.baselines.trainer import Outcome, checkpoints
from lewisgym.games.numerals import NumeralGame
from lewisgym.games.signaling import Rounds, SignalingGame

NUMERAL_SPREAD = 5.8
"""The standard deviation of the numbers from 1 to 20, which the published settings read."""
MASKS, LEAST_MASKS, MASKED_ENTRIES = 1000, 100, 2**27
"""A final table is estimated from so many masks, or from fewer where that would take more logits than this."""
CURVE_MASKS, STEPS_PER_CURVE_STEP, LEAST_CHECKPOINTS = 100, 3, 5


class Dropout(nn.Dropout):
    """Draws one mask for each index of the first axis. It is how the agent explores, so it is always on."""

    def forward(self, hidden: Tensor) -> Tensor:
        ones = hidden.new_ones(len(hidden), *[1] * (hidden.ndim - 2), hidden.shape[-1])
        return hidden * (torch.rand_like(ones) >= self.p).div(1 - self.p)


@accelerated("kernels.dropout_thompson:DropoutThompsonKernel")
@dataclass(frozen=True, kw_only=True)
class DropoutThompson(FixedStepsTrainer):
    """Trains a speaker and a listener who predict their rewards, and explore by dropout."""

    encoding: str = "scalar"
    """What the speaker reads: "scalar" for the number itself (in other games, the features), or "one_hot" for a
    unit per meaning."""
    dropout: float = 0.3
    hidden: int = 50
    batch_size: int = 100
    learning_rate: float = 0.001

    def networks(self, game: SignalingGame) -> Networks:
        def network(n_inputs: int, n_actions: int) -> nn.Module:
            layers = nn.Linear(n_inputs, self.hidden), nn.ReLU(), Dropout(self.dropout)
            return nn.Sequential(*layers, nn.Linear(self.hidden, n_actions))

        n_inputs = game.n_meanings if self.encoding == "one_hot" else self._n_features(game)
        return Networks(speaker=network(n_inputs, game.n_words), listener=network(game.n_words, game.n_meanings))

    def inputs(self, training: Training, rounds: Rounds) -> Tensor:
        if self.encoding == "one_hot":
            return one_hot(training.game_on_device.recognize(rounds), training.game.n_meanings, torch.float32)
        return training.perceive(rounds)[..., : self._n_features(training.game)]

    def _n_features(self, game: SignalingGame) -> int:
        return 1 if isinstance(game, NumeralGame) else game.features.shape[1]

    def play(self, game: SignalingGame, networks: Networks, rounds: Rounds, inputs: Tensor, baseline: Tensor) -> Play:
        speaker = greedy(networks.speaker(inputs))
        heard = game.transmit(rounds, speaker.action)
        message = one_hot(heard, game.n_words, inputs.dtype) if game.channel == "discrete" else heard
        listener = greedy(networks.listener(message))
        return Play.paid(game, rounds, networks, speaker, listener, baseline, inputs.dtype)

    def loss(self, play: Play) -> Tensor:
        """Return the sum of both players' mean squared errors, in predicting the reward of what they did."""
        predicted = torch.stack([play.speaker.logit, play.listener.logit]).sigmoid()
        return (predicted - scaled(play.game, play.reward)).square().mean(1).sum()

    def learn(self, training: Training) -> list[Outcome]:
        game, networks = training.game, training.new_networks()
        meanings, words = training.every_meaning, torch.eye(game.n_words, device=training.device)
        masks = min(max(MASKED_ENTRIES // (game.n_meanings * game.n_words), LEAST_MASKS), MASKS)
        # Sampling the speaker at each checkpoint would outweigh the training, in a game with many meanings.
        affordable = self.steps * self.batch_size // (CURVE_MASKS * game.n_meanings * STEPS_PER_CURVE_STEP)
        times = checkpoints(self.steps, max(affordable, LEAST_CHECKPOINTS))
        curves = self.take_steps(
            training,
            networks,
            ["speaker", "listener"],
            times,
            lambda: shares(training, networks, "speaker", meanings, masks * CURVE_MASKS // MASKS),
            lambda speakers: plane_position(game, speakers),
        )
        speakers = to_numpy(shares(training, networks, "speaker", meanings, masks))
        listeners = to_numpy(shares(training, networks, "listener", words, masks).mT)
        noisy = game.channel == "continuous" or game.perception_noise
        rewards = training.played_reward(networks).tolist() if noisy else [None] * len(curves)
        return [
            outcome(game, speakers[slot], listeners[slot], curves[slot], reward=rewards[slot])
            for slot in training.block.slots
        ]

    def spread(self, game: SignalingGame) -> float | None:
        return None if game.published_units else NUMERAL_SPREAD

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("encoding", self.encoding, ("scalar", "one_hot"))
        checks.real("dropout", self.dropout, high=0.99)


def greedy(logits: Tensor) -> Choice:
    return Choice(logits, action=logits.argmax(-1))


def scaled(game: SignalingGame, reward: Tensor) -> Tensor:
    """Return the reward, brought into the range from 0 to 1 that a sigmoid predicts."""
    low, high = game.reward_table.min().clamp_max(0), game.reward_table.max().clamp_min(1)
    return (reward - low) / (high - low)


def shares(training: Training, networks: Stack, player: str, cues: Tensor, masks: int) -> Tensor:
    """Return (seeds, cues, actions) the share of masks under which each action is the greedy one for each cue."""
    game, hidden = training.game, training.trainer.hidden
    at_once = max(1, 2**20 // (len(training.seeds) * len(cues) * (hidden + game.n_meanings + game.n_words)))
    counts = cues.new_zeros(len(training.seeds), len(cues), game.n_words if player == "speaker" else game.n_meanings)
    for done in range(0, masks, at_once):
        copies = cues.expand(min(at_once, masks - done), -1, -1)
        actions = networks.evaluate(lambda own, copies=copies: getattr(own, player)(copies).max(-1).indices.T)
        counts.scatter_add_(2, actions, counts.new_ones(actions.shape))
        training.report()
    return counts / masks
