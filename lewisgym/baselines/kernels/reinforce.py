"""The steps of `Reinforce` and `Iterated` for one seed, with their gradients written out."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lewisgym.baselines.kernels import lanes, perceptron
from lewisgym.baselines.kernels.lanes import LANES, load, store
from lewisgym.baselines.kernels.logits import LogitsPhase
from lewisgym.baselines.kernels.perceptron import ONE, ZERO, Perceptron, fast, fast_loop
from lewisgym.games.members import has_population
from lewisgym.games.signaling import Rounds, SignalingGame


class Room(NamedTuple):
    """Holds a batch between its play and its gradient."""

    word: np.ndarray
    """(batch,), or empty on the continuous channel."""
    row: np.ndarray
    """(batch,) each round's row of the listener's outputs."""
    guess: np.ndarray
    reward: np.ndarray
    row_advantage: np.ndarray
    row_of_word: np.ndarray
    rows: np.ndarray
    """(1,) how many rows of the listener's outputs are in use."""
    at_speech: np.ndarray
    """(batch, padded words) the gradient at the speaker's probabilities."""


class ReinforceKernel:
    """Takes a phase's steps, with the random numbers that autograd's would use."""

    from_logits = LogitsPhase

    @staticmethod
    def suits(trainer: Any, game: SignalingGame) -> bool:
        return not trainer.entropy

    def __init__(self, phase: Any) -> None:
        trainer, networks, game, batch = phase.trainer, phase.networks.module, phase.training.game, phase.batch_size
        self.trainer, self.game, self.payoff = trainer, game, phase.training.game_on_device.reward_table.numpy()
        self.rates = tuple(trainer.learning_rate * float(name in phase.learners) for name in ("speaker", "listener"))
        discrete, noisy = game.channel == "discrete", game.channel_noise or game.perception_noise
        # Without noise, a speaker who does not learn is run once for each meaning, and not for each round.
        frozen = discrete and not noisy and not self.rates[0] and not has_population(game)
        self.meanings = phase.training.features.contiguous().numpy()[: game.n_meanings * frozen]
        speaker = perceptron.adopt(networks.speaker, len(self.meanings) or batch)
        self.nets, self.totals = (speaker, perceptron.adopt(networks.listener, batch, discrete)), phase.totals()
        word, row, guess, row_of_word, rows = map(np.arange, (batch * discrete, batch, batch, game.n_words, 1))
        reward, row_advantage = np.zeros((2, batch), np.float32)
        at_speech = perceptron.aligned_zeros(batch, speaker.outputs.shape[1])
        self.room = Room(word, row, guess, reward, row_advantage, row_of_word, rows, at_speech)

    def play(self, inputs: Tensor, rounds: Rounds) -> None:
        drawn = Rounds(*(None if part is None else part[:, 0].numpy() for part in rounds))
        steps, batch = drawn.target.shape
        noise = np.zeros((steps, 0, 0), np.float32) if drawn.noise is None else drawn.noise
        chance = inputs[:, 0].numpy(), noise, torch.rand(steps, 2 if len(self.room.word) else 1, batch).numpy()
        given = *self.nets, self.room, self.meanings, *chance, drawn.target, self.payoff, self.totals, self.rates
        done = 0
        for step in range(0 if drawn.seen is None else steps):  # Under perception noise the reward is in no table.
            done = _half_steps(*given, done, 2 * step + 1)
            self.room.reward[:] = self.game.pay(drawn.at(step), self.room.guess)
        _half_steps(*given, done, 2 * steps)

    def imitate(self, inputs: Tensor, words: Tensor) -> None:
        settings = self.totals[0], self.rates[0], bool(getattr(self.trainer, "double_softmax", False))
        _imitate(self.nets[0], self.room.at_speech, inputs[:, 0].numpy(), words[:, 0].numpy(), *settings)


