"""Thompson sampling by dropout (Carlsson, Dubhashi and Johansson 2021).

Each agent's network predicts the reward of each of its actions. In every round the agent draws a dropout
mask, acts greedily under it, and learns by squared error on the reward that it got, under the same mask.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lewisgym import checks
from lewisgym.arrays import Stream, rows, to_numpy
from lewisgym.baselines.neural import execution
from lewisgym.baselines.neural.networks import Adam, with_bias
from lewisgym.baselines.neural.pair import DRAW_ENTRIES, NOISY_ROUNDS
from lewisgym.baselines.neural.rectified import RectifiedNetwork
from lewisgym.baselines.systems import outcome, plane_position
from lewisgym.baselines.trainer import MAX_STEPS, Block, Outcome, Trainer, as_columns, checkpoints
from lewisgym.games.numerals import NumeralGame
from lewisgym.games.signaling import Rounds, SignalingGame

MASKS, CURVE_MASKS = 1000, 100
"""For each meaning or word, to estimate the final tables and those along the learning curve."""
STEPS_PER_CURVE_STEP, LEAST_CHECKPOINTS = 3, 5
SPARE_FLIPS, BATCHES_PER_TAPE = 2**17, 128


@dataclass(frozen=True, kw_only=True)
class DropoutThompson(Trainer):
    steps: int = 10_000
    encoding: str = "scalar"
    """What the speaker reads: "scalar" for the number itself (in other games, the features as they are), or
    "one_hot" for a unit per meaning."""
    dropout: float = 0.3
    hidden: int = 50
    batch_size: int = 100
    learning_rate: float = 0.001

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 16, "cuda": execution.BLOCK_SIZES["cuda"]}
    batched = True

    def __post_init__(self) -> None:
        checks.whole("steps", self.steps, high=MAX_STEPS)
        checks.one_of("encoding", self.encoding, ("scalar", "one_hot"))
        checks.real("dropout", self.dropout, high=0.99)
        checks.whole("hidden", self.hidden)
        checks.whole("batch_size", self.batch_size)
        checks.positive("learning_rate", self.learning_rate)

    def check(self, game: SignalingGame) -> None:
        width = game.n_meanings + game.n_words + game.features.shape[1] + self.hidden
        size = (self.hidden + self.batch_size) * width + game.n_meanings * game.n_words
        checks.whole(
            "the numbers per seed that hidden, batch_size and the game need", size, 1, execution.MAX_BLOCK_ENTRIES
        )

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"steps": max(rounds // self.batch_size, 1)}

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        # Sampling the speaker at each of them would outweigh the training, in a game with many meanings.
        affordable = self.steps * self.batch_size // (CURVE_MASKS * game.n_meanings * STEPS_PER_CURVE_STEP)
        times = checkpoints(self.steps, max(affordable, LEAST_CHECKPOINTS))
        points, done = [], 0
        with execution.running(block) as stream:
            pair = ThompsonPair(game, self, stream, len(block.seeds))
            for checkpoint in times:
                reward = to_numpy(pair.run(checkpoint - done)).astype(float)
                points.append({"reward": reward, **plane_position(game, pair.speaker_table(CURVE_MASKS))})
                done = checkpoint
                block.report(done / self.steps)
            speakers, listeners = to_numpy(pair.speaker_table(MASKS)), to_numpy(pair.listener_table(MASKS))
            played = pair.played_reward()
        curves, time = as_columns(points), {"step": times}
        outcomes = []
        for slot in block.slots:
            curve = time | {name: values[slot] for name, values in curves.items()}
            noisy = None if played is None else played[slot]
            outcomes.append(outcome(game, speakers[slot], listeners[slot], curve, reward=noisy))
        return outcomes


class Chance(NamedTuple):
    """All that is random in one step. The first three make (seeds, batch) `Rounds`."""

    target: Tensor
    seen: Tensor | None
    noise: Tensor | None
    speaker_masks: Tensor
    listener_masks: Tensor


class Choice(NamedTuple):
    logits: Tensor
    """(seeds, batch, actions)"""
    action: Tensor
    """(seeds, batch)"""


class ThompsonPair:
    """A speaker and a listener for each seed."""

    def __init__(self, game: SignalingGame, settings: DropoutThompson, stream: Stream, seeds: int) -> None:
        self.game, self.settings, self.stream, self.seeds = game.on(stream.device), settings, stream, seeds
        device = self.game.need.device
        self._one_hot = settings.encoding == "one_hot"
        features = self.game.features[:, :1] if isinstance(game, NumeralGame) else self.game.features
        self._sights = with_bias(torch.eye(game.n_meanings, device=device) if self._one_hot else features)
        self._words = with_bias(torch.eye(game.n_words, device=device))
        hidden, dropout = settings.hidden, settings.dropout
        self.speaker = RectifiedNetwork(stream, seeds, (self._sights.shape[1] - 1, hidden, game.n_words), dropout)
        self.listener = RectifiedNetwork(stream, seeds, (game.n_words, hidden, game.n_meanings), dropout)
        self._masks = masks(stream, dropout, (seeds, settings.batch_size, hidden + 1))
        # A sigmoid predicts from 0 to 1, so other payoffs are brought into that range.
        self._low, self._high = min(game.payoff.min(), 0.0), max(game.payoff.max(), 1.0)
        self._adam = Adam([self.speaker, self.listener], settings.learning_rate)
        self._earned = torch.zeros(seeds, device=device)
        self._step = execution.replayed(self.step, device)

    def play(self, chance: Chance) -> tuple[Choice, Choice, Tensor]:
        """The speaker's choices, the listener's, and the (seeds, batch) rewards."""
        game, rounds = self.game, Rounds(*chance[:3])
        if self._one_hot or rounds.seen is None:
            sight = rows(self._sights, game.recognize(rounds))
        else:
            sight = with_bias(rounds.seen)
        word = greedy(self.speaker, sight, chance.speaker_masks)
        heard = game.transmit(rounds, word.action)
        message = rows(self._words, heard) if game.channel == "discrete" else with_bias(heard)
        guess = greedy(self.listener, message, chance.listener_masks)
        return word, guess, game.pay(rounds, guess.action)

    def step(self, *chance: Any) -> None:
        word, guess, reward = self.play(Chance(*chance))
        goal = (reward - self._low) / (self._high - self._low)
        set_gradient(self.speaker, word, goal)
        set_gradient(self.listener, guess, goal)
        self._adam.step()
        self._earned += reward.mean(1)

    def run(self, steps: int) -> Tensor:
        """Take more steps, and return (seeds,) their mean reward."""
        self._earned.zero_()
        for chance in self.chances(steps):
            self._step(*chance)
        return self._earned / steps

    def chances(self, steps: int) -> Iterator[Chance]:
        game, shape = self.game, (self.seeds, self.settings.batch_size)
        width = game.features.shape[1] * bool(game.perception_noise) + game.n_words * bool(game.channel_noise) + 2
        ahead = max(1, DRAW_ENTRIES // (shape[0] * shape[1] * width))
        for done in range(0, steps, ahead):
            rounds = game.draw(self.stream, min(ahead, steps - done), *shape)
            for step in range(len(rounds.target)):
                yield Chance(*rounds.at(step), next(self._masks), next(self._masks))

    def speaker_table(self, samples: int) -> Tensor:
        """(seeds, meanings, words) without noise."""
        return self._shares(self.speaker, self._sights, samples)

    def listener_table(self, samples: int) -> Tensor:
        """(seeds, meanings, words)"""
        return self._shares(self.listener, self._words, samples).mT

    def _shares(self, network: RectifiedNetwork, cues: Tensor, samples: int) -> Tensor:
        """(seeds, cues, actions) the share of at least so many masks under which each action is the greedy one."""
        batch, n_actions = self.settings.batch_size, network.sizes[-1]
        batches = -(-samples * len(cues) // batch)
        counts, ones = cues.new_zeros(self.seeds, len(cues) * n_actions), cues.new_ones(self.seeds, batch)
        for cue in (torch.arange(batches * batch, device=cues.device) % len(cues)).view(batches, batch):
            action = greedy(network, rows(cues, cue).expand(self.seeds, -1, -1), next(self._masks)).action
            counts.scatter_add_(1, action + cue * n_actions, ones)
        counts = counts.view(self.seeds, len(cues), n_actions)
        return counts / counts.sum(-1, keepdim=True)

    def played_reward(self) -> np.ndarray | None:
        """(seeds,) the mean reward of many rounds, for a game whose reward the tables do not give."""
        if self.game.channel == "discrete" and not self.game.perception_noise:
            return None
        chances = self.chances(-(-NOISY_ROUNDS // self.settings.batch_size))
        return to_numpy(torch.stack([self.play(chance)[2].mean(1) for chance in chances]).double().mean(0))


def masks(stream: Stream, dropout: float, shape: tuple[int, ...]) -> Iterator[Tensor]:
    """Batches of masks, which drop each unit or scale it up to make good the dropped ones.

    Fresh coin flips for each batch would cost more than the rest of the step. So a batch is a stretch of a
    longer tape of flips, from a random start, and the tape is replaced often.
    """
    size = math.prod(shape)
    while True:
        tape = (stream.uniform(size + SPARE_FLIPS) >= dropout) / (1 - dropout)
        for start in stream.rng.choice(SPARE_FLIPS, BATCHES_PER_TAPE, replace=False).tolist():
            yield tape[start : start + size].view(shape)


def greedy(network: RectifiedNetwork, inputs: Tensor, mask: Tensor) -> Choice:
    logits = network.logits(inputs, mask)
    # On the CPU, NumPy finds the largest entries several times faster than torch does.
    return Choice(logits, torch.from_numpy(logits.numpy().argmax(-1)) if logits.is_cpu else logits.argmax(-1))


def set_gradient(network: RectifiedNetwork, choice: Choice, reward: Tensor) -> None:
    """Of the batch's mean of (predicted reward - reward)², for the actions taken."""
    action = choice.action.unsqueeze(-1)
    predicted = choice.logits.gather(-1, action).sigmoid_()
    error = (predicted - reward.unsqueeze(-1)).mul_(predicted).mul_(1 - predicted).mul_(2 / reward.shape[1])
    network.backward(choice.logits.zero_().scatter_(-1, action, error))
