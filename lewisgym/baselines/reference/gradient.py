"""A batch of rounds between pragmatic agents, and its REINFORCE gradient, by autograd on any device."""

from typing import NamedTuple

import torch
from torch import Tensor

from lewisgym.arrays import one_hot
from lewisgym.baselines.neural.pair import draw
from lewisgym.baselines.reference.recursion import log_recursion
from lewisgym.games.reference import Scenes

FAINTEST = 1e-30
"""Added to a lexicon, whose sigmoids can round to 0."""


class Rules(NamedTuple):
    similarity: Tensor
    """(meanings, meanings) Z"""
    payoff: Tensor
    alpha: float
    depth: int


class Batch(NamedTuple):
    speaker: Tensor
    """(batch,) which of the two agents speaks."""
    context: Tensor
    """(seeds, batch, context_size)"""
    target: Tensor
    """(seeds, batch)"""
    uniform: Tensor
    """(seeds, batch, 2) for drawing the word and the guess."""


def play(lexicons: Tensor, batch: Batch, rules: Rules, baseline: Tensor, at_logits: Tensor) -> Tensor:
    """Return (seeds,) the mean reward, and set `at_logits`, (seeds, 2, meanings, words) as the lexicons are.

    That is the gradient of the batch's mean of -(reward - baseline) (log S + log L), before the sigmoids.
    """
    seeds, _, n_meanings, n_words = lexicons.shape
    agents = torch.stack([batch.speaker, 1 - batch.speaker])
    rows = (agents[:, :, None] * n_meanings + batch.context[:, None]).flatten(1)
    known = lexicons.flatten(1, 2).gather(1, rows[..., None].expand(-1, -1, n_words))

    similarity = rules.similarity[batch.context[..., :, None], batch.context[..., None, :]]
    position = Scenes(batch.target, batch.context).position

    with torch.inference_mode(False), torch.enable_grad():
        logs = (known + FAINTEST).log().view(seeds, 2, *batch.context.shape[1:], n_words).requires_grad_()
        speech, beliefs = log_recursion(logs, similarity[:, None].clone(), rules.alpha, rules.depth)
        for_target = _select(speech[:, 0], position[..., None], -2)
        word = draw(for_target.detach().exp(), batch.uniform[..., :1].contiguous())
        for_word = _select(beliefs[:, 1], word, -1)
        guess = draw(for_word.detach().exp(), batch.uniform[..., 1:].contiguous())
        reward = rules.payoff[batch.target, batch.context.gather(-1, guess).squeeze(-1)]
        chosen = (for_target.gather(-1, word) + for_word.gather(-1, guess)).squeeze(-1)
        (at_logs,) = torch.autograd.grad(((baseline[:, None] - reward) * chosen).mean(1).sum(), logs)

    # A product sums each meaning's rounds in a fixed order; on a GPU, scattered additions would not.
    membership = one_hot(rows, 2 * n_meanings, known.dtype)
    torch.bmm(membership.mT, at_logs.flatten(1, 3) * (1 - known), out=at_logits.flatten(1, 2))
    return reward.mean(1)


def _select(tables: Tensor, index: Tensor, axis: int) -> Tensor:
    """One row (axis -2) or column (-1) of each of (seeds, batch) tables, by (seeds, batch, 1) indices."""
    shape = list(tables.shape)
    shape[axis] = 1
    return tables.gather(axis, index[..., None].expand(shape).clone()).squeeze(axis)
