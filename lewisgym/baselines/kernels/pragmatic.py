"""The steps of `Pragmatic` for one seed, a round at a time, with the gradient written out.

A round's tables fit in the first-level cache, which those of a batch do not. Each has a row per meaning, padded with
words that mean nothing. `at_x` is the loss's gradient at x; that of S is taken by its logarithm, so it stays bounded.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lewisgym.baselines.kernels import lanes, perceptron
from lewisgym.baselines.kernels.lanes import LANES, load, store
from lewisgym.baselines.kernels.perceptron import ONE, ZERO, fast, fast_loop, inlined
from lewisgym.baselines.reference.pragmatic import AVERAGING_RATE, FAINTEST
from lewisgym.games.reference import ReferenceGame, Scenes

TINY = np.float32(1e-37)
MAX_WHOLE_ALPHA, MAX_LOG_RANGE = 31, 75


class Reasoning(NamedTuple):
    """Holds one round's tables. Those with a row per role, level and meaning have it at `_first_row` + meaning."""

    z: np.ndarray
    """(meanings, meanings) their similarities."""
    s: np.ndarray
    """S, which at level 0 is the lexicon."""
    utility: np.ndarray
    """Z·L, of which the next S is a power."""
    to_listener: np.ndarray
    """In a level's first row, 1 over the sums by word that make L of S."""
    at_s: np.ndarray
    """(meanings, words), as is the next."""
    at_utility: np.ndarray
    alpha: int
    depth: int


class PragmaticKernel:
    """Takes a phase's steps, with the random numbers that autograd's would use."""

    @staticmethod
    def suits(trainer: Any, game: ReferenceGame) -> bool:
        """Tell whether α is whole, and no row or column of S can round to 0 in float32."""
        own, most = (game.similarity.diagonal().min(), game.similarity.max()) if trainer.structured else (1, 1)
        if trainer.alpha not in range(1, MAX_WHOLE_ALPHA + 1) or own <= 0:
            return False
        return trainer.alpha * math.log(game.context_size * game.n_words * most / own) < MAX_LOG_RANGE

    def __init__(self, phase: Any) -> None:
        trainer, game, networks = phase.trainer, phase.training.game_on_device, phase.networks.module
        modules, size = (networks.first, networks.second), game.context_size
        self.nets = tuple(perceptron.adopt(module, game.n_meanings) for module in modules)
        for net in self.nets:
            net.inputs[:, :-1] = phase.training.features.numpy()
        width, levels = self.nets[0].outputs.shape[1], 2 * (trainer.depth + 1)
        tables = (perceptron.aligned_zeros(rows, width) for rows in [levels * size] * 3 + [size] * 2)
        z = perceptron.aligned_zeros(size, size)
        self.reasoning = Reasoning(z, *tables, int(trainer.alpha), int(trainer.depth))  # type: ignore[call-arg, arg-type]
        self.lexicons = perceptron.aligned_zeros(2, game.n_meanings, width)
        similarity = game.similarity if trainer.structured else torch.eye(game.n_meanings)
        self.rest = similarity.numpy(), game.reward_table.numpy(), phase.totals(), float(trainer.learning_rate)

    def play(self, inputs: Tensor, rounds: Scenes) -> None:
        targets, contexts = (part[:, 0].contiguous().numpy() for part in rounds)
        uniforms = torch.rand(len(targets), 1 + 2 * targets.shape[1]).numpy()
        _steps(self.nets, self.lexicons, self.reasoning, contexts, targets, uniforms, *self.rest)


@fast_loop
def _steps(nets, lexicons, tables, contexts, targets, uniforms, similarity, payoff, totals, learning_rate):  # type: ignore[no-untyped-def]
    (steps, baseline, earned), (batch, size), n_words = totals, contexts.shape[1:], nets[0].n_outputs
    s, at_s, depth = tables.s, tables.at_s, tables.depth
    for step in range(len(targets)):
        for agent in range(2):
            _read_lexicon(nets[agent], lexicons[agent])
        uniform, total = uniforms[step], ZERO
        for round in range(batch):
            context, target, speaker = contexts[step, round], 0, round % 2 ^ (uniform[0] >= 0.5)
            for m in range(size):
                target += m * (context[m] == targets[step, round])
                for other in range(size):  # The scale of a row of Z changes nothing, and this one keeps Z·S above S.
                    tables.z[m, other] = similarity[context[m], context[other]] / similarity[context[m], context[m]]

            for role in range(2):
                for m in range(size):
                    for w in range(0, s.shape[1], LANES):
                        store(s, _first_row(tables, role, 0) + m, w, load(lexicons[speaker ^ role], context[m], w))
                for level in range(depth):
                    _reason(tables, _first_row(tables, role, level), _needed(role, level, depth, target, size))

            speech = _first_row(tables, 0, depth) + target
            word, for_target = _draw(s[speech, :n_words], uniform[1 + round])
            beliefs = s[_first_row(tables, 1, depth) :, word]
            guess, for_word = _draw(beliefs, uniform[1 + batch + round])
            reward = payoff[context[target], context[guess]]
            total += reward
            advantage = (reward - baseline[0]) / np.float32(batch)

            for role in range(2):
                at_s.fill(0)
                if role == 0:
                    for w in range(0, s.shape[1], LANES):
                        store(at_s, target, w, advantage * (load(s, speech, w) / for_target))
                    at_s[target, word] -= advantage
                else:
                    for m in range(size):
                        at_s[m, word] = advantage * (beliefs[m] / for_word)
                    at_s[guess, word] -= advantage
                for level in range(depth - 1, -1, -1):
                    _back(tables, _first_row(tables, role, level), _needed(role, level, depth, target, size))
                at_lexicon = nets[speaker ^ role].outputs
                for m in range(size):
                    for w in range(0, s.shape[1], LANES):
                        perceptron.add(at_lexicon, context[m], w, load(at_s, m, w))

        steps[0] += 1
        earned[0] += total / batch
        baseline[0] += AVERAGING_RATE * (total / batch - baseline[0])
        for agent in range(2):
            known, at_logits = lexicons[agent].reshape(-1), nets[agent].outputs.reshape(-1)
            for i in range(len(known)):
                at_logits[i] *= ONE - known[i] if known[i] > np.float32(FAINTEST) else ZERO
            perceptron.backward(nets[agent], lexicons.shape[1], 1.0)
            perceptron.adam(nets[agent], steps[0], learning_rate)


