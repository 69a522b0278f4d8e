"""A speaker and a listener for each seed, and the REINFORCE step that `reinforce` and `iterated` share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lewisgym import checks
from lewisgym.arrays import Stream, to_numpy
from lewisgym.baselines.neural import execution
from lewisgym.baselines.neural.networks import ACTIVATIONS, Adam, Network, through_softmax, with_bias
from lewisgym.baselines.trainer import Trainer
from lewisgym.games.signaling import Rounds, SignalingGame

DRAW_ENTRIES = 2**19
"""Random numbers are drawn ahead for as many steps as fit in tensors of this size."""
FEW_WORDS = 16
"""Up to here the listener is run on every word; with more, only on the words that a batch uses."""
NOISY_ROUNDS = 2**16
"""Where noise leaves no closed form, the final reward is the mean over this many rounds."""


@dataclass(frozen=True, kw_only=True)
class PairSettings(Trainer):
    """The networks and their optimizer. The defaults are those of Carlsson, Dubhashi and Regier (2024)."""

    batch_size: int = 50
    hidden: int = 25
    learning_rate: float = 0.005
    activation: str = "sigmoid"
    embedding: bool = True
    """Whether the listener's hidden layer is an embedding or a linear layer; the activation follows either."""

    block_sizes = execution.BLOCK_SIZES
    batched = True

    def __post_init__(self) -> None:
        checks.whole("batch_size", self.batch_size)
        checks.whole("hidden", self.hidden)
        checks.positive("learning_rate", self.learning_rate)
        checks.one_of("activation", self.activation, ACTIVATIONS)
        checks.flag("embedding", self.embedding)

    def check(self, game: SignalingGame) -> None:
        width = game.n_meanings + game.n_words + game.features.shape[1] + self.hidden
        size = (self.hidden + self.batch_size) * width + game.n_meanings * game.n_words
        if size > execution.MAX_BLOCK_ENTRIES:
            raise ValueError(
                f"hidden, batch_size and the game's size need {size:,} numbers per seed, "
                f"and the limit is {execution.MAX_BLOCK_ENTRIES:,}"
            )


class Chance(NamedTuple):
    """All that is random in one step; each is (seeds, batch, ...). The first three make `Rounds`."""

    target: Tensor
    seen: Tensor | None
    noise: Tensor | None
    sight: Tensor
    for_word: Tensor
    for_guess: Tensor


class Play(NamedTuple):
    speech: Tensor | None
    """(seeds, batch, words) the speaker's probabilities, which on the continuous channel are the message."""
    word: Tensor | None
    """(seeds, batch, 1)"""
    beliefs: Tensor
    """(seeds, rows, meanings) the listener's probabilities, for each different message."""
    row: Tensor
    """(seeds, batch) each round's row of `beliefs`."""
    cell: Tensor
    """(seeds, batch) each round's guess, as an index into the flattened `beliefs`."""
    reward: Tensor
    """(seeds, batch)"""


