"""The steps of the learners of messages for one seed, with their gradients written out."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym.baselines.kernels.messages import layers, recurrent
from lewisgym.baselines.kernels.messages.layers import add, assign, clear
from lewisgym.baselines.kernels.messages.recurrent import Recurrent
from lewisgym.baselines.kernels.perceptron import ONE, adam, fast, fast_loop


class Speaking(NamedTuple):
    """Holds the speaker's side of a batch."""

    root: np.ndarray
    """(meanings,) is -1 except while the roots are found."""
    inputs: np.ndarray
    """(batch, features + 1) of each root."""
    bounds: np.ndarray
    logs: np.ndarray
    """(nodes, tokens) the log-probabilities."""
    probabilities: np.ndarray
    at_logits: np.ndarray
    tokens: np.ndarray
    """(positions + 1, batch), whose last row is the symbol that opens a message."""
    relaxed: np.ndarray
    """(positions, batch, symbols) the vectors sent, or empty where symbols are."""
    soft: np.ndarray
    """The same before any rounding to one-hot vectors."""
    at_relaxed: np.ndarray


class Listening(NamedTuple):
    """Holds the listener's side of a batch."""

    heard: np.ndarray
    """(positions, batch) rows of the table, or -1."""
    last: np.ndarray
    """(batch,) the node at which each message ends."""
    states: np.ndarray
    at_states: np.ndarray
    outputs: np.ndarray
    bounds: np.ndarray
    logs: np.ndarray
    """(batch, values or context_size). Without a context this is `outputs`."""
    at_logits: np.ndarray
    advantage: np.ndarray
    """(batch,) minus the listener's loss, until the speaker's baseline is taken off."""


class Drawn(NamedTuple):
    """Holds the rounds of several steps. What a game or a phase does not have is empty."""

    features: np.ndarray
    """(meanings, features)"""
    target: np.ndarray
    """(steps, batch)"""
    answer: np.ndarray
    """(steps, batch, attributes or 1)"""
    context: np.ndarray
    noise: np.ndarray
    dictated: np.ndarray
    """(steps, batch, positions) tokens that are not the speaker's to choose."""
    chance: np.ndarray
    """(steps, batch, positions, 1 or tokens) uniform numbers, or Gumbel noise."""


class Settings(NamedTuple):
    speaker_rate: float
    """A player whose rate is 0 stays as it is."""
    listener_rate: float
    entropy: float
    length_cost: float
    exact: bool
    temperature: float
    straight_through: bool


@fast_loop
def take_steps(speaker, listener, speaking, listening, drawn, settings, totals):  # type: ignore[no-untyped-def]
    """Play and learn. With dictated tokens, only the player who learns takes part."""
    (steps, _, earned), (length, batch) = totals, listening.heard.shape
    for step in range(len(drawn.target)):
        steps[0] += 1
        imitates = len(drawn.dictated) > 0 and settings.speaker_rate > 0
        if len(drawn.dictated):
            for round in range(batch):
                for position in range(length):
                    speaking.tokens[position, round] = drawn.dictated[step, round, position]
        if imitates or not len(drawn.dictated):
            _speak(speaker, speaking, drawn, step, settings)
        if imitates:
            for round in range(batch):
                listening.advantage[round] = 1
        else:
            _listen(listener, speaking, listening, drawn, step)
            earned[0] += _score(listening, drawn, step, settings)
            _listener_back(listener, speaking, listening, drawn, step)
            adam(listener, steps[0], settings.listener_rate)
        if settings.speaker_rate:
            _speaker_back(speaker, speaking, listening.advantage, settings)
            adam(speaker, steps[0], settings.speaker_rate)


