"""A recurrent player and its gradient, on the tree of a batch's prefixes.

Rounds that have read the same so far share a node, and so one state and one product. The gates' part that comes from
the symbol is a row of a table. `at_x` is the loss's gradient at x.
"""

from typing import Any, NamedTuple

import numpy as np
import torch

from lewisgym.baselines.kernels.lanes import LANES
from lewisgym.baselines.kernels.messages import layers
from lewisgym.baselines.kernels.messages.layers import Layer, add, clear, zeros
from lewisgym.baselines.kernels.perceptron import ONE, fast, sigmoid

TWO = np.float32(2)


class Recurrent(NamedTuple):
    """Holds a player's weights, Adam's state, and room for a batch."""

    state: np.ndarray
    """(4, weights) the weights, their gradient, and Adam's two means. The layers are views of it."""
    embedding: Layer
    of_input: Layer
    of_state: Layer
    output: Layer
    first: Layer
    """The speaker's map from the features to its first state."""
    table: Layer
    """Its weights are (symbols, gates), what each symbol gives the gates, and then a level's relaxed symbols."""
    product: np.ndarray
    """(batch, gates) what a level's states give the gates, or the gradient there."""
    hidden: np.ndarray
    """(nodes, units + padding), where the first that pads is 1."""
    at_hidden: np.ndarray
    memory: np.ndarray
    """(nodes, units) of an LSTM, and empty for a GRU."""
    at_memory: np.ndarray
    gates: np.ndarray
    """(nodes + 1, 4, units) what the gradient needs. The last is room to work in."""
    parent: np.ndarray
    symbol: np.ndarray
    """(nodes,) each node's row of `table`."""
    starts: np.ndarray
    """(levels + 1,) each level's first node. Level 0 has read nothing."""
    path: np.ndarray
    """(levels, batch) each round's node, or -1 once its message has ended."""
    child: np.ndarray
    """(batch, symbols) is -1 except while a level grows."""


