"""The steps of `DropoutThompson` for one seed, with their gradients written out."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lewisgym.baselines.dropout_thompson import scaled
from lewisgym.baselines.kernels import perceptron
from lewisgym.baselines.kernels.perceptron import ONE, ZERO, Perceptron, fast, fast_loop
from lewisgym.games.signaling import Rounds, SignalingGame


class DropoutThompsonKernel:
    """Takes a phase's steps. Its masks are hashes of a counter, since torch's would cost more than the rest."""

    @staticmethod
    def suits(trainer: Any, game: SignalingGame) -> bool:
        return game.channel == "discrete" and not game.channel_noise and not game.perception_noise

    def __init__(self, phase: Any) -> None:
        trainer, game, networks = phase.trainer, phase.training.game_on_device, phase.networks.module
        batch = trainer.batch_size
        self.nets = perceptron.adopt(networks.speaker, batch), perceptron.adopt(networks.listener, batch, one_hot=True)
        tables = game.reward_table.numpy(), scaled(game, game.reward_table).numpy()
        guesses = np.zeros(batch, np.int64)
        self.rest = *tables, guesses, phase.totals(), float(trainer.dropout), float(trainer.learning_rate)

    def play(self, inputs: Tensor, rounds: Rounds) -> None:
        keys = torch.randint(2**32, (len(inputs), 2)).numpy()
        _steps(*self.nets, inputs[:, 0].contiguous().numpy(), rounds.target[:, 0].numpy(), keys, *self.rest)


@fast_loop
def _steps(speaker, listener, inputs, targets, keys, payoff, goals, guesses, totals, dropout, learning_rate):  # type: ignore[no-untyped-def]
    (steps, _, earned), batch, words = totals, targets.shape[1], listener.words
    for step in range(len(targets)):
        perceptron.read_in(speaker, inputs[step])
        _choose(speaker, keys[step, 0], dropout, words)
        _choose(listener, keys[step, 1], dropout, guesses)
        steps[0] += 1
        for round in range(batch):
            target, guess = targets[step, round], guesses[round]
            earned[0] += payoff[target, guess] / batch
            _set_error(speaker.outputs, round, words[round], goals[target, guess])
            _set_error(listener.outputs, round, guess, goals[target, guess])
        perceptron.backward(speaker, batch, 1 / (1 - dropout))
        perceptron.adam(speaker, steps[0], learning_rate)
        perceptron.backward(listener, batch, 1 / (1 - dropout))
        perceptron.adam(listener, steps[0], learning_rate)


@fast
def _choose(net: Perceptron, key: int, dropout: float, actions: np.ndarray) -> None:
    perceptron.activate(net, len(actions))
    drop(net.hidden.reshape(-1), key, dropout)
    perceptron.read_out(net, len(actions))
    for round in range(len(actions)):
        best, top = 0, perceptron.NEVER
        for action in range(net.n_outputs):
            best = action if net.outputs[round, action] > top else best
            top = max(top, net.outputs[round, action])
        actions[round] = best


@fast
def drop(units: np.ndarray, key: int, dropout: float) -> None:
    """Set each unit to 0 with the chance `dropout`, or scale it up to make good the dropped ones."""
    least, gain = np.uint32(dropout * 2**32), np.float32(1 / (1 - dropout))
    for i in range(len(units)):
        bits = np.uint32(np.uint32(key + i) * np.uint32(0x9E3779B1))
        bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        units[i] *= gain if bits >= least else ZERO


@fast
def _set_error(logits: np.ndarray, round: int, action: int, goal: np.float32) -> None:
    """Turn a round's logits into the gradient of the batch's mean of (predicted reward - goal)²."""
    predicted = perceptron.sigmoid(logits[round, action])
    for other in range(logits.shape[1]):
        logits[round, other] = 0
    logits[round, action] = (predicted - goal) * predicted * (ONE - predicted) * np.float32(2 / len(logits))
