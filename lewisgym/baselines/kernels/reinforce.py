"""The steps of `Reinforce` and `Iterated` for one seed, with their gradients written out."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lewisgym.baselines.kernels import perceptron
from lewisgym.baselines.kernels.perceptron import ONE, ZERO, Perceptron, fast, fast_loop
from lewisgym.games.signaling import Rounds, SignalingGame


class Room(NamedTuple):
    """Holds a batch between its play and its gradient."""

    word: np.ndarray
    """(batch,), or empty on the continuous channel."""
    row: np.ndarray
    """(batch,) each round's row of the listener's outputs."""
    guess: np.ndarray
    reward: np.ndarray
    row_of_word: np.ndarray
    at_speech: np.ndarray
    """(batch, padded words) the gradient at the speaker's probabilities."""


class ReinforceKernel:
    """Takes a phase's steps, with the random numbers that autograd's would use."""

    @staticmethod
    def suits(trainer: Any, game: SignalingGame) -> bool:
        return not trainer.entropy

    def __init__(self, phase: Any) -> None:
        trainer, networks, game, batch = phase.trainer, phase.networks.module, phase.training.game, phase.batch_size
        self.trainer, self.game, self.payoff = trainer, game, phase.training.game_on_device.reward_table.numpy()
        self.nets = perceptron.adopt(networks.speaker, batch), perceptron.adopt(networks.listener, batch)
        self.rates = tuple(trainer.learning_rate * float(name in phase.learners) for name in ("speaker", "listener"))
        self.totals = phase.totals()
        sizes = batch * (game.channel == "discrete"), batch, batch, game.n_words
        word, row, guess, row_of_word = (np.arange(size) for size in sizes)
        self.room = Room(word, row, guess, np.zeros(batch, np.float32), row_of_word, self.nets[0].outputs.copy())

    def play(self, inputs: Tensor, rounds: Rounds) -> None:
        drawn = Rounds(*(None if part is None else part[:, 0].numpy() for part in rounds))
        steps, batch = drawn.target.shape
        noise = np.zeros((steps, 0, 0), np.float32) if drawn.noise is None else drawn.noise
        chance = inputs[:, 0].numpy(), noise, torch.rand(steps, 2 if len(self.room.word) else 1, batch).numpy()
        if drawn.seen is None:
            _steps(*self.nets, self.room, *chance, drawn.target, self.payoff, self.totals, self.rates)
            return
        for step in range(steps):  # Under perception noise the reward is in no table.
            rows = _play(*self.nets, self.room, *(part[step] for part in chance))
            self.room.reward[:] = self.game.pay(drawn.at(step), self.room.guess)
            _learn(*self.nets, self.room, rows, self.totals, self.rates)

    def imitate(self, inputs: Tensor, words: Tensor) -> None:
        settings = self.totals[0], self.rates[0], bool(getattr(self.trainer, "double_softmax", False))
        _imitate(self.nets[0], self.room.at_speech, inputs[:, 0].numpy(), words[:, 0].numpy(), *settings)


@fast_loop
def _steps(speaker, listener, room, inputs, noise, uniform, targets, payoff, totals, rates):  # type: ignore[no-untyped-def]
    for step in range(len(targets)):
        rows = _play(speaker, listener, room, inputs[step], noise[step], uniform[step])
        for round in range(len(room.reward)):
            room.reward[round] = payoff[targets[step, round], room.guess[round]]
        _learn(speaker, listener, room, rows, totals, rates)


@fast_loop
def _play(speaker: Perceptron, listener: Perceptron, room: Room, inputs: Any, noise: Any, uniform: Any) -> int:
    """Draw each round's word and guess, and return the number of the listener's rows."""
    _speak(speaker, inputs, noise)
    rows, n_words = 0 if len(room.word) else len(inputs), speaker.n_outputs
    perceptron.read_in(listener, speaker.outputs[:rows])
    for word in range(n_words):
        room.row_of_word[word] = -1
    for round in range(len(room.word)):
        word = perceptron.sample(speaker, round, uniform[0, round])
        if room.row_of_word[word] < 0:  # The listener is run once for each word in use.
            for other in range(n_words):
                listener.inputs[rows, other] = other == word
            room.row_of_word[word], rows = rows, rows + 1
        room.word[round], room.row[round] = word, room.row_of_word[word]
    perceptron.activate(listener, rows)
    perceptron.read_out(listener, rows)
    perceptron.softmax(listener.outputs[:rows])
    for round in range(len(inputs)):
        room.guess[round] = perceptron.sample(listener, room.row[round], uniform[-1, round])
    return rows