@fast
def _speak(net: Recurrent, room: Speaking, drawn: Drawn, step: int, settings: Settings) -> None:
    targets, n_roots = drawn.target[step], 0
    for round in range(len(targets)):
        if room.root[targets[round]] < 0:
            assign(room.inputs[n_roots], drawn.features[targets[round]])
            room.root[targets[round]], n_roots = n_roots, n_roots + 1
        net.path[0, round] = room.root[targets[round]]
    for round in range(len(targets)):
        room.root[targets[round]] = -1
    recurrent.begin(net, n_roots)
    layers.forward(net.first, room.inputs[:n_roots], net.hidden)

    n_symbols, read = len(net.embedding.weights) - 1, room.tokens[-1]
    for round in range(len(read)):
        read[round] = n_symbols
    for position in range(len(room.tokens) - 1):
        recurrent.grow(net, position + 1, read)
        start, end, nodes = net.starts[position + 1], net.starts[position + 2], net.path[position + 1]
        layers.forward(net.output, net.hidden[start:end], room.logs[start:end])
        if len(room.relaxed):
            _relax(room, nodes, position, drawn.chance[step], settings)
            if position + 1 < len(room.relaxed):
                _tabulate(net, room.relaxed[position], read)
            continue
        layers.softmax(room.logs[start:end], room.probabilities[start:end], room.bounds)
        for round in range(len(read)):
            if nodes[round] >= 0 and not len(drawn.dictated):
                left, token = drawn.chance[step, round, position, 0], 0
                for option in range(room.logs.shape[1] - 1):
                    left -= room.probabilities[nodes[round], option]
                    token += left >= 0
                room.tokens[position, round] = token
            read[round] = -1 if room.tokens[position, round] == n_symbols else room.tokens[position, round]


@fast
def _relax(room: Speaking, nodes: np.ndarray, position: int, gumbel: np.ndarray, settings: Settings) -> None:
    noisy, soft, sent = room.at_relaxed[position], room.soft[position], room.relaxed[position]
    scale = np.float32(1 / settings.temperature)
    for round in range(len(nodes)):
        for symbol in range(noisy.shape[1]):
            noisy[round, symbol] = (room.logs[nodes[round], symbol] + gumbel[round, position, symbol]) * scale
    layers.softmax(noisy, soft, room.bounds)
    assign(sent.reshape(-1), soft.reshape(-1))
    for round in range(len(nodes) * settings.straight_through):
        best = _best(soft[round])
        for symbol in range(noisy.shape[1]):
            sent[round, symbol] = symbol == best


@fast
def _tabulate(net: Recurrent, vectors: np.ndarray, rows: np.ndarray) -> None:
    """Give each relaxed symbol a row of the table, and write down which. Its entries sum to 1, as the bias needs."""
    first = len(net.embedding.weights)
    layers.forward(net.table, vectors, net.table.weights[first:])
    for round in range(len(vectors)):
        rows[round] = first + round


@fast
def _tabulate_back(net: Recurrent, vectors: np.ndarray, at_vectors: np.ndarray) -> None:
    at_rows = net.table.gradient[len(net.embedding.weights) :]
    layers.backward(net.table, vectors, at_rows, at_vectors)
    clear(at_rows)


@fast
def _listen(net: Recurrent, speaking: Speaking, room: Listening, drawn: Drawn, step: int) -> None:
    recurrent.begin(net, 1)
    (length, batch), n_symbols = room.heard.shape, len(net.embedding.weights)
    for position in range(length):
        heard = room.heard[position]
        if len(speaking.relaxed):
            _tabulate(net, speaking.relaxed[position], heard)
        for round in range(batch):
            if not len(speaking.relaxed):
                token = speaking.tokens[position, round]
                heard[round] = -1 if token == n_symbols or net.path[position, round] < 0 else token
            if len(drawn.noise) and heard[round] >= 0 and drawn.noise[step, round, position] >= 0:
                heard[round] = drawn.noise[step, round, position]
        recurrent.grow(net, position + 1, heard)
    for round in range(batch):
        last = 0
        for level in range(length + 1):
            last = max(last, net.path[level, round])
        room.last[round] = last
        assign(room.states[round], net.hidden[last])
    layers.forward(net.output, room.states, room.outputs)
    if len(drawn.context):
        for round in range(batch):
            for place in range(room.logs.shape[1]):
                candidate = drawn.features[drawn.context[step, round, place]]
                room.logs[round, place] = layers.dot(room.outputs[round], candidate)
    layers.softmax(room.logs, room.at_logits, room.bounds)


