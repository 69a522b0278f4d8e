"""Linear layers with their gradients. A bias is the weight of an input that is always 1.

The products are not left to BLAS, which spends a fifth of its time at these sizes on copying the factors.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lewisgym.baselines.kernels.lanes import LANES, load, store
from lewisgym.baselines.kernels.perceptron import NEVER, ONE, ZERO, exp, fast, five_rows, inlined

ROWS_AT_ONCE, ROUNDS_AT_ONCE = 50, 128
"""A product works on so many rows, and a weight's gradient sums so many, that they stay in the processor's cache."""
FIRST_LANES = np.tri(LANES + 1, LANES, -1, np.float32)
"""Row n has 1 in its first n lanes."""


class Layer(NamedTuple):
    weights: np.ndarray
    """(inputs + 1, outputs)"""
    gradient: np.ndarray
    transposed: np.ndarray
    """(outputs, inputs) the weights as `transpose` last found them."""


def zeros(*shape: int) -> np.ndarray:
    """Return an array that products can use: it is aligned, and whole lanes may be read and put back past its end."""
    room = np.zeros(math.prod(shape) + 2 * LANES, np.float32)
    return room[-room.ctypes.data // room.itemsize % LANES :][: math.prod(shape)].reshape(shape)


@fast
def forward(layer: Layer, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Fill as many rows of `outputs` as `inputs` has."""
    multiply(outputs, ZERO, inputs[:, : len(layer.weights)], layer.weights, layer.weights.shape[1])


@fast
def to_weights(layer: Layer, inputs: np.ndarray, at_outputs: np.ndarray) -> None:
    """Add to the layer's gradient."""
    height, width = layer.weights.shape
    for first in range(0, len(inputs), ROUNDS_AT_ONCE):
        multiply(layer.gradient, ONE, inputs[first : first + ROUNDS_AT_ONCE, :height].T, at_outputs[first:], width)


@fast
def transpose(layer: Layer) -> None:
    for first in range(0, layer.transposed.shape[1], LANES):
        for output in range(len(layer.transposed)):
            for input in range(first, min(first + LANES, layer.transposed.shape[1])):
                layer.transposed[output, np.uint64(input)] = layer.weights[np.uint64(input), output]


@fast
def backward(layer: Layer, inputs: np.ndarray, at_outputs: np.ndarray, at_inputs: np.ndarray) -> None:
    """Add to the layer's gradient, and to that at its inputs. It needs `transpose` after each change of the weights."""
    to_weights(layer, inputs, at_outputs)
    depth, width = layer.transposed.shape
    multiply(at_inputs, ONE, at_outputs[: len(inputs), :depth], layer.transposed, width)


@fast
def multiply(out: np.ndarray, kept: np.float32, left: np.ndarray, right: np.ndarray, width: int) -> None:
    """Set the first `width` columns of `out` to `kept`, which is 0 or 1, times themselves plus `left` times `right`.

    `left` decides the other sizes, and may have any layout. `out` and `right` must come from `zeros`.
    """
    last = len(left) - 1
    for first in range(0, len(left), ROWS_AT_ONCE):
        for column in range(0, width, LANES):
            for row in range(first, min(first + ROWS_AT_ONCE, len(left)), 5):
                sums = five_rows(left, right, row, column)
                for offset in range(5):
                    _put(out, row + offset, last, column, width, kept, sums[offset])


@inlined
def _put(out: np.ndarray, row: int, last: int, column: int, width: int, kept: np.float32, sums: Any) -> None:
    """Write the sums that lie within the product, and leave whatever lies past its last row or its width."""
    if row > last:
        return
    if column + LANES > width:
        inside = load(FIRST_LANES, width - column, 0)
        sums = sums * inside + load(out, row, column) * (ONE - (ONE - kept) * inside)
    elif kept:
        sums += load(out, row, column)
    store(out, row, column, sums)


@fast
def softmax(logs: np.ndarray, probabilities: np.ndarray, bounds: np.ndarray) -> None:
    """Turn logits into log-probabilities, and fill in the probabilities, between each two `bounds` of a row."""
    for row in range(len(logs)):
        for group in range(len(bounds) - 1):
            own, top = logs[row, bounds[group] : bounds[group + 1]], NEVER
            for i in range(len(own)):
                top = max(top, own[i])
            for i in range(len(own)):
                own[i] -= top
    flat, powers = logs.reshape(-1), probabilities.reshape(-1)
    for i in range(len(flat)):
        powers[i] = exp(flat[i])
    for row in range(len(logs)):
        for group in range(len(bounds) - 1):
            own, total = logs[row, bounds[group] : bounds[group + 1]], ZERO
            shares = probabilities[row, bounds[group] : bounds[group + 1]]
            for i in range(len(own)):
                total += shares[i]
            scale, shift = ONE / total, np.log(total)
            for i in range(len(own)):
                shares[i] *= scale
                own[i] -= shift


@fast
def dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    """Keep four sums, so that no addition waits for the one before."""
    whole, a, b, c, d = len(left) // 4, ZERO, ZERO, ZERO, ZERO
    for i in range(whole):
        a, b = a + left[4 * i] * right[4 * i], b + left[4 * i + 1] * right[4 * i + 1]
        c, d = c + left[4 * i + 2] * right[4 * i + 2], d + left[4 * i + 3] * right[4 * i + 3]
    for i in range(4 * whole, len(left)):
        a += left[i] * right[i]
    return (a + b) + (c + d)


@fast
def add(total: np.ndarray, term: np.ndarray) -> None:
    for i in range(len(term)):
        total[i] += term[i]


@fast
def assign(copy: np.ndarray, original: np.ndarray) -> None:
    for i in range(len(original)):
        copy[i] = original[i]


@fast
def clear(table: np.ndarray) -> None:
    flat = table.reshape(-1)
    for i in range(len(flat)):
        flat[i] = 0
