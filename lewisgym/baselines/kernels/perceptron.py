"""A network with one hidden layer, its gradient and Adam, for the compiled loops.

At these sizes a call to BLAS or to autograd costs more than the arithmetic. Rows are padded to whole vectors, and a
bias is the weight of a constant unit. `at_x` is the loss's gradient at x.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from torch import nn

from lewisgym import jit

LANES, TILE_ROWS = 16, 5
ZERO, ONE = np.float32(0), np.float32(1)
"""Python's own numbers would turn the arithmetic into float64."""
NEVER = np.float32(-1e30)
"""The logit of the outputs that only pad a row."""
SIGMOID, RELU, TANH = range(3)

FAST_MATH = {"contract", "nsz", "nnan"}
"""Sums keep their order, since several kernels share these helpers and must round alike."""
fast = jit.helper(fastmath=FAST_MATH, _nrt=False, no_cfunc_wrapper=True)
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
    hidden: np.ndarray
    at_hidden: np.ndarray
    outputs: np.ndarray
    """(rows, padded outputs) the logits, which the caller turns into the gradient at them."""
    first_transposed: np.ndarray
    second_transposed: np.ndarray
    n_outputs: int
    activation: int


def adopt(module: Any, rows: int) -> Perceptron:
    """Move a module's weights into padded arrays. It goes on using them, so it sees every step."""
    lower, upper = module[0], module[-1]
    n_inputs, units, n_outputs = lower.in_features, lower.out_features, upper.out_features
    shapes = (n_inputs + 1, _padded(units + 1)), (units + 1, _padded(n_outputs))
    state = np.zeros((4, sum(map(math.prod, shapes))), np.float32)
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
    sizes = (rows, n_inputs + 1), *[(rows, first.shape[1])] * 2, (rows, second.shape[1])
    transposed = (units, _padded(n_inputs)), (n_outputs, first.shape[1])
    inputs, *room = (np.zeros(size, np.float32) for size in (*sizes, *transposed))
    inputs[:, -1] = lower.bias is not None
    activation = [nn.Sigmoid, nn.ReLU, nn.Tanh].index(type(module[1]))
    return Perceptron(state, first, second, at_first, at_second, inputs, *room, n_outputs, activation)  # type: ignore[call-arg, arg-type]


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
    for output in range(net.n_outputs):
        for unit in range(units - 1):
            net.second_transposed[output, unit] = net.second[unit, output]
    product(net.at_hidden, net.outputs[:rows, : net.n_outputs], net.second_transposed)
    hidden, at_hidden = net.hidden[:rows].reshape(-1), net.at_hidden[:rows].reshape(-1)
    if net.activation == RELU:
        for i in range(len(hidden)):
            at_hidden[i] *= np.float32(gain) if hidden[i] > 0 else ZERO
    else:
        shift = np.float32(net.activation == TANH)
        for i in range(len(hidden)):
            at_hidden[i] *= (shift + hidden[i]) * (ONE - hidden[i])
    product(net.at_first, net.inputs[:rows].T, net.at_hidden)


@fast
def back_to_inputs(net: Perceptron, at_inputs: np.ndarray) -> None:
    """Fill (rows, padded inputs) with the gradient at the inputs, after `backward`."""
    for column in range(len(net.first) - 1):
        for unit in range(len(net.first_transposed)):
            net.first_transposed[unit, column] = net.first[column, unit]
    product(at_inputs, net.at_hidden[:, : len(net.first_transposed)], net.first_transposed)


@fast
def adam(net: Perceptron, step: float, learning_rate: float) -> None:
    weights, gradient, mean, square = net.state[0], net.state[1], net.state[2], net.state[3]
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
        top = largest(table, row)
        for column in range(table.shape[1]):
            table[row, column] -= top
    flat = table.reshape(-1)
    for i in range(len(flat)):
        flat[i] = exp(flat[i])
    for row in range(len(table)):
        total = ZERO
        for start in range(0, table.shape[1], LANES):
            total += _lanes_sum(table, row, start)
        for column in range(table.shape[1]):
            table[row, column] *= ONE / total


@fast
def sample(net: Perceptron, row: int, uniform: np.float32) -> int:
    """Return the first output at which a row's running sum passes `uniform`."""
    start = 0
    while start + LANES < net.n_outputs:
        passed = _lanes_sum(net.outputs, row, start)
        if passed > uniform:
            break
        start, uniform = start + LANES, uniform - passed
    found = start
    for column in range(start, min(start + LANES, net.n_outputs) - 1):
        uniform -= net.outputs[row, np.uint64(column)]
        found += uniform >= 0
    return found


@fast
def _lanes_sum(table: np.ndarray, row: int, start: int) -> np.float32:
    total = ZERO
    for first in range(0, LANES, 4):
        at = np.uint64(start + first)
        pairs = (
            table[row, at] + table[row, at + np.uint64(1)],
            table[row, at + np.uint64(2)] + table[row, at + np.uint64(3)],
        )
        total += pairs[0] + pairs[1]
    return total


@fast
def largest(table: np.ndarray, row: int) -> np.float32:
    top = NEVER
    for column in range(table.shape[1]):
        top = max(top, table[row, column])
    return top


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
    for column in range(0, right.shape[1], LANES):
        for row in range(0, len(left), TILE_ROWS):
            _tile(out, left, right, row, column)


@intrinsic
def _tile(typing: Any, out: Any, left: Any, right: Any, row: Any, column: Any) -> Any:
    """Compute one tile of a product in vector registers, which the compiler does not do for plain loops."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, vector = signature.args, ir.VectorType(ir.FloatType(), LANES)
        arrays = [context.make_array(kinds[index])(context, builder, values[index]) for index in range(3)]
        height, depth = cgutils.unpack_tuple(builder, arrays[1].shape)

        def pointer(array: int, *indices: Any, to: Any = vector) -> Any:
            entry = cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], indices)
            return builder.bitcast(entry, to.as_pointer())

        # Past the last row, a tile computes that one again.
        rows = [builder.add(values[3], height.type(offset)) for offset in range(TILE_ROWS)]
        last = builder.sub(height, height.type(1))
        rows = [builder.select(builder.icmp_signed("<", own, last), own, last) for own in rows]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            lanes = builder.load(pointer(2, loop.index, values[4]), align=4)
            for own, total in zip(rows, sums, strict=True):
                factor = builder.load(pointer(1, own, loop.index, to=ir.FloatType()))
                factors = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
                factors = builder.shuffle_vector(factors, factors, ir.VectorType(ir.IntType(32), LANES)(None))
                term = builder.fmul(factors, lanes, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for own, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), pointer(0, own, values[4]), align=4)

    return types.void(out, left, right, types.intp, types.intp), generate
