"""A step of `reinforce` on color beside the same rule as an expert writes it in JAX."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp

import lewisgym
from benchmarks import Row, seconds
from benchmarks.networks import per_seed

SEEDS, STEPS, PHASE_STEPS, BATCH, HIDDEN, LEARNING_RATE = 64, 10_000, 1000, 50, 25, 0.005


def jax_phase(n_words: int) -> Callable[[jax.Array], Any]:
    """Return a compiled phase for many seeds: `vmap` over seeds, `scan` over steps, the listener once per word."""
    game = lewisgym.game("Color-v0", n_words=n_words)
    need, features, payoff = map(jnp.asarray, (game.cumulative_need, game.features, game.payoff))

    def linear(key: jax.Array, n_inputs: int, n_outputs: int) -> tuple[jax.Array, jax.Array]:
        table = jax.random.uniform(key, (n_inputs + 1, n_outputs), minval=-1) / math.sqrt(n_inputs)
        return table[1:], table[0]

    def choose(sums: jax.Array, uniform: jax.Array) -> jax.Array:
        return (sums[:, :-1] < uniform[:, None]).sum(-1)

    def loss(weights: Any, target: jax.Array, uniform: jax.Array, baseline: jax.Array) -> tuple[jax.Array, jax.Array]:
        (first, first_bias), (second, second_bias), embedding, (out, out_bias) = weights
        speech = jax.nn.log_softmax(jax.nn.sigmoid(features[target] @ first + first_bias) @ second + second_bias)
        belief = jax.nn.log_softmax(jax.nn.sigmoid(embedding) @ out + out_bias)
        word = choose(jnp.exp(speech).cumsum(-1), uniform[0])
        # Among 22 runs of 15 chips, and then within one: XLA's long running sums would double the time of a step.
        runs = jnp.exp(belief).reshape(n_words, 22, 15)
        sums = runs.sum(-1).cumsum(-1)[word]
        run = choose(sums, uniform[1])
        own = runs[word, run]
        guess = 15 * run + choose(own.cumsum(-1), uniform[1] - sums[jnp.arange(BATCH), run] + own.sum(-1))
        reward = payoff[target, guess]
        return -((reward - baseline) * (speech[jnp.arange(BATCH), word] + belief[word, guess])).mean(), reward.mean()

    def step(state: Any, drawn: Any) -> tuple[Any, jax.Array]:
        (weights, mean, square, baseline), (count, target, uniform) = state, drawn
        gradient, reward = jax.grad(loss, has_aux=True)(weights, target, uniform, baseline)
        mean = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, mean, gradient)
        square = jax.tree.map(lambda old, new: 0.999 * old + 0.001 * new**2, square, gradient)
        rate, correction = LEARNING_RATE / (1 - 0.9**count), (1 - 0.999**count) ** -0.5
        weights = jax.tree.map(lambda w, m, s: w - rate * m / (jnp.sqrt(s) * correction + 1e-8), weights, mean, square)
        return (weights, mean, square, baseline + (reward - baseline) / count), reward

    def phase(key: jax.Array) -> Any:
        keys = jax.random.split(key, 5)
        speaker = linear(keys[0], 3, HIDDEN), linear(keys[1], HIDDEN, n_words)
        weights = *speaker, jax.random.normal(keys[2], (n_words, HIDDEN)), linear(keys[3], HIDDEN, game.n_meanings)
        uniform = jax.random.uniform(keys[4], (PHASE_STEPS, 3, BATCH))
        drawn = jnp.arange(1.0, PHASE_STEPS + 1), jnp.searchsorted(need, uniform[:, 0]), uniform[:, 1:]
        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(step, (weights, zeros, zeros, 0.0), drawn)

    return jax.jit(jax.vmap(phase))


def jax_step(n_words: int, seeds: int) -> float:
    """Return the seconds for a step of one seed, without the time to compile."""
    keys = jax.random.split(jax.random.key(0), seeds)
    phase = jax_phase(n_words).lower(keys).compile()
    return seconds(lambda: jax.block_until_ready(phase(keys)), seeds * PHASE_STEPS, repeats=2, warm_up=False)


def rows() -> Iterator[Row]:
    ours = per_seed("Color-v0", "reinforce", SEEDS, "steps", STEPS)
    theirs = min(jax_step(10, seeds) for seeds in (16, SEEDS))
    yield Row("A step of `reinforce` on color, per seed", ours, "Expert JAX", theirs, 2.5)