@fast_loop
def _half_steps(speaker, listener, room, meanings, inputs, noise, uniform, targets, payoff, totals, rates, start, stop):  # type: ignore[no-untyped-def]
    """Play in the first half of each step, learn in the second, and return where to go on."""
    for half in range(start, stop):
        step = half // 2
        if half % 2:
            _learn(speaker, listener, room, totals, rates)
            continue
        if half == start or not len(meanings):
            _speak(speaker, meanings if len(meanings) else inputs[step], noise[step])
            perceptron.accumulate(speaker, len(speaker.outputs))
        for round in range(len(room.word)):
            row = targets[step, round] if len(meanings) else round
            room.word[round] = perceptron.sample(speaker, row, uniform[step, 0, round])
        _listen(speaker, listener, room)
        for round in range(len(room.reward)):
            room.guess[round] = perceptron.sample(listener, room.row[round], uniform[step, -1, round])
            room.reward[round] = payoff[targets[step, round], room.guess[round]]
    return stop


@fast
def _listen(speaker: Perceptron, listener: Perceptron, room: Room) -> None:
    """Run the listener on each round's message or, for words, once on each that is in use."""
    rows = 0 if len(room.word) else len(room.row)
    perceptron.read_in(listener, speaker.outputs[:rows])
    for word in range(len(room.row_of_word)):
        room.row_of_word[word] = -1
    for round in range(len(room.word)):
        word = room.word[round]
        if room.row_of_word[word] < 0:
            listener.words[rows], room.row_of_word[word], rows = word, rows, rows + 1
        room.row[round] = room.row_of_word[word]
    room.rows[0] = rows
    perceptron.activate(listener, rows)
    perceptron.read_out(listener, rows)
    perceptron.softmax(listener.outputs[:rows])
    perceptron.accumulate(listener, rows)


@fast
def _speak(speaker: Perceptron, inputs: np.ndarray, noise: np.ndarray) -> None:
    perceptron.read_in(speaker, inputs)
    perceptron.activate(speaker, len(inputs))
    perceptron.read_out(speaker, len(inputs))
    for round in range(len(noise)):
        for word in range(noise.shape[1]):
            speaker.outputs[round, word] += noise[round, word]
    perceptron.softmax(speaker.outputs)


@fast
def _learn(speaker: Perceptron, listener: Perceptron, room: Room, totals: Any, rates: Any) -> None:
    """Step down the loss. A player whose rate is 0 stays as it is."""
    (steps, baseline, earned), advantage, batch, mean = totals, room.reward, len(room.reward), ZERO
    for round in range(batch):
        mean += room.reward[round] / np.float32(batch)
        advantage[round] = (room.reward[round] - (baseline[0] if len(room.word) else ZERO)) / np.float32(batch)
    steps[0] += 1
    earned[0] += mean
    baseline[0] += (mean - baseline[0]) / steps[0]

    room.row_advantage.fill(0)
    for round in range(batch):
        room.row_advantage[room.row[round]] += advantage[round]
    for row in range(room.rows[0]):
        perceptron.scale(listener.outputs, row, room.row_advantage[row])
    for round in range(batch):
        listener.outputs[room.row[round], room.guess[round]] -= advantage[round]
    perceptron.backward(listener, room.rows[0], 1.0)
    if rates[0]:
        for round in range(len(room.word)):
            perceptron.scale(speaker.outputs, round, advantage[round])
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
                perceptron.scale(speech, round, ONE / np.float32(batch))
        steps[0] += 1
        perceptron.backward(speaker, batch, 1.0)
        perceptron.adam(speaker, steps[0], rate)


@fast
def _back_through_softmax(speech: np.ndarray, at_speech: np.ndarray, factor: np.float32) -> None:
    """Turn probabilities into a multiple of the gradient at their logits."""
    for round in range(len(speech)):
        sums = lanes.spread(0)
        for word in range(0, speech.shape[1], LANES):
            sums += load(speech, round, word) * load(at_speech, round, word)
        mean = lanes.total(sums)
        for word in range(0, speech.shape[1], LANES):
            store(speech, round, word, factor * load(speech, round, word) * (load(at_speech, round, word) - mean))