@fast
def _read_lexicon(net: Any, lexicon: np.ndarray) -> None:
    """Fill (meanings, padded words), and clear the network's outputs for the gradient."""
    perceptron.activate(net, len(lexicon))
    perceptron.read_out(net, len(lexicon))
    logits, flat = net.outputs.reshape(-1), lexicon.reshape(-1)
    for i in range(len(flat)):
        known = max(perceptron.sigmoid(logits[i]), np.float32(FAINTEST))
        flat[i], logits[i] = known if logits[i] > perceptron.NEVER else ZERO, ZERO


@inlined
def _first_row(tables: Reasoning, role: int, level: int) -> int:
    return (role * (tables.depth + 1) + level) * len(tables.z)


@inlined
def _needed(role: int, level: int, depth: int, target: int, size: int) -> tuple[int, int]:
    """Return the range of the next S's rows that matter. Of the last S, a speaker needs only the target's."""
    only_target = role == 0 and level == depth - 1
    return (target, target + 1) if only_target else (0, size)


@fast
def _reason(tables: Reasoning, first: int, needed: tuple[int, int]) -> None:
    """Compute L(m|w) ∝ S(w|m) from the S at row `first`, and then the next S(w|m) ∝ (Σ Z[m,m'] L(m'|w))^α."""
    z, s, utility, size = tables.z, tables.s, tables.utility, len(tables.z)
    for w in range(0, s.shape[1], LANES):
        column = lanes.spread(TINY)
        for m in range(first, first + size):
            column += load(s, m, w)
        store(tables.to_listener, first, w, ONE / column)
    for m in range(*needed):
        sums = lanes.spread(0)
        for w in range(0, s.shape[1], LANES):
            own = lanes.spread(0)
            for other in range(size):
                own += z[m, other] * load(s, first + other, w)
            own *= load(tables.to_listener, first, w)
            store(utility, first + m, w, own)
            sums += own
        factor, sums = ONE / (lanes.total(sums) + TINY), lanes.spread(0)
        for w in range(0, s.shape[1], LANES):
            own = _power(factor * load(utility, first + m, w), tables.alpha)
            store(s, first + size + m, w, own)
            sums += own
        perceptron.scale(s, first + size + m, ONE / (lanes.total(sums) + TINY))


@fast
def _back(tables: Reasoning, first: int, needed: tuple[int, int]) -> None:
    """Go back through `_reason`: `at_s` comes as that of the next S, and leaves as that of the S before."""
    z, s, at_s, at_utility, size = tables.z, tables.s, tables.at_s, tables.at_utility, len(tables.z)
    for m in range(*needed):
        sums = lanes.spread(0)
        for w in range(0, s.shape[1], LANES):
            sums += load(at_s, m, w)
        total = lanes.total(sums)
        for w in range(0, s.shape[1], LANES):
            at_log = tables.alpha * (load(at_s, m, w) - load(s, first + size + m, w) * total)
            store(at_s, m, w, at_log)
            store(at_utility, m, w, at_log / (load(tables.utility, first + m, w) + TINY))
    for w in range(0, s.shape[1], LANES):
        at_column = lanes.spread(0)
        for m in range(*needed):
            at_column -= load(at_s, m, w)
        for other in range(size):
            own = at_column
            for m in range(*needed):
                own += z[m, other] * load(at_utility, m, w)
            store(at_s, other, w, own * (load(s, first + other, w) * load(tables.to_listener, first, w)))


@inlined
def _power(base: Any, alpha: int) -> Any:
    power = base if alpha & 1 else lanes.spread(1)
    while alpha > 1:
        base, alpha = base * base, alpha >> 1
        if alpha & 1:
            power *= base
    return power


@fast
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
