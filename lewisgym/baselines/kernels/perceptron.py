"""A network with one hidden layer, its gradient and Adam, for the compiled loops.

At these sizes a call to BLAS or to autograd costs more than the arithmetic. Rows are padded to whole vectors, and a
bias is the weight of a constant unit. `at_x` is the loss's gradient at x.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from lewisgym import jit
from lewisgym.baselines.kernels import lanes
from lewisgym.baselines.kernels.lanes import LANES, load, store

ZERO, ONE = np.float32(0), np.float32(1)
"""Python's own numbers would turn the arithmetic into float64."""
NEVER = np.float32(-1e30)
"""The logit of the outputs that only pad a row."""
SIGMOID, RELU, TANH = range(3)

FAST_MATH = {"contract", "nsz", "nnan"}
"""Sums keep their order, since several kernels share these helpers and must round alike."""
fast = jit.helper(fastmath=FAST_MATH, _nrt=False, no_cfunc_wrapper=True)
inlined = jit.helper(fastmath=FAST_MATH, _nrt=False, no_cfunc_wrapper=True, forceinline=True)
fast_loop = jit.cached(fastmath=FAST_MATH, _nrt=False, no_cfunc_wrapper=True)


class Perceptron(NamedTuple):
    """Holds a network's weights, Adam's state, and room for a batch."""

    state: np.ndarray
    """(4, weights) the weights, their gradient, and Adam's two means. The next four are views of it."""
    first: np.ndarray
    second: np.ndarray
    at_first: np.ndarray
    at_second: np.ndarray
    inputs: np.ndarray
    """(rows, inputs + 1), whose last column is 1 if the first layer has a bias."""
    words: np.ndarray
    """(rows,) the input that is 1, which stands for one-hot `inputs`; empty for any other kind."""
    hidden: np.ndarray
    at_hidden: np.ndarray
    outputs: np.ndarray
    """(rows, padded outputs) the logits, which the caller turns into the gradient at them."""
    sums: np.ndarray
    """(rows, padded vectors) the running sum of a row's probabilities before each of its vectors."""
    first_transposed: np.ndarray
    second_transposed: np.ndarray
    n_outputs: int
    activation: int


def adopt(module: Any, rows: int, one_hot: bool = False) -> Perceptron:
    """Move a module's weights into padded arrays. It goes on using them, so it sees every step."""
    lower, upper = module[0], module[-1]
    n_inputs, units, n_outputs = lower.in_features, lower.out_features, upper.out_features
    shapes = (n_inputs + 1, _padded(units + 1)), (units + 1, _padded(n_outputs))
    state = aligned_zeros(4, sum(map(math.prod, shapes)))
    first, second, at_first, at_second = (
        part.reshape(shape)
        for flat in state[:2]
        for part, shape in zip(np.split(flat, [math.prod(shapes[0])]), shapes, strict=True)
    )
    second[-1, n_outputs:] = NEVER
    for layer, table in ((lower, first[:, :units]), (upper, second[:, :n_outputs])):
        for weights, view in ((layer.weight, table[:-1].T), (layer.bias, table[-1])):
            if weights is not None:
                weights.data = torch.from_numpy(view).copy_(weights.data)
    inputs, hidden, at_hidden = (aligned_zeros(rows, width) for width in (n_inputs + 1, *[first.shape[1]] * 2))
    transposed = aligned_zeros(units, _padded(n_inputs)), aligned_zeros(n_outputs, first.shape[1])
    inputs[:, -1] = lower.bias is not None
    activation = [nn.Sigmoid, nn.ReLU, nn.Tanh].index(type(module[1]))
    batch = inputs, np.zeros(rows * one_hot, np.int64), hidden, at_hidden, *room_for_outputs(rows, n_outputs)
    return Perceptron(state, first, second, at_first, at_second, *batch, *transposed, n_outputs, activation)