@fast
def _score(room: Listening, drawn: Drawn, step: int, settings: Settings) -> float:
    """Set the gradient at the listener's logits and the speaker's advantages, and return the mean reward."""
    batch, n_groups = len(room.last), len(room.bounds) - 1
    reward, mean = 0.0, 0.0
    for round in range(batch):
        cost, right, log_probability = 0.0, 0, 0.0
        for position in range(len(room.heard)):
            cost += settings.length_cost * (room.heard[position, round] >= 0)
        for group in range(n_groups):
            first, answer = room.bounds[group], drawn.answer[step, round, group]
            right += _best(room.logs[round, first : room.bounds[group + 1]]) == answer
            log_probability += room.logs[round, first + answer]
            room.at_logits[round, first + answer] -= ONE
        reward += (right // n_groups if settings.exact else right / n_groups) - cost
        room.advantage[round] = log_probability / n_groups - cost
        mean += room.advantage[round] / batch
    for round in range(batch):
        room.advantage[round] -= mean
    flat = room.at_logits.reshape(-1)
    for i in range(len(flat)):
        flat[i] *= np.float32(1 / (batch * n_groups))
    return reward / batch


@fast
def _listener_back(net: Recurrent, speaking: Speaking, room: Listening, drawn: Drawn, step: int) -> None:
    recurrent.begin_back(net)
    at_outputs = room.outputs if len(drawn.context) else room.at_logits
    if len(drawn.context):
        clear(at_outputs)
        for round in range(len(room.last)):
            for place in range(room.logs.shape[1]):
                total, candidate = at_outputs[round], drawn.features[drawn.context[step, round, place]]
                weight = room.at_logits[round, place]
                for i in range(len(total)):
                    total[i] += weight * candidate[i]
    clear(room.at_states)
    layers.backward(net.output, room.states, at_outputs, room.at_states)
    for round in range(len(room.last)):
        add(net.at_hidden[room.last[round]], room.at_states[round])
    for position in range(len(room.heard) - 1, -1, -1):
        recurrent.back(net, position + 1)
        if len(speaking.relaxed):
            clear(speaking.at_relaxed[position])
            _tabulate_back(net, speaking.relaxed[position], speaking.at_relaxed[position])
    recurrent.back_to_embedding(net)


@fast
def _speaker_back(net: Recurrent, room: Speaking, advantage: np.ndarray, settings: Settings) -> None:
    recurrent.begin_back(net)
    clear(room.at_logits[: net.starts[-1]])
    if not len(room.relaxed):
        _policy_gradient(net, room, advantage, settings.entropy)
    for position in range(len(room.tokens) - 2, -1, -1):
        if len(room.relaxed):
            if position + 1 < len(room.relaxed):
                _tabulate_back(net, room.relaxed[position], room.at_relaxed[position])
            _relax_back(room, net.path[position + 1], position, settings.temperature)
        start, end = net.starts[position + 1], net.starts[position + 2]
        layers.backward(net.output, net.hidden[start:end], room.at_logits[start:end], net.at_hidden[start:end])
        recurrent.back(net, position + 1)
    layers.to_weights(net.first, room.inputs[: net.starts[1]], net.at_hidden)
    recurrent.back_to_embedding(net)


@fast
def _policy_gradient(net: Recurrent, room: Speaking, advantage: np.ndarray, entropy: float) -> None:
    """Set the gradient of -A log S(m | t), less the entropy bonus, at the logits."""
    batch = len(advantage)
    for round in range(batch):
        n_choices = 0
        for level in range(1, len(net.path)):
            n_choices += net.path[level, round] >= 0
        weight, bonus = advantage[round] / np.float32(batch), np.float32(entropy / (batch * n_choices))
        for position in range(n_choices):
            node = net.path[position + 1, round]
            shares, logs, at_logits = room.probabilities[node], room.logs[node], room.at_logits[node]
            shift = weight - bonus * layers.dot(shares, logs)
            for i in range(len(shares)):
                at_logits[i] += shares[i] * (shift + bonus * logs[i])
            at_logits[room.tokens[position, round]] -= weight


@fast
def _relax_back(room: Speaking, nodes: np.ndarray, position: int, temperature: float) -> None:
    scale = np.float32(1 / temperature)
    for round in range(len(nodes)):
        soft, at_soft, at_logits = (
            room.soft[position, round],
            room.at_relaxed[position, round],
            room.at_logits[nodes[round]],
        )
        mean = layers.dot(soft, at_soft)
        for i in range(len(soft)):
            at_logits[i] += scale * soft[i] * (at_soft[i] - mean)


@fast
def _best(values: Any) -> int:
    best, top = 0, values[0]
    for i in range(len(values)):
        best = i if values[i] > top else best
        top = max(top, values[i])
    return best
