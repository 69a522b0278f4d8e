"""Linear layers with their gradients, on BLAS. A bias is the weight of an input that is always 1."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from lewisgym.baselines.kernels.perceptron import NEVER, ONE, ZERO, exp, fast

binding.add_symbol("lewisgym_sgemm", get_cython_function_address("scipy.linalg.cython_blas", "sgemm"))


class Layer(NamedTuple):
    weights: np.ndarray
    """(inputs + 1, outputs)"""
    gradient: np.ndarray


@fast
def forward(layer: Layer, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Fill as many rows of `outputs` as `inputs` has."""
    depth, width = layer.weights.shape
    multiply(outputs, ZERO, inputs, 0, layer.weights, 0, len(inputs), depth, width)


@fast
def to_weights(layer: Layer, inputs: np.ndarray, at_outputs: np.ndarray) -> None:
    """Add to the layer's gradient."""
    height, width = layer.weights.shape
    multiply(layer.gradient, ONE, inputs, 1, at_outputs, 0, height, len(inputs), width)


@fast
def backward(layer: Layer, inputs: np.ndarray, at_outputs: np.ndarray, at_inputs: np.ndarray) -> None:
    """Add to the layer's gradient, and to that at its inputs."""
    to_weights(layer, inputs, at_outputs)
    width, depth = layer.weights.shape
    multiply(at_inputs, ONE, at_outputs, 0, layer.weights, 1, len(inputs), depth, width - 1)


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


@intrinsic
def multiply(typing, out, kept, left, turn_left, right, turn_right, height, depth, width):  # type: ignore[no-untyped-def]
    """Set a (height, width) corner of `out` to `kept` times itself plus a product, whose factors may be transposed."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte, whole = ir.IntType(8), ir.IntType(32)

        def by_address(value: Any) -> Any:
            return cgutils.alloca_once_value(builder, value)

        def matrix(index: int) -> list[Any]:
            array = context.make_array(signature.args[index])(context, builder, values[index])
            return [array.data, by_address(builder.trunc(builder.extract_value(array.shape, 1), whole))]

        turns = [builder.select(cgutils.is_true(builder, values[i]), byte(ord("T")), byte(ord("N"))) for i in (5, 3)]
        sizes = [builder.trunc(values[index], whole) for index in (8, 6, 7)]
        # BLAS reads columns where NumPy has rows, so the factors change places.
        arguments = [*map(by_address, [*turns, *sizes, ir.FloatType()(1)]), *matrix(4), *matrix(2)]
        arguments += [by_address(values[1]), *matrix(0)]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "lewisgym_sgemm"), arguments)

    return types.void(out, types.float32, left, types.intp, right, *[types.intp] * 4), generate
