"""`gradient.play` for the CPU: a round at a time in Numba, with the gradient written out.

A round's tables fit in the first-level cache, which those of a batch do not. `work[role, level]` holds the
level's S (at level 0, the lexicon), its L, and the next speaker's utility Z·L, each with a row per meaning.
Gradients are by the logarithms of S and L, so they stay bounded.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from lewisgym.baselines.neural.rectified import RectifiedNetwork
from lewisgym.baselines.reference.gradient import FAINTEST, Batch, Rules
from lewisgym.baselines.reference.vectors import load, padded, store, total

SPEAKER, LISTENER, UTILITY = range(3)
AT_SPEAKER, AT_UTILITY = range(2)
TINY = 1e-37
MAX_WORDS, MAX_LOG_RANGE = 256, 75
inlined = numba.njit(inline="always", error_model="numpy")


def suits(rules: Rules, context_size: int, n_words: int) -> bool:
    """Whether rows are short, α is whole, and no row or column of S can round to 0 in float32."""
    own = float(rules.similarity.diagonal().min())
    if n_words > MAX_WORDS or rules.alpha % 1 or rules.alpha == 0 or own <= 0:
        return False
    spread = context_size * n_words * float(rules.similarity.max()) / own
    return rules.alpha * math.log(spread) < MAX_LOG_RANGE


def play(lexicons: Tensor, batch: Batch, rules: Rules, baseline: Tensor, at_logits: Tensor) -> Tensor:
    """As `gradient.play`."""
    size, n_words = batch.context.shape[-1], lexicons.shape[-1]
    # Torch, unlike Numba, aligns its memory with whole vectors.
    work, at = torch.zeros(2, rules.depth + 1, 3, size, padded(n_words)), torch.zeros(2, size, padded(n_words))
    tensors = lexicons, *batch, rules.similarity, rules.payoff, baseline, work, at, at_logits
    return torch.from_numpy(_play(n_words)(*(tensor.numpy() for tensor in tensors), int(rules.alpha)))


@functools.cache
def _play(n_words: int) -> Callable[..., np.ndarray]:
    """Compiled, and cached on disk, for each number of words."""
    width = padded(n_words)

    @numba.njit(cache=True, error_model="numpy")
    def kernel(lexicons, speakers, contexts, targets, uniforms, similarity, payoff, baseline, work, at, out, alpha):  # type: ignore[no-untyped-def]
        (seeds, batch, size), depth = contexts.shape, work.shape[1] - 1
        rewards, z = np.zeros(seeds, np.float32), np.empty((size, size), np.float32)
        faintest = load(np.full((1, n_words), FAINTEST, np.float32), (0,), n_words)
        for seed, round in np.ndindex(seeds, batch):
            if round == 0:
                out[seed].fill(0)
            context, target = contexts[seed, round], 0
            for m in range(size):
                target += m * (context[m] == targets[seed, round])
                for other in range(size):
                    z[m, other] = similarity[context[m], context[other]]

            for role in range(2):
                for m in range(size):
                    known = load(lexicons, (seed, speakers[round] ^ role, context[m]), n_words)
                    store(work, (role, 0, SPEAKER, m), width, known + faintest)
                for level in range(depth):
                    _listen(work, role, level, width)
                    for m in _needed(role, level, depth, target, size):
                        _speak(work, role, level, m, z, alpha, width)

            speech = load(work, (0, depth, SPEAKER, target), width)
            word = _draw(work[0, depth, SPEAKER, target], total(speech) * uniforms[seed, round, 0])
            beliefs = work[1, depth, SPEAKER, :, word]
            column = beliefs.sum() + TINY
            guess = _draw(beliefs, column * uniforms[seed, round, 1])
            reward = payoff[context[target], context[guess]]
            rewards[seed] += reward
            advantage = (reward - baseline[seed]) / batch

            for role in range(2):
                for m in range(size):
                    store(at, (AT_SPEAKER, m), width, speech * 0)
                if role == 0:
                    store(at, (AT_SPEAKER, target), width, speech * (advantage / total(speech)))
                    at[AT_SPEAKER, target, word] -= advantage
                else:
                    for m in range(size):
                        at[AT_SPEAKER, m, word] = advantage * (beliefs[m] / column - (m == guess))
                for level in range(depth - 1, -1, -1):
                    needed = _needed(role, level, depth, target, size)
                    _back_through_speaker(work, role, level, needed, at, alpha, width)
                    _back_through_listener(work, role, level, needed, at, z, width)
                for m in range(size):
                    row, at_log = (seed, speakers[round] ^ role, context[m]), load(at, (AT_SPEAKER, m), width)
                    at_logits = at_log - at_log * load(work, (role, 0, SPEAKER, m), width)
                    store(out, row, n_words, load(out, row, n_words) + at_logits)
        return rewards / np.float32(batch)

    return kernel


@inlined
def _needed(role: int, level: int, depth: int, target: int, size: int) -> range:
    """The rows of the next S that matter: of its last speaker, the speaking agent needs only the target's."""
    only_target = role == 0 and level == depth - 1
    return range(target if only_target else 0, target + 1 if only_target else size)


