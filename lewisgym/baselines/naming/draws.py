"""Chance inside compiled loops, one draw at a time. A generator is an array of one 64-bit word."""

from typing import Any

import numpy as np

from lewisgym.games.network import Network
from lewisgym.metrics.jit import inlined

NOT_NEGATIVE = 2**62 - 1
"""A mask that changes no index, and spares each use of one the test for counting from the end."""


def generators(seeds: Any) -> np.ndarray:
    """(seeds, 1) a generator for each seed, at unrelated points of the cycle."""
    return _scramble(np.array(seeds, np.uint64)[:, None] + np.uint64(1))


@inlined
def _scramble(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def uniform(rng: np.ndarray) -> float:
    """In [0, 1), by SplitMix64 (Steele, Lea and Flood 2014). Unlike NumPy's generators, it can be inlined."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(_scramble(rng[0]) >> np.uint64(11))) * 2.0**-53


@inlined
def below(rng: np.ndarray, n: int) -> int:
    return int(uniform(rng) * n) & NOT_NEGATIVE


@inlined
def locate(weights: np.ndarray, n: int, target: float) -> int:
    """The first of n weights whose running sum passes `target`. It counts, as a branch would be mispredicted."""
    index = 0
    for option in range(n - 1):
        target -= weights[option]
        index += target >= 0
    return index & NOT_NEGATIVE


@inlined
def meet(rng: np.ndarray, network: Network, n: int, vacancy: int) -> tuple[int, int]:
    """One draw of `PopulationGame.meetings`. `vacancy` is the newcomer's place, or -1 in a closed population."""
    if not len(network.speakers):
        if vacancy >= 0:
            return below(rng, n), vacancy
        speaker, hearer = below(rng, n), below(rng, n - 1)
        return speaker, hearer + (hearer >= speaker)
    low, high = 0, len(network.speakers)
    if vacancy >= 0:
        low, high = network.starts[vacancy], network.starts[vacancy + 1]
        if below(rng, high - low + 1) == 0:
            return vacancy, vacancy
    edge = _edge(network.cumulative, low, high, uniform(rng))
    return network.speakers[edge], network.hearers[edge]


@inlined
def _edge(shares: np.ndarray, low: int, high: int, draw: float) -> int:
    """Bisection, after a first guess that is right if the weights are equal."""
    target = shares[low] + draw * (shares[high] - shares[low])
    guess = low + int(draw * (high - low))
    if shares[guess] <= target < shares[guess + 1]:
        return guess
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if shares[middle] <= target else (low, middle)
    return low