class Pair:
    def __init__(self, game: SignalingGame, settings: PairSettings, stream: Stream, seeds: int) -> None:
        self.game, self.settings, self.stream, self.seeds = game.on(stream.device), settings, stream, seeds
        hidden, activation, embedding = settings.hidden, settings.activation, settings.embedding
        self.speaker = Network(stream, seeds, (game.features.shape[1], hidden, game.n_words), activation)
        self.listener = Network(stream, seeds, (game.n_words, hidden, game.n_meanings), activation, embedding)
        self.device = self.speaker.weights.device
        self._noisy = bool(game.channel == "continuous" or game.channel_noise or game.perception_noise)
        self._every_word = with_bias(torch.eye(game.n_words, device=self.device))
        self._every_round = torch.arange(settings.batch_size, device=self.device)

    def keep(self, seeds: np.ndarray) -> None:
        """Drop all but these seeds."""
        self.seeds = len(seeds)
        for network in (self.speaker, self.listener):
            network.keep(torch.as_tensor(seeds, device=self.device))

    def speaker_table(self) -> Tensor:
        """(seeds, meanings, words) without noise."""
        return self.speaker.forward(with_bias(self.game.features).expand(self.seeds, -1, -1))

    def listener_table(self) -> Tensor:
        """(seeds, meanings, words)"""
        return self.listener.forward(self._every_word.expand(self.seeds, -1, -1)).mT

    def chances(self, steps: int) -> Iterator[Chance]:
        game, shape = self.game, (self.seeds, self.settings.batch_size)
        width = max(game.features.shape[1] + 1, game.n_words if game.channel_noise else 1)
        ahead = max(1, DRAW_ENTRIES // (shape[0] * shape[1] * width))
        for done in range(0, steps, ahead):
            count = min(ahead, steps - done)
            rounds = game.draw(self.stream, count, *shape)
            uniforms = self.stream.uniform(count, *shape, 1), self.stream.uniform(count, *shape)
            parts = (*rounds, with_bias(game.perceive(rounds)), *uniforms)
            yield from map(Chance, *([None] * count if part is None else part for part in parts))

    def frozen_speech(self) -> Tensor | None:
        """(seeds, meanings, words) running sums that can stand in for a frozen speaker, where no noise matters."""
        return None if self._noisy else self.speaker_table().cumsum(-1)

    def play(self, chance: Chance, frozen: Tensor | None = None) -> Play:
        speech = word = None
        if frozen is None:
            speech = self.speaker.forward(chance.sight, chance.noise)
            if self.game.channel == "continuous":
                messages, row = with_bias(speech), self._every_round.expand(self.seeds, -1)
            else:
                word = draw(speech, chance.for_word)
        else:
            word = _search(
                frozen.gather(1, chance.target.unsqueeze(-1).expand(-1, -1, frozen.shape[-1])), chance.for_word
            )
        if word is not None:
            messages, row = self._distinct(word.squeeze(-1))
        beliefs = self.listener.forward(messages)
        cell, guess = draw_from_rows(beliefs, row, chance.for_guess)
        return Play(speech, word, beliefs, row, cell, self.game.pay(Rounds(*chance[:3]), guess))

    def _distinct(self, word: Tensor) -> tuple[Tensor, Tensor]:
        """The listener's inputs for the different words, and each round's row among them."""
        n_words = self.game.n_words
        if n_words <= FEW_WORDS:
            return self._every_word.expand(self.seeds, -1, -1), word
        rank = word.new_zeros(self.seeds, n_words).scatter_(1, word, 1).cumsum(1)
        row = rank.gather(1, word).sub_(1)
        # Reading the count back is free on the CPU. Elsewhere it would stall the device, so take the bound.
        count = int(rank[:, -1].max()) if self.device.type == "cpu" else min(n_words, word.shape[1])
        words = word.new_zeros(self.seeds, count).scatter_(1, row, word)
        return torch.embedding(self._every_word, words), row

    def set_gradients(self, play: Play, advantage: Tensor, speaker_learns: bool = True) -> None:
        """Of the batch's sum of -advantage · (log S + log L); on the continuous channel, without log S."""
        beliefs, descent = play.beliefs, advantage.neg()
        per_row = add_at(advantage.new_zeros(beliefs.shape[:2]), play.row, advantage)
        at_guesses = beliefs.mul_(per_row.unsqueeze(-1)).contiguous()
        add_at(at_guesses.view(self.seeds, -1), play.cell, descent)
        self.listener.backward(at_guesses)
        if not speaker_learns or play.speech is None:
            return
        if play.word is None:
            self.speaker.backward(through_softmax(play.speech, self.listener.at_inputs()))
        else:
            at_words = play.speech.mul_(advantage.unsqueeze(-1))
            self.speaker.backward(at_words.scatter_add_(-1, play.word, descent.unsqueeze(-1)))

    def played_reward(self) -> np.ndarray | None:
        """(seeds,) the mean reward of many rounds, for a game whose reward the tables do not give."""
        if not self._noisy:
            return None
        steps = -(-NOISY_ROUNDS // self.settings.batch_size)
        return to_numpy(sum(self.play(chance).reward.mean(1).double() for chance in self.chances(steps)) / steps)


class Phase:
    """REINFORCE with a new Adam and a new baseline, which is the mean of the earlier batches' rewards."""

    def __init__(self, pair: Pair, speaker_learns: bool = True) -> None:
        self._pair, self._speaker_learns = pair, speaker_learns
        learners = [pair.speaker, pair.listener] if speaker_learns else [pair.listener]
        self._adam = Adam(learners, pair.settings.learning_rate)
        self._frozen = None if speaker_learns else pair.frozen_speech()
        self._baseline = torch.zeros(pair.seeds, 1, device=pair.device)
        self._batches = torch.zeros((), device=pair.device)
        self._step = execution.replayed(self.step, pair.device)

    def step(self, *chance: Any) -> None:
        pair = self._pair
        play = pair.play(Chance(*chance), self._frozen)
        advantage = play.reward if play.word is None else play.reward - self._baseline
        pair.set_gradients(play, advantage / pair.settings.batch_size, self._speaker_learns)
        self._adam.step()
        self._baseline.lerp_(play.reward.mean(1, keepdim=True), self._batches.add_(1).reciprocal())

    def run(self, steps: int) -> Tensor:
        """Take more steps, and return (seeds,) the sum of their mean rewards."""
        before = self._baseline * self._batches
        for chance in self._pair.chances(steps):
            self._step(*chance)
        return (self._baseline * self._batches - before).squeeze(1)


def add_at(totals: Tensor, index: Tensor, values: Tensor) -> Tensor:
    """`totals.scatter_add_(1, index, values)`, with the same rounding every time."""
    if totals.is_cpu:
        return totals.scatter_add_(1, index, values)
    return _add_in_order(totals, index, values)


def _add_in_order(totals: Tensor, index: Tensor, values: Tensor) -> Tensor:
    """A GPU adds to one place in any order. So equal indices are summed first, and all write the same total."""
    sums = ((index.unsqueeze(-1) == index.unsqueeze(-2)) * values.unsqueeze(-2)).sum(-1)
    return totals.scatter_(1, index, totals.gather(1, index) + sums)


def draw(probabilities: Tensor, uniform: Tensor) -> Tensor:
    """(seeds, batch, 1) an index from each of (seeds, batch, n) distributions."""
    return _search(probabilities.cumsum(-1), uniform)


def _search(sums: Tensor, uniform: Tensor) -> Tensor:
    return torch.searchsorted(sums, uniform, right=True).clamp_max_(sums.shape[-1] - 1)


def draw_from_rows(probabilities: Tensor, row: Tensor, uniform: Tensor) -> tuple[Tensor, Tensor]:
    """Draws from given rows of (seeds, rows, n): as indices into the flattened rows, and within the row.

    Running sums over all of a seed's rows put row r between r and r + 1, so one search serves the batch.
    """
    n = probabilities.shape[-1]
    start = row * n
    found = torch.searchsorted(probabilities.flatten(1).cumsum(1), uniform + row, right=True)
    index = found.sub_(start).clamp_(0, n - 1)
    return start.add_(index), index
