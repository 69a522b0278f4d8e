"""The steps of `Reinforce` and `Iterated` with users' modules: autograd up to the logits, and loops from there on.

A softmax, a draw and their gradient take torch a dozen passes over all the logits, which is most of a step.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lewisgym import jit
from lewisgym.arrays import one_hot
from lewisgym.baselines.kernels import lanes, perceptron
from lewisgym.baselines.kernels.lanes import LANES, load, store
from lewisgym.baselines.kernels.perceptron import NEVER, ZERO, fast, fast_loop
from lewisgym.baselines.neural.adam import Adam
from lewisgym.baselines.neural.networks import Stack
from lewisgym.baselines.neural.training import Phase, Training


class Softmax(NamedTuple):
    """Holds one seed's rows, as the fields of these names in a `Perceptron` do."""

    outputs: np.ndarray
    sums: np.ndarray
    n_outputs: int


class Choices:
    """Holds one player's choices in a step of all seeds, between the play and the gradient."""

    def __init__(self, networks: Stack, player: str, seeds: int, batch: int, rows: int, n_actions: int) -> None:
        self.player, self.forward = player, networks.forward_of(getattr(networks.module, player))
        self.room = Softmax(*perceptron.room_for_outputs(rows, n_actions), n_actions)
        self.table = torch.empty(seeds, rows, n_actions)
        """The probabilities, and then the gradient at the logits."""
        self.row = torch.arange(batch).repeat(seeds, 1)

    def draw(self, inputs: Tensor, noise: Tensor | None = None, row: Tensor | None = None) -> Tensor:
        """Return (seeds, batch) actions for (seeds, rows, inputs), of which each round has a `row`."""
        logits = self.forward(inputs)
        if logits.shape != self.table.shape:  # The loops check no bounds.
            wanted, found = (tuple(own.shape[1:]) for own in (self.table, logits))
            raise ValueError(f"in training the {self.player} must give logits {wanted}, not {found}")
        self.logits, self.row = logits if noise is None else logits + noise, self.row if row is None else row
        self._values, self.action = self.logits.detach().float().contiguous().numpy(), torch.empty_like(self.row)
        uniform = torch.rand(self.row.shape).numpy()
        _draw(self.room, self._values, self.row.numpy(), uniform, self.table.numpy(), self.action.numpy())
        return self.action

    def gradient(self, advantage: Tensor, entropy: float) -> Tensor:
        """Return the gradient of the mean of -(advantage log p + entropy H) at the logits."""
        _gradient(self.table.numpy(), self._values, self.row.numpy(), self.action.numpy(), advantage.numpy(), entropy)
        return self.table


class CompiledAdam(Adam):
    """Takes the same steps three times as fast."""

    def __init__(self, weights: Sequence[Tensor], learning_rate: float) -> None:
        super().__init__(weights, learning_rate)
        tensors = zip(self._views, self._means, self._squares, strict=True)
        self._flat, self._step = [[own.view(-1).numpy() for own in three] for three in tensors], 0.0

    def update(self, gradients: list[Tensor]) -> None:
        self._step += 1
        for (weights, mean, square), gradient in zip(self._flat, gradients, strict=True):
            _adam(weights, gradient.numpy().ravel(), mean, square, self._step, float(self._learning_rate))


_adam = fast_loop(perceptron.adam_on)


class LogitsPhase(Phase):
    """Takes a phase's steps on the discrete channel, with the random numbers that autograd's would use."""

    optimizer = CompiledAdam

    def __init__(self, training: Training, networks: Stack, learners: Collection[str]) -> None:
        super().__init__(training, networks, learners)
        game, seeds, batch = training.game, len(training.seeds), self.batch_size
        self.words = torch.eye(game.n_words).repeat(seeds, 1, 1) if self.trainer.shares_rows(game, batch) else None
        rows = batch if self.words is None else game.n_words
        self.speaker = Choices(networks, "speaker", seeds, batch, batch, game.n_words)
        self.listener = Choices(networks, "listener", seeds, batch, rows, game.n_meanings)

    def step(self, batch: Sequence[Tensor]) -> None:
        game, rounds = self.training.game_on_device, self.rounds_of(batch)
        word = self.speaker.draw(batch[0], rounds.noise)
        if self.words is None:
            guess = self.listener.draw(one_hot(word, game.n_words, torch.float32))
        else:
            guess = self.listener.draw(self.words.clone(), row=word)  # A module may change its input.
        reward = game.pay(rounds, guess)
        advantage, entropy = reward - self.baseline[:, None], float(self.trainer.entropy)
        players = [player for player in (self.speaker, self.listener) if player.logits.requires_grad]
        self._adam.step([own.logits for own in players], [own.gradient(advantage, entropy) for own in players])
        self.record(reward.mean(1))


@fast_loop
def _draw(room: Softmax, logits: Any, rows: Any, uniform: Any, probabilities: Any, actions: Any) -> None:
    for seed in range(len(logits)):
        for row in range(len(room.outputs)):
            store(room.outputs, row, room.outputs.shape[1] - LANES, lanes.spread(-np.inf))
        _copy(room.outputs, logits[seed], room.n_outputs)
        perceptron.softmax(room.outputs)
        perceptron.accumulate(room, len(room.outputs))
        for round in range(rows.shape[1]):
            actions[seed, round] = perceptron.sample(room, rows[seed, round], uniform[seed, round])
        _copy(probabilities[seed], room.outputs, room.n_outputs)


@fast
def _copy(out: np.ndarray, table: np.ndarray, width: int) -> None:
    for row in range(len(table)):
        for column in range(0, width - LANES + 1, LANES):
            store(out, row, column, load(table, row, column))
        for column in range(width - width % LANES, width):
            out[row, np.uint64(column)] = table[row, np.uint64(column)]


@jit.vectorized
def _gradient(tables: Any, logits: Any, rows: Any, actions: Any, advantages: Any, entropy: float) -> None:
    batch = np.float32(rows.shape[1])
    for seed in range(len(tables)):
        table, own, of_row = tables[seed], logits[seed], np.zeros((2, tables.shape[1]), np.float32)
        for round in range(rows.shape[1]):
            of_row[0, rows[seed, round]] += advantages[seed, round] / batch
            of_row[1, rows[seed, round]] += np.float32(entropy) / batch
        for row in range(len(table)):
            advantage, bonus, mean = of_row[0, row], of_row[1, row], ZERO
            for action in range(table.shape[1] if bonus else 0):
                mean += table[row, action] * max(own[row, action], NEVER)
            for action in range(table.shape[1]):  # log p + H is a logit less their mean.
                table[row, action] *= advantage + bonus * (max(own[row, action], NEVER) - mean)
        for round in range(rows.shape[1]):
            table[rows[seed, round], actions[seed, round]] -= advantages[seed, round] / batch