@inlined
def _listen(work: Any, role: int, level: int, width: int) -> None:
    """L(m|w) ∝ S(w|m)"""
    column = load(work, (role, level, SPEAKER, 0), width) + TINY
    for m in range(1, work.shape[3]):
        column = column + load(work, (role, level, SPEAKER, m), width)
    for m in range(work.shape[3]):
        store(work, (role, level, LISTENER, m), width, load(work, (role, level, SPEAKER, m), width) / column)


@inlined
def _speak(work: Any, role: int, level: int, m: int, z: Any, alpha: int, width: int) -> None:
    """S(w|m) ∝ (Σ Z[m,m'] L(m'|w))^α"""
    utility = load(work, (role, level, LISTENER, 0), width) * z[m, 0]
    for other in range(1, len(z)):
        utility = utility + load(work, (role, level, LISTENER, other), width) * z[m, other]
    store(work, (role, level, UTILITY, m), width, utility)
    weights = base = utility * (1 / (total(utility) + TINY))
    for _ in range(alpha - 1):
        weights = weights * base
    store(work, (role, level + 1, SPEAKER, m), width, weights * (1 / (total(weights) + TINY)))


@inlined
def _back_through_speaker(work: Any, role: int, level: int, needed: range, at: Any, alpha: int, width: int) -> None:
    """From the gradient at the next level's log S to that at the utility."""
    for m in needed:
        at_log = load(at, (AT_SPEAKER, m), width)
        at_log = at_log - load(work, (role, level + 1, SPEAKER, m), width) * total(at_log)
        store(at, (AT_UTILITY, m), width, at_log * alpha / (load(work, (role, level, UTILITY, m), width) + TINY))


@inlined
def _back_through_listener(work: Any, role: int, level: int, needed: range, at: Any, z: Any, width: int) -> None:
    """From the gradient at the utility, through log L, to that at this level's log S."""
    zero = column = load(work, (role, level, LISTENER, 0), width) * 0
    for m in range(len(z)):
        at_listener = zero
        for other in needed:
            at_listener = at_listener + load(at, (AT_UTILITY, other), width) * z[other, m]
        at_log = at_listener * load(work, (role, level, LISTENER, m), width)
        store(at, (AT_SPEAKER, m), width, at_log)
        column = column + at_log
    for m in range(len(z)):
        listener = load(work, (role, level, LISTENER, m), width)
        store(at, (AT_SPEAKER, m), width, load(at, (AT_SPEAKER, m), width) - listener * column)


@inlined
def _draw(weights: Any, left: Any) -> int:
    """The index at which the running sum of the weights passes `left`."""
    last = 0
    for index in range(len(weights)):
        if weights[index] > 0:
            left, last = left - weights[index], index
            if left < 0:
                break
    return last


def backward(network: RectifiedNetwork, at_logits: Tensor) -> None:
    """As `network.backward` without dropout, but skipping the hidden units that are off."""
    n_words = at_logits.shape[-1]
    second = torch.nn.functional.pad(network.second, (0, padded(n_words) - n_words)).contiguous()
    at_second, at_hidden = torch.zeros_like(second), torch.zeros_like(network.hidden)
    _backward(n_words)(*(tensor.numpy() for tensor in (network.hidden, second, at_logits, at_second, at_hidden)))
    network.second_gradient.copy_(at_second[..., :n_words])
    torch.bmm(network.inputs.mT, at_hidden, out=network.first_gradient)


@functools.cache
def _backward(n_words: int) -> Callable[..., None]:
    width = padded(n_words)

    @numba.njit(cache=True)
    def kernel(hidden, second, at_logits, at_second, at_hidden):  # type: ignore[no-untyped-def]
        for network, m in np.ndindex(hidden.shape[:2]):
            at_row = load(at_logits, (network, m), n_words)
            for unit in range(hidden.shape[2]):
                if hidden[network, m, unit] > 0:
                    row = network, unit
                    store(at_second, row, width, load(at_second, row, width) + at_row * hidden[network, m, unit])
                    at_hidden[network, m, unit] = total(at_row * load(second, row, width))

    return kernel
