"""Transmission: samples of a language, and a speaker who learns from them."""

from typing import NamedTuple

import torch
from torch import Tensor

from lewisgym.arrays import rows
from lewisgym.baselines.neural import execution
from lewisgym.baselines.neural.networks import Adam, Network, through_softmax, with_bias
from lewisgym.baselines.neural.pair import DRAW_ENTRIES, Pair, draw


class Samples(NamedTuple):
    sight: Tensor
    """(seeds, samples, features + 1)"""
    word: Tensor
    """(seeds, samples, 1)"""


def sample_language(pair: Pair, size: int, systems: Tensor | None = None) -> Samples:
    """Meanings from the need, and words from the pair's speaker or from (seeds, meanings, words) systems."""
    rounds = pair.game.draw(pair.stream, pair.seeds, size)
    sight = with_bias(pair.game.perceive(rounds))
    if systems is None:
        speech = pair.speaker.forward(sight, rounds.noise)
    else:
        speech = systems.take_along_dim(rounds.target.unsqueeze(-1), 1)
    return Samples(sight, draw(speech, pair.stream.uniform(pair.seeds, size, 1)))


def imitate(pair: Pair, samples: Samples, steps: int, batch_size: int, double_softmax: bool) -> None:
    """Train the speaker on batches drawn from the samples, with a new Adam."""
    adam = Adam([pair.speaker], pair.settings.learning_rate)

    def step(sight: Tensor, word: Tensor) -> None:
        set_imitation_gradient(pair.speaker, sight, word, double_softmax)
        adam.step()

    take_step = execution.replayed(step, pair.device)
    seeds, size, width = samples.sight.shape
    first = size * torch.arange(seeds, device=pair.device).unsqueeze(1)
    ahead = max(1, DRAW_ENTRIES // (seeds * batch_size * width))
    for done in range(0, steps, ahead):
        picks = (size * pair.stream.uniform(min(ahead, steps - done), seeds, batch_size)).long()
        picks = picks.clamp_max_(size - 1).add_(first)
        for batch in zip(*(rows(part.flatten(0, 1), picks) for part in samples), strict=True):
            take_step(*batch)


def set_imitation_gradient(speaker: Network, sight: Tensor, word: Tensor, double_softmax: bool) -> None:
    """Of the mean cross-entropy of the logits or, with `double_softmax`, of the probabilities as logits."""
    speech = speaker.forward(sight)
    error = speaker.softmax(speech) if double_softmax else speech
    error.scatter_(-1, word, -1.0, reduce="add").div_(word.shape[1])
    speaker.backward(through_softmax(speech, error) if double_softmax else error)