def room_for_outputs(rows: int, n_outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a perceptron's `outputs` and `sums`."""
    vectors = _padded(n_outputs) // LANES
    sums = aligned_zeros(rows, _padded(vectors))
    sums[:, vectors:] = -NEVER
    return aligned_zeros(rows, vectors * LANES), sums


def aligned_zeros(*shape: int) -> np.ndarray:
    """Return float32 zeros that start on a cache line, as torch's do, so that no lanes lie across two."""
    return torch.zeros(shape, dtype=torch.float32).numpy()


def _padded(size: int) -> int:
    return -(-size // LANES) * LANES


@fast
def read_in(net: Perceptron, inputs: np.ndarray) -> None:
    for row in range(len(inputs)):
        for column in range(net.inputs.shape[1] - 1):
            net.inputs[row, column] = inputs[row, column]


@fast
def activate(net: Perceptron, rows: int) -> None:
    """Fill the first rows of `hidden` from those of `inputs`."""
    if len(net.words):
        for row in range(rows):
            for column in range(0, net.first.shape[1], LANES):
                bias = net.inputs[0, -1] * load(net.first, len(net.first) - 1, column)
                store(net.hidden, row, column, load(net.first, net.words[row], column) + bias)
    else:
        product(net.hidden, net.inputs[:rows], net.first)
    hidden = net.hidden[:rows].reshape(-1)
    if net.activation == RELU:
        for i in range(len(hidden)):
            hidden[i] = max(hidden[i], ZERO)
    else:
        stretch = ONE + np.float32(net.activation == TANH)  # tanh(x) = 2 sigmoid(2x) - 1
        for i in range(len(hidden)):
            hidden[i] = stretch * sigmoid(stretch * hidden[i]) - (stretch - ONE)


@fast
def read_out(net: Perceptron, rows: int) -> None:
    """Fill the first rows of `outputs` from those of `hidden`."""
    units = len(net.second)
    for row in range(rows):
        net.hidden[row, units - 1] = 1
    product(net.outputs, net.hidden[:rows, :units], net.second)


@fast
def backward(net: Perceptron, rows: int, gain: float) -> None:
    """Set the gradient, from that in `outputs`. Dropout has scaled the units that it kept by `gain`."""
    units = len(net.second)
    product(net.at_second, net.hidden[:rows, :units].T, net.outputs)
    if 3 * rows < net.n_outputs:  # Few long rows do not repay a transposed copy.
        _dots(net.at_hidden, net.outputs[:rows], net.second[:-1])
    else:
        _transpose(net.second_transposed, net.second[:-1, : net.n_outputs])
        product(net.at_hidden, net.outputs[:rows, : net.n_outputs], net.second_transposed)
    hidden, at_hidden = net.hidden[:rows].reshape(-1), net.at_hidden[:rows].reshape(-1)
    if net.activation == RELU:
        for i in range(len(hidden)):
            at_hidden[i] *= np.float32(gain) if hidden[i] > 0 else ZERO
    else:
        shift = np.float32(net.activation == TANH)
        for i in range(len(hidden)):
            at_hidden[i] *= (shift + hidden[i]) * (ONE - hidden[i])
    if not len(net.words):
        product(net.at_first, net.inputs[:rows].T, net.at_hidden)
        return
    net.state[1, : net.at_first.size] = 0
    for row in range(rows):
        for column in range(0, net.first.shape[1], LANES):
            own = load(net.at_hidden, row, column)
            add(net.at_first, net.words[row], column, own)
            add(net.at_first, len(net.first) - 1, column, net.inputs[0, -1] * own)


@fast
def back_to_inputs(net: Perceptron, at_inputs: np.ndarray) -> None:
    """Fill (rows, padded inputs) with the gradient at the inputs, after `backward`."""
    _transpose(net.first_transposed, net.first[:-1, : len(net.first_transposed)])
    product(at_inputs, net.at_hidden[:, : len(net.first_transposed)], net.first_transposed)


@fast
def adam(net: Perceptron, step: float, learning_rate: float) -> None:
    adam_on(net.state[0], net.state[1], net.state[2], net.state[3], step, learning_rate)


@inlined
def adam_on(weights: Any, gradient: Any, mean: Any, square: Any, step: float, learning_rate: float) -> None:
    rate, correction = np.float32(learning_rate / (1 - 0.9**step)), np.float32((1 - 0.999**step) ** -0.5)
    for i in range(len(weights)):
        own_mean = mean[i] + np.float32(0.1) * (gradient[i] - mean[i])
        own_square = square[i] + np.float32(0.001) * (gradient[i] * gradient[i] - square[i])
        mean[i], square[i] = own_mean, own_square
        weights[i] -= rate * own_mean / (np.sqrt(own_square) * correction + np.float32(1e-8))


@fast
def softmax(table: np.ndarray) -> None:
    """Turn each padded row of logits into probabilities."""
    for row in range(len(table)):
        tops = load(table, row, 0)
        for column in range(LANES, table.shape[1], LANES):
            tops = lanes.maximum(tops, load(table, row, column))
        top = lanes.largest(tops)
        for column in range(0, table.shape[1], LANES):
            store(table, row, column, load(table, row, column) - top)
    flat = table.reshape(-1)
    for i in range(len(flat)):
        flat[i] = exp(flat[i])
    for row in range(len(table)):
        sums = load(table, row, 0)
        for column in range(LANES, table.shape[1], LANES):
            sums += load(table, row, column)
        scale(table, row, ONE / lanes.total(sums))


@inlined
def scale(table: np.ndarray, row: int, factor: np.float32) -> None:
    for column in range(0, table.shape[1], LANES):
        store(table, row, column, factor * load(table, row, column))


@inlined
def add(table: np.ndarray, row: int, column: int, values: Any) -> None:
    store(table, row, column, load(table, row, column) + values)


@fast
def accumulate(net: Any, rows: int) -> None:
    """Fill the first rows of `sums` from the probabilities in `outputs`."""
    for row in range(rows):
        running = ZERO
        for vector in range(1, net.outputs.shape[1] // LANES):
            running += lanes.total(load(net.outputs, row, (vector - 1) * LANES))
            net.sums[row, vector] = running


@inlined
def sample(net: Any, row: int, uniform: np.float32) -> int:
    """Return the first output at which a row's running sum passes `uniform`, after `accumulate`."""
    vector = -1  # Counting takes no branch on chance, and so beats a search.
    for column in range(0, net.sums.shape[1], LANES):
        vector += lanes.count_within(load(net.sums, row, column), uniform)
    sums = lanes.running_sums(load(net.outputs, row, vector * LANES))
    within = lanes.count_within(sums, uniform - net.sums[row, vector])
    return min(vector * LANES + within, net.n_outputs - 1)


@fast
def sigmoid(x: np.float32) -> np.float32:
    return ONE / (ONE + exp(min(-x, np.float32(88))))


@fast
def exp(x: np.float32) -> np.float32:
    """Return 2ⁿ times a Taylor series, which unlike `math.exp` the compiler can vectorize. Below -88 it is 0."""
    x = max(x, np.float32(-88)) * np.float32(1 / math.log(2))
    whole = np.floor(x + np.float32(0.5))
    rest, series = (x - whole) * np.float32(math.log(2)), np.float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(coefficient)
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@fast
def product(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Set the first rows of `out` to `left` times the first rows of `right`. Only `left` may have any layout."""
    last = len(left) - 1
    for first in range(0, len(left), 5):
        for column in range(0, right.shape[1], LANES):
            sums = five_rows(left, right, first, column)
            for offset in range(5):
                store(out, min(first + offset, last), column, sums[offset])


@inlined
def five_rows(left: np.ndarray, right: np.ndarray, a: int, column: int) -> tuple[Any, ...]:
    """Return a product's lanes at a column, for as many rows as fill the registers. Past the last, it is repeated."""
    last = len(left) - 1
    b, c, d, e = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last)
    sum_a = sum_b = sum_c = sum_d = sum_e = lanes.spread(0)
    for inner in range(left.shape[1]):
        factors = load(right, inner, column)
        sum_a += left[np.uint64(a), inner] * factors
        sum_b += left[np.uint64(b), inner] * factors
        sum_c += left[np.uint64(c), inner] * factors
        sum_d += left[np.uint64(d), inner] * factors
        sum_e += left[np.uint64(e), inner] * factors
    return sum_a, sum_b, sum_c, sum_d, sum_e


@fast
def _dots(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Set the corner of `out` to `left` times the transpose of `right`, five rows of that at a time."""
    last = len(right) - 1
    for a in range(0, len(right), 5):
        b, c, d, e = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last)
        for row in range(len(left)):
            sum_a = sum_b = sum_c = sum_d = sum_e = lanes.spread(0)
            for column in range(0, left.shape[1], LANES):
                factors = load(left, row, column)
                sum_a += factors * load(right, a, column)
                sum_b += factors * load(right, b, column)
                sum_c += factors * load(right, c, column)
                sum_d += factors * load(right, d, column)
                sum_e += factors * load(right, e, column)
            out[row, a], out[row, b], out[row, c] = lanes.total(sum_a), lanes.total(sum_b), lanes.total(sum_c)
            out[row, d], out[row, e] = lanes.total(sum_d), lanes.total(sum_e)


@fast
def _transpose(out: np.ndarray, table: np.ndarray) -> None:
    for row in range(len(table)):
        for column in range(table.shape[1]):
            out[column, row] = table[row, column]
