"""The steps of `Pragmatic` for one seed, a round at a time, with the gradient written out.

A round's tables fit in the first-level cache, which those of a batch do not. Each has a row per meaning, and every
inner loop runs along a row, so that the compiler vectorizes it. `at_x` is the loss's gradient at x; that of S is
taken by its logarithm, so it stays bounded.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lewisgym import jit
from lewisgym.baselines.kernels import perceptron
from lewisgym.baselines.kernels.perceptron import ONE, ZERO, fast_loop
from lewisgym.baselines.reference.pragmatic import AVERAGING_RATE, FAINTEST
from lewisgym.games.reference import ReferenceGame, Scenes

TINY = np.float32(1e-37)
ALPHA_BITS, MAX_LOG_RANGE = 5, 75
REORDERED = {"reassoc", "contract"}
kernel = jit.helper(fastmath=REORDERED)


class PragmaticKernel:
    """Takes a phase's steps, with the random numbers that autograd's would use."""

    @staticmethod
    def suits(trainer: Any, game: ReferenceGame) -> bool:
        """Tell whether α is whole, and no row or column of S can round to 0 in float32."""
        own, most = (game.similarity.diagonal().min(), game.similarity.max()) if trainer.structured else (1, 1)
        if trainer.alpha not in range(1, 2**ALPHA_BITS) or own <= 0:
            return False
        return trainer.alpha * math.log(game.context_size * game.n_words * most / own) < MAX_LOG_RANGE

    def __init__(self, phase: Any) -> None:
        trainer, game, networks = phase.trainer, phase.training.game_on_device, phase.networks.module
        nets = [perceptron.adopt(module, game.n_meanings) for module in (networks.first, networks.second)]
        self.lexicons, self.at_logits = np.zeros((2, 2, *nets[0].outputs.shape), np.float32)
        for net in nets:
            net.inputs[:, :-1] = phase.training.features.numpy()
        self.nets = tuple(net._replace(outputs=own) for net, own in zip(nets, self.at_logits, strict=True))
        similarity = game.similarity if trainer.structured else torch.eye(game.n_meanings)
        self.rules = similarity.numpy(), game.reward_table.numpy(), game.n_words, int(trainer.alpha), int(trainer.depth)
        self.learning_rate, self.totals = float(trainer.learning_rate), phase.totals()

    def play(self, inputs: Tensor, rounds: Scenes) -> None:
        targets, contexts = (part[:, 0].contiguous().numpy() for part in rounds)
        uniforms = torch.rand(len(targets), 1 + 2 * targets.shape[1]).numpy()
        for batch in zip(contexts, targets, uniforms, strict=True):
            _read_lexicons(self.nets, self.lexicons)
            reward = _play(self.lexicons, self.at_logits, *batch, self.totals[1][0], *self.rules)
            _learn(self.nets, reward, self.totals, self.learning_rate)


@fast_loop
def _read_lexicons(nets: Any, lexicons: np.ndarray) -> None:
    for agent in range(2):
        perceptron.activate(nets[agent], lexicons.shape[1])
        perceptron.read_out(nets[agent], lexicons.shape[1])
        logits, flat = nets[agent].outputs.reshape(-1), lexicons[agent].reshape(-1)
        for i in range(len(flat)):
            flat[i] = perceptron.sigmoid(logits[i])


@fast_loop
def _learn(nets: Any, reward: np.float32, totals: Any, learning_rate: float) -> None:
    steps, baseline, earned = totals
    steps[0] += 1
    earned[0] += reward
    baseline[0] += AVERAGING_RATE * (reward - baseline[0])
    for net in nets:
        perceptron.backward(net, len(net.outputs), 1.0)
        perceptron.adam(net, steps[0], learning_rate)


@jit.cached(fastmath=REORDERED)
def _play(lexicons, at_logits, contexts, targets, uniform, baseline, similarity, payoff, n_words, alpha, depth):  # type: ignore[no-untyped-def]
    """Set `at_logits`, (agents, meanings, words) as the lexicons are, and return the mean reward."""
    batch, size = contexts.shape
    earned, z = ZERO, np.empty((size, size), np.float32)
    # By role and level: S (at level 0, the lexicon), the utility Z·L, and the sums over meanings that make L of S.
    s = np.empty((2, depth + 1, size, n_words), np.float32)
    utility, column = np.empty_like(s), np.empty((2, depth, n_words), np.float32)
    at_s, at_utility, at_column = np.empty_like(s[0, 0]), np.empty_like(s[0, 0]), np.empty(n_words, np.float32)
    at_logits.fill(0)
    for round in range(batch):
        context, target, speaker = contexts[round], 0, round % 2 ^ (uniform[0] >= 0.5)
        for m in range(size):
            target += m * (context[m] == targets[round])
            for other in range(size):  # The scale of a row of Z changes nothing, and this one keeps Z·S above S.
                z[m, other] = similarity[context[m], context[other]] / similarity[context[m], context[m]]

        for role in range(2):
            for m in range(size):
                agent, meaning = speaker ^ role, context[m]
                for w in range(n_words):
                    s[role, 0, m, w] = max(lexicons[agent, meaning, w], np.float32(FAINTEST))
            for level in range(depth):
                needed = _needed(role, level, depth, target, size)
                tables = column[role, level], utility[role, level], s[role, level + 1]
                _reason(s[role, level], z, alpha, needed, tables)

        speech = s[0, depth, target]
        word, for_target = _draw(speech, uniform[1 + round])
        beliefs = s[1, depth, :, word]
        guess, for_word = _draw(beliefs, uniform[1 + batch + round])
        reward = payoff[context[target], context[guess]]
        earned += reward
        advantage = (reward - baseline) / np.float32(batch)

        for role in range(2):
            at_s.fill(0)
            if role == 0:
                for w in range(n_words):
                    at_s[target, w] = advantage * (speech[w] / for_target)
                at_s[target, word] -= advantage
            else:
                for m in range(size):
                    at_s[m, word] = advantage * (beliefs[m] / for_word)
                at_s[guess, word] -= advantage
            for level in range(depth - 1, -1, -1):
                needed = _needed(role, level, depth, target, size)
                tables = column[role, level], utility[role, level], s[role, level + 1]
                _back(s[role, level], z, alpha, needed, tables, (at_column, at_utility, at_s))
            for m in range(size):
                agent, meaning = speaker ^ role, context[m]
                for w in range(n_words):
                    known = s[role, 0, m, w]
                    at_logits[agent, meaning, w] += at_s[m, w] * (ONE - known if known > np.float32(FAINTEST) else ZERO)
    return earned / np.float32(batch)


@kernel
def _needed(role: int, level: int, depth: int, target: int, size: int) -> tuple[int, int]:
    """Return the range of the next S's rows that matter. Of the last S, a speaker needs only the target's."""
    only_target = role == 0 and level == depth - 1
    return (target, target + 1) if only_target else (0, size)


@kernel
def _reason(s: Any, z: Any, alpha: int, needed: tuple[int, int], tables: Any) -> None:
    """Compute L(m|w) ∝ S(w|m), and then the next S(w|m) ∝ (Σ Z[m,m'] L(m'|w))^α."""
    (size, n_words), (column, utility, next_s) = s.shape, tables
    column.fill(TINY)
    for m in range(size):
        for w in range(n_words):
            column[w] += s[m, w]
    for m in range(*needed):
        for w in range(n_words):
            utility[m, w] = z[m, 0] * s[0, w]
        for other in range(1, size):
            weight = z[m, other]
            for w in range(n_words):
                utility[m, w] += weight * s[other, w]
        scale = total = TINY
        for w in range(n_words):
            utility[m, w] /= column[w]
            scale += utility[m, w]
        for w in range(n_words):
            next_s[m, w] = _power(utility[m, w] / scale, alpha)
            total += next_s[m, w]
        for w in range(n_words):
            next_s[m, w] /= total


@kernel
def _back(s: Any, z: Any, alpha: int, needed: tuple[int, int], tables: Any, gradients: Any) -> None:
    """Go back through `_reason`: `at_s` comes as that of the next S, and leaves as that of the S before."""
    (column, utility, next_s), (at_column, at_utility, at_s) = tables, gradients
    size, n_words = at_s.shape
    at_column.fill(0)
    for m in range(*needed):
        total = ZERO
        for w in range(n_words):
            total += at_s[m, w]
        for w in range(n_words):
            at_log = np.float32(alpha) * (at_s[m, w] - next_s[m, w] * total)
            at_utility[m, w] = at_log / (utility[m, w] + TINY)
            at_column[w] -= at_log
    first, end = needed
    for other in range(size):
        weight = z[first, other]
        for w in range(n_words):
            at_s[other, w] = at_column[w] + weight * at_utility[first, w]
        for m in range(first + 1, end):
            weight = z[m, other]
            for w in range(n_words):
                at_s[other, w] += weight * at_utility[m, w]
        for w in range(n_words):
            at_s[other, w] *= s[other, w] / column[w]


@kernel
def _power(base: np.float32, alpha: int) -> np.float32:
    """Raise to α by a fixed number of squarings, since a loop that holds `**` is not vectorized."""
    power = ONE
    for bit in range(ALPHA_BITS):
        power *= base if alpha >> bit & 1 else ONE
        base *= base
    return power


@kernel
def _draw(weights: Any, uniform: np.float32) -> tuple[int, np.float32]:
    """Return an index drawn in proportion to the weights, and their sum."""
    total = TINY
    for index in range(len(weights)):
        total += weights[index]
    left, last = total * uniform, 0
    for index in range(len(weights)):
        if weights[index] > 0:
            left, last = left - weights[index], index
            if left < 0:
                break
    return last, total
