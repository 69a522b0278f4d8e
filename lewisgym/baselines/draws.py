"""Chance inside compiled loops, one draw at a time. A generator is an array of one 64-bit word.

Unlike calls into NumPy's generators these can be inlined, which makes them several times cheaper.
"""

import math
from typing import Any

import numpy as np

from lewisgym.jit import called, inlined

NOT_NEGATIVE = 2**62 - 1
"""A mask that changes no index, and spares each use of one the test for counting from the end."""
LAYERS, TAIL_START, LAYER_AREA = 256, 3.6541528853610088, 0.004928673233974658
"""The ziggurat of Marsaglia and Tsang (2000): strips of equal area that cover half a bell curve."""


def _layer_widths() -> np.ndarray:
    widths = [LAYER_AREA / math.exp(-(TAIL_START**2) / 2), TAIL_START]
    while len(widths) < LAYERS:
        widths.append(math.sqrt(-2 * math.log(LAYER_AREA / widths[-1] + math.exp(-(widths[-1] ** 2) / 2))))
    return np.array([*widths, 0.0])


WIDTHS = _layer_widths()
HEIGHTS = np.exp(-(WIDTHS**2) / 2)


def generators(seeds: Any) -> np.ndarray:
    """(seeds, 1) a generator for each seed, at unrelated points of the cycle."""
    return _scramble(np.array(seeds, np.uint64)[:, None] + np.uint64(1))


@inlined
def _scramble(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def bits(rng: np.ndarray) -> np.uint64:
    """64 random bits, by SplitMix64 (Steele, Lea and Flood 2014)."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    return _scramble(rng[0])


@inlined
def uniform(rng: np.ndarray) -> float:
    """Draw a number in [0, 1)."""
    return float(np.int64(bits(rng) >> np.uint64(11))) * 2.0**-53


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
def exponential(rng: np.ndarray) -> float:
    return -math.log(1 - uniform(rng))


@inlined
def normal(rng: np.ndarray) -> float:
    while True:
        word = np.int64(bits(rng))
        layer = word & (LAYERS - 1)
        x = (word >> 11) * 2.0**-52 * WIDTHS[layer]
        if abs(x) < WIDTHS[layer + 1]:
            return x
        if layer == 0:
            return math.copysign(_normal_tail(rng), x)
        if HEIGHTS[layer] + uniform(rng) * (HEIGHTS[layer + 1] - HEIGHTS[layer]) < math.exp(-x * x / 2):
            return x


@called
def _normal_tail(rng: np.ndarray) -> float:
    while True:
        excess = exponential(rng) / TAIL_START
        if 2 * exponential(rng) > excess * excess:
            return TAIL_START + excess


@inlined
def gamma(rng: np.ndarray, shape: float) -> float:
    """Marsaglia and Tsang's (2000) method, for a shape of 1 or more."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(rng)
        root = 1 + c * x
        if root <= 0:
            continue
        v, u = root * root * root, uniform(rng)
        # The log of the chance to accept is above -x⁴ / (108 d min(1, root)), which mostly spares both logs.
        if x * x * x * x < 108 * d * min(1.0, root) * u or math.log(1 - u) < x * x / 2 + d * (1 - v + math.log(v)):
            return d * v


@inlined
def beta(rng: np.ndarray, a: float, b: float) -> float:
    x = gamma(rng, a)
    return x / (x + gamma(rng, b))