@fast
def _speak(speaker: Perceptron, inputs: np.ndarray, noise: np.ndarray) -> None:
    perceptron.read_in(speaker, inputs)
    perceptron.activate(speaker, len(inputs))
    perceptron.read_out(speaker, len(inputs))
    for round in range(len(noise)):
        for word in range(noise.shape[1]):
            speaker.outputs[round, word] += noise[round, word]
    perceptron.softmax(speaker.outputs)


@fast_loop
def _learn(speaker: Perceptron, listener: Perceptron, room: Room, rows: int, totals: Any, rates: Any) -> None:
    """Step down the loss. A player whose rate is 0 stays as it is."""
    (steps, baseline, earned), advantage, batch, mean = totals, room.reward, len(room.reward), ZERO
    for round in range(batch):
        mean += room.reward[round] / np.float32(batch)
        advantage[round] = (room.reward[round] - (baseline[0] if len(room.word) else ZERO)) / np.float32(batch)
    steps[0] += 1
    earned[0] += mean
    baseline[0] += (mean - baseline[0]) / steps[0]

    for row in range(rows):
        total = ZERO
        for round in range(batch):
            total += advantage[round] if room.row[round] == row else ZERO
        _scale(listener.outputs, row, total)
    for round in range(batch):
        listener.outputs[room.row[round], room.guess[round]] -= advantage[round]
    perceptron.backward(listener, rows, 1.0)
    if rates[0]:
        for round in range(len(room.word)):
            _scale(speaker.outputs, round, advantage[round])
            speaker.outputs[round, room.word[round]] -= advantage[round]
        if not len(room.word):
            perceptron.back_to_inputs(listener, room.at_speech)
            _back_through_softmax(speaker.outputs, room.at_speech, ONE)
        perceptron.backward(speaker, batch, 1.0)
        perceptron.adam(speaker, steps[0], rates[0])
    if rates[1]:
        perceptron.adam(listener, steps[0], rates[1])


@fast_loop
def _imitate(
    speaker: Perceptron, at_speech: Any, inputs: Any, words: Any, steps: Any, rate: float, twice: bool
) -> None:
    """Step down the mean cross-entropy of the logits or, with softmax taken `twice`, of the probabilities."""
    speech, batch = speaker.outputs, words.shape[1]
    for step in range(len(words)):
        _speak(speaker, inputs[step], at_speech[:0])
        if twice:
            for round in range(batch):
                for word in range(speech.shape[1]):
                    at_speech[round, word] = speech[round, word] if word < speaker.n_outputs else perceptron.NEVER
            perceptron.softmax(at_speech)
            for round in range(batch):
                at_speech[round, words[step, round]] -= ONE
            _back_through_softmax(speech, at_speech, ONE / np.float32(batch))
        else:
            for round in range(batch):
                speech[round, words[step, round]] -= ONE
                _scale(speech, round, ONE / np.float32(batch))
        steps[0] += 1
        perceptron.backward(speaker, batch, 1.0)
        perceptron.adam(speaker, steps[0], rate)


@fast
def _back_through_softmax(speech: np.ndarray, at_speech: np.ndarray, factor: np.float32) -> None:
    """Turn probabilities into a multiple of the gradient at their logits."""
    for round in range(len(speech)):
        mean = ZERO
        for word in range(speech.shape[1]):
            mean += speech[round, word] * at_speech[round, word]
        for word in range(speech.shape[1]):
            speech[round, word] *= factor * (at_speech[round, word] - mean)


@fast
def _scale(table: np.ndarray, row: int, factor: np.float32) -> None:
    for column in range(table.shape[1]):
        table[row, column] *= factor
