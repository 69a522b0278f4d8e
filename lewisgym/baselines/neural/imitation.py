"""Transmission: samples of a language, and the phase in which a speaker learns from them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lewisgym.arrays import place, rows
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.play import Choice
from lewisgym.baselines.neural.population import pairs
from lewisgym.baselines.neural.training import Phase, Training

TEACHING_SAMPLES, TEACHING_STEPS = 10_000, 2000


class Samples(NamedTuple):
    inputs: Tensor
    """(seeds, samples, inputs) what the speaker read."""
    words: Tensor
    """(seeds, samples) what it said."""


def sample_language(training: Training, teachers: Stack | Tensor, size: int) -> Samples:
    """Draw meanings from the need, and words from networks' speakers or from (seeds, meanings, words) systems."""
    rounds = training.game_on_device.draw(training.stream, len(training.seeds), size)
    inputs = training.trainer.inputs(training, rounds)
    if isinstance(teachers, Stack):
        logits = teachers.evaluate(lambda own, inputs: own.speaker(inputs), inputs)
        speech = (logits if rounds.noise is None else logits + rounds.noise).softmax(-1)
    else:
        speech = teachers.take_along_dim(rounds.target[..., None], 1)
    return Samples(inputs, training.stream.categorical(speech))


class Imitation(Phase):
    """Trains the speaker on batches of the samples, by a loss of (batch, words) logits and (batch,) words."""

    def __init__(
        self, training: Training, networks: Stack, samples: Samples, batch_size: int, loss: Callable[..., Tensor]
    ) -> None:
        self.samples, self.loss = samples, loss
        super().__init__(training, networks, ["speaker"], batch_size)

    def draw(self, *shape: int) -> list[Tensor]:
        seeds, size = self.samples.words.shape[:2]
        picks = (size * self.training.stream.uniform(*shape, self.batch_size)).long().clamp_max_(size - 1)
        picks += size * torch.arange(seeds, device=picks.device)[:, None]
        return [rows(part.flatten(0, 1), picks) for part in self.samples]

    def objective(self, networks: Networks, baseline: Tensor, *batch: Tensor) -> tuple[Tensor, Tensor]:
        inputs, words = batch
        return self.loss(networks.speaker(inputs), words), baseline

    def accelerated_steps(self, kernel: Any, batches: list[Tensor]) -> None:
        kernel.imitate(*batches)


def cross_entropy(logits: Tensor, words: Tensor) -> Tensor:
    return -Choice(logits, action=words).log_probability.mean()


def teach(training: Training, networks: Stack, language: np.ndarray) -> None:
    """Let the speakers imitate a (meanings, words) language, and then the listeners learn against them."""
    teachers = place(language, training.device).expand(len(training.seeds), -1, -1)
    size = min(TEACHING_SAMPLES, 2**21 // max(training.game.n_words, training.features.shape[1]))
    for pair in pairs(training.game, networks)[: training.game.n_speakers]:
        samples = sample_language(training, teachers, size)
        with Imitation(training, pair, samples, training.trainer.batch_size, cross_entropy) as imitation:
            imitation.run(TEACHING_STEPS)
    with training.trainer.phase(training, networks, ["listener"]) as phase:
        phase.run(TEACHING_STEPS)