def adopt(player: Any, batch: int, length: int, relaxed: bool) -> Recurrent:
    """Move a player's weights into one array. It goes on using them, so it sees every step."""
    (n_symbols, size), speaks = player.embedding.shape, hasattr(player, "output")
    linear = [player.cell.of_input, player.cell.of_state, *([player.output] if speaks else []), player.core]
    shapes = [(n_symbols, size + 1), *((own.in_features + 1, own.out_features) for own in linear), (0, 0)][:5]
    ends = np.cumsum([-(-height * width // LANES) * LANES for height, width in shapes])
    state = zeros(4, ends[-1])
    parts = []
    for own, (height, width) in zip(np.split(state, ends[:-1], axis=1), shapes, strict=True):
        values, gradient = (flat[: height * width].reshape(height, width) for flat in own[:2])
        parts.append(Layer(values, gradient, zeros(width, max(height - 1, 0))))
    parts[0].weights[:, -1] = 1
    views = [(player.embedding, parts[0].weights[:, :-1])]
    for layer, part in zip(linear, parts[1:], strict=False):
        views += [(layer.weight, part.weights[:-1].T), (layer.bias, part.weights[-1])]
    for weights, view in views:
        weights.data = torch.from_numpy(view).copy_(weights.data)

    units, n_gates, nodes = linear[1].in_features, linear[1].out_features, batch * (length + 1)
    values, gradient = zeros(2, n_symbols + relaxed * batch, n_gates)
    table = Layer(values, gradient, zeros(n_gates, relaxed * (n_symbols - speaks)))
    sizes = [(batch, n_gates)] + [(nodes, units + LANES)] * 2 + [(nodes * (n_gates == 4 * units), units)] * 2
    room = [zeros(*own) for own in (*sizes, (nodes + 1, 4, units))]
    room[1][:, units] = 1
    tree = [np.zeros(own, np.int64) for own in (nodes, nodes, length + 2, (length + 1, batch))]
    return Recurrent(state, *parts, table, *room, *tree, np.full((batch, n_symbols), -1))  # type: ignore[arg-type, call-arg]


@fast
def begin(net: Recurrent, n_roots: int) -> None:
    """Start a batch with this many nodes that have read nothing."""
    net.starts[1] = n_roots
    clear(net.memory[:n_roots])
    layers.forward(net.of_input, net.embedding.weights, net.table.weights)


@fast
def grow(net: Recurrent, level: int, symbols: np.ndarray) -> None:
    """Let each round read its row of the table, or end at -1, and compute the states of this level."""
    before, start = net.starts[level - 1], net.starts[level]
    end, n_shared = start, net.child.shape[1]
    for round in range(len(symbols)):
        parent, symbol = net.path[level - 1, round], symbols[round]
        if parent < 0 or symbol < 0:
            net.path[level, round] = -1
            continue
        node = net.child[parent - before, symbol] if symbol < n_shared else -1
        if node < 0:
            node, end = end, end + 1
            net.parent[node], net.symbol[node] = parent, symbol
            if symbol < n_shared:
                net.child[parent - before, symbol] = node
        net.path[level, round] = node
    net.starts[level + 1] = end

    layers.forward(net.of_state, net.hidden[before:start], net.product)
    for node in range(start, end):
        parent, symbol = net.parent[node], net.symbol[node]
        if symbol < n_shared:
            net.child[parent - before, symbol] = -1
        given, kept, gates = net.table.weights[symbol], net.product[parent - before], net.gates[node]
        if len(net.memory):
            _lstm(given, kept, gates, net.memory[parent], net.memory[node], net.hidden[node])
        else:
            _gru(given, kept, gates, net.hidden[parent], net.hidden[node])


@fast
def begin_back(net: Recurrent) -> None:
    """Forget the last gradient, and get the weights ready to pass on the next."""
    for layer in (net.of_input, net.of_state, net.output, net.table):
        layers.transpose(layer)
    clear(net.state[1:2])
    clear(net.table.gradient)
    clear(net.at_hidden[: net.starts[-1]])
    clear(net.at_memory[: net.starts[-1]])


@fast
def back(net: Recurrent, level: int) -> None:
    """Pass the gradient at a level's states to the level before, to the table and to the weights."""
    before, start, work = net.starts[level - 1], net.starts[level], net.gates[-1]
    units = work.shape[1]
    clear(net.product[: start - before])
    for node in range(start, net.starts[level + 1]):
        parent, gates, at_state = net.parent[node], net.gates[node], net.at_hidden[node]
        at_given, at_kept, flat = net.table.gradient[net.symbol[node]], net.product[parent - before], work.reshape(-1)
        if len(net.memory):
            memory, at_memory = net.memory, net.at_memory
            _lstm_back(gates, memory[parent], memory[node], at_state, at_memory[node], at_memory[parent], work)
            add(at_given, flat)
            add(at_kept, flat)
        else:
            _gru_back(gates, net.hidden[parent], at_state, net.at_hidden[parent], work)
            add(at_given, flat[: 3 * units])
            add(at_kept, flat[: 2 * units])
            add(at_kept[2 * units :], work[3])
    layers.backward(net.of_state, net.hidden[before:start], net.product, net.at_hidden[before:start])


@fast
def back_to_embedding(net: Recurrent) -> None:
    layers.backward(net.of_input, net.embedding.weights, net.table.gradient, net.embedding.gradient)


# Each loop below touches few arrays, or else the compiler would not vectorize it.
@fast
def _gru(given: Any, kept: Any, gates: Any, before: Any, after: Any) -> None:
    units = gates.shape[1]
    both, reset, update, new, recalled = gates[:2].reshape(-1), gates[0], gates[1], gates[2], gates[3]
    for i in range(len(both)):
        both[i] = sigmoid(given[i] + kept[i])
    given, kept = given[2 * units :], kept[2 * units :]
    layers.assign(recalled, kept)
    for i in range(units):
        new[i] = _tanh(given[i] + reset[i] * kept[i])
    for i in range(units):
        after[i] = new[i] + update[i] * (before[i] - new[i])


@fast
def _gru_back(gates: Any, before: Any, at_after: Any, at_before: Any, work: Any) -> None:
    reset, update, new, recalled = gates[0], gates[1], gates[2], gates[3]
    at_reset, at_update, at_new, at_recalled = work[0], work[1], work[2], work[3]
    for i in range(len(new)):
        at_before[i] += at_after[i] * update[i]
    for i in range(len(new)):
        at_update[i] = at_after[i] * (before[i] - new[i]) * update[i] * (ONE - update[i])
    for i in range(len(new)):
        at_new[i] = at_after[i] * (ONE - update[i]) * (ONE - new[i] * new[i])
    for i in range(len(new)):
        at_recalled[i] = at_new[i] * reset[i]
    for i in range(len(new)):
        at_reset[i] = at_recalled[i] * recalled[i] * (ONE - reset[i])


@fast
def _lstm(given: Any, kept: Any, gates: Any, before: Any, memory: Any, after: Any) -> None:
    flat, write, keep, new, show = gates.reshape(-1), gates[0], gates[1], gates[2], gates[3]
    for i in range(len(flat)):
        flat[i] = given[i] + kept[i]
    for i in range(len(new)):
        new[i] *= TWO
    for i in range(len(flat)):
        flat[i] = sigmoid(flat[i])
    for i in range(len(new)):
        new[i] = TWO * new[i] - ONE
    for i in range(len(new)):
        memory[i] = keep[i] * before[i] + write[i] * new[i]
    for i in range(len(new)):
        after[i] = show[i] * _tanh(memory[i])


@fast
def _lstm_back(gates: Any, before: Any, memory: Any, at_after: Any, at_memory: Any, at_before: Any, work: Any) -> None:
    write, keep, new, show = gates[0], gates[1], gates[2], gates[3]
    at_write, at_keep, at_new, at_show = work[0], work[1], work[2], work[3]
    for i in range(len(new)):
        at_show[i] = _tanh(memory[i])
    for i in range(len(new)):
        at_memory[i] += at_after[i] * show[i] * (ONE - at_show[i] * at_show[i])
    for i in range(len(new)):
        at_show[i] *= at_after[i] * show[i] * (ONE - show[i])
    for i in range(len(new)):
        at_before[i] += at_memory[i] * keep[i]
    for i in range(len(new)):
        at_write[i] = at_memory[i] * new[i] * write[i] * (ONE - write[i])
    for i in range(len(new)):
        at_keep[i] = at_memory[i] * before[i] * keep[i] * (ONE - keep[i])
    for i in range(len(new)):
        at_new[i] = at_memory[i] * write[i] * (ONE - new[i] * new[i])


@fast
def _tanh(x: np.float32) -> np.float32:
    return TWO * sigmoid(TWO * x) - ONE
