"""Random numbers for the compiled agents, several times cheaper than calls into NumPy's generator.

The state is four unsigned words in an array, which every draw advances.
"""

import functools
import math

import numba
import numpy as np

# Kernels allocate nothing, so they can go without reference counting, which would cost more than their work.
_compiled = functools.partial(numba.njit, cache=True, error_model="numpy", _nrt=False)
kernel = _compiled()
inlined = _compiled(forceinline=True)
vectorized = _compiled(fastmath={"nnan", "nsz"})
"""Lets a maximum be taken several entries at a time."""

LAYERS, TAIL_START, LAYER_AREA = 256, 3.6541528853610088, 0.004928673233974658
"""The ziggurat of Marsaglia and Tsang (2000): strips of equal area that cover half a bell curve."""


def _layer_widths() -> np.ndarray:
    widths = [LAYER_AREA / math.exp(-(TAIL_START**2) / 2), TAIL_START]
    while len(widths) < LAYERS:
        widths.append(math.sqrt(-2 * math.log(LAYER_AREA / widths[-1] + math.exp(-(widths[-1] ** 2) / 2))))
    return np.array([*widths, 0.0])


WIDTHS = _layer_widths()
HEIGHTS = np.exp(-(WIDTHS**2) / 2)


@inlined
def bits(state: np.ndarray) -> np.int64:
    """64 random bits, by Doty-Humphrey's SFC64, as in `numpy.random.SFC64`."""
    a, b, c, count = state[0], state[1], state[2], state[3]
    result = a + b + count
    state[0] = b ^ (b >> np.uint64(11))
    state[1] = c + (c << np.uint64(3))
    state[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + result
    state[3] = count + np.uint64(1)
    return np.int64(result)


@inlined
def uniform(state: np.ndarray) -> float:
    """On [0, 1)."""
    return float(bits(state) & (2**53 - 1)) * 2.0**-53


@inlined
def integer(state: np.ndarray, n: int) -> int:
    return int(uniform(state) * n)


@inlined
def exponential(state: np.ndarray) -> float:
    return -math.log(1 - uniform(state))


@inlined
def normal(state: np.ndarray) -> float:
    while True:
        word = bits(state)
        layer = word & (LAYERS - 1)
        x = (word >> 11) * 2.0**-52 * WIDTHS[layer]
        if abs(x) < WIDTHS[layer + 1]:
            return x
        if layer == 0:
            return math.copysign(_normal_tail(state), x)
        if HEIGHTS[layer] + uniform(state) * (HEIGHTS[layer + 1] - HEIGHTS[layer]) < math.exp(-x * x / 2):
            return x


@kernel
def _normal_tail(state: np.ndarray) -> float:
    while True:
        excess = exponential(state) / TAIL_START
        if 2 * exponential(state) > excess * excess:
            return TAIL_START + excess


@inlined
def gamma(state: np.ndarray, shape: float) -> float:
    """Marsaglia and Tsang's (2000) method, for a shape of 1 or more."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(state)
        root = 1 + c * x
        if root <= 0:
            continue
        v, u = root * root * root, uniform(state)
        # The log of the chance to accept is above -x⁴ / (108 d min(1, root)), which mostly spares both logs.
        if x * x * x * x < 108 * d * min(1.0, root) * u or math.log(1 - u) < x * x / 2 + d * (1 - v + math.log(v)):
            return d * v


@inlined
def beta(state: np.ndarray, a: float, b: float) -> float:
    x = gamma(state, a)
    return x / (x + gamma(state, b))
