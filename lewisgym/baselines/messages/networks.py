"""Speakers who write messages and listeners who read them. A symbol travels as a one-hot vector."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from lewisgym.arrays import one_hot
from lewisgym.baselines.neural import modules
from lewisgym.baselines.neural.networks import Networks

Choose = Callable[[Tensor, Any], Tensor]
"""Turns the (..., tokens) logits at a position, or at a slice of positions, into the vectors that are sent there."""


def greedy(logits: Tensor, position: Any = None) -> Tensor:
    return one_hot(logits.argmax(-1), logits.shape[-1], logits.dtype)


# Torch's own cells have these weights and equations, but `torch.vmap` cannot batch them.
class GRU(nn.Module):
    """The gated recurrent unit (Cho et al. 2014), as in `nn.GRUCell`."""

    def __init__(self, n_inputs: int, hidden: int) -> None:
        super().__init__()
        self.of_input, self.of_state = _gates(n_inputs, hidden, 3)

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        given, kept = self.of_input(inputs).chunk(3, -1), self.of_state(state).chunk(3, -1)
        reset, update = (given[0] + kept[0]).sigmoid(), (given[1] + kept[1]).sigmoid()
        return torch.lerp((given[2] + reset * kept[2]).tanh(), state, update)


class LSTM(nn.Module):
    """Long short-term memory (Hochreiter and Schmidhuber 1997), as in `nn.LSTMCell`."""

    def __init__(self, n_inputs: int, hidden: int) -> None:
        super().__init__()
        self.of_input, self.of_state = _gates(n_inputs, hidden, 4)

    def forward(self, inputs: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        write, keep, new, show = (self.of_input(inputs) + self.of_state(state[0])).chunk(4, -1)
        memory = keep.sigmoid() * state[1] + write.sigmoid() * new.tanh()
        return show.sigmoid() * memory.tanh(), memory


CELLS = {"gru": GRU, "lstm": LSTM}


def _gates(n_inputs: int, hidden: int, count: int) -> tuple[nn.Linear, nn.Linear]:
    layers = nn.Linear(n_inputs, count * hidden), nn.Linear(hidden, count * hidden)
    for weights in layers[0].parameters():
        nn.init.uniform_(weights, -(hidden**-0.5), hidden**-0.5)
    return layers


def _step(cell: nn.Module, inputs: Tensor, state: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    return cell(inputs, (state, memory)) if isinstance(cell, LSTM | nn.LSTMCell) else (cell(inputs, state), memory)


class RecurrentSpeaker(nn.Module):
    """Starts from the state that `core` makes of the features, and reads each symbol that it has sent."""

    def __init__(self, core: nn.Module, cell: nn.Module, game: Any, embedding_size: int, hidden: int) -> None:
        super().__init__()
        self.core, self.cell, self.max_length = core, cell, game.max_length
        self.embedding = nn.Parameter(torch.randn(game.n_symbols + 1, embedding_size))  # The last row opens a message.
        self.output = nn.Linear(hidden, game.n_tokens)

    def forward(self, inputs: Tensor, choose: Choose = greedy) -> tuple[Tensor, Tensor]:
        """Return the logits and the vectors sent, both (batch, positions, tokens), for (batch, features) inputs."""
        state, symbols = self.core(inputs), self.embedding[:-1]
        memory, last = torch.zeros_like(state), self.embedding[-1].expand(len(state), -1)
        logits, sent = [], []
        for position in range(self.max_length):
            state, memory = _step(self.cell, last, state, memory)
            logits.append(self.output(state))
            sent.append(choose(logits[-1], position))
            last = sent[-1][:, : len(symbols)] @ symbols
        return torch.stack(logits, 1), torch.stack(sent, 1)


class RecurrentListener(nn.Module):
    """Reads a message symbol by symbol, and gives its last state to `core`."""

    def __init__(self, core: nn.Module, cell: nn.Module, game: Any, embedding_size: int, hidden: int) -> None:
        super().__init__()
        self.core, self.cell, self.hidden = core, cell, hidden
        self.embedding = nn.Parameter(torch.randn(game.n_symbols, embedding_size))

    def forward(self, heard: Tensor) -> Tensor:
        """Return (batch, outputs) for (batch, positions, symbols) messages, which are zero after their end."""
        return self.core(self._states(heard)[-1])

    def after_each_prefix(self, heard: Tensor) -> Tensor:
        """Return (positions + 1, batch, outputs) for the messages cut to each length, from 0 up."""
        return self.core(torch.cat(self._states(heard))).unflatten(0, (-1, len(heard)))

    def _states(self, heard: Tensor) -> list[Tensor]:
        memory = heard.new_zeros(len(heard), self.hidden)
        states = [memory]
        for symbol, present in zip((heard @ self.embedding).unbind(1), heard.any(-1, True).unbind(1), strict=True):
            state, memory = _step(self.cell, symbol, states[-1], memory)
            states.append(state.where(present, states[-1]))
        return states


class FlatSpeaker(nn.Module):
    """Chooses all positions independently, by the logits that `core` gives at once."""

    def __init__(self, core: nn.Module, game: Any) -> None:
        super().__init__()
        self.core, self.max_length = core, game.max_length

    def forward(self, inputs: Tensor, choose: Choose = greedy) -> tuple[Tensor, Tensor]:
        logits = self.core(inputs).unflatten(-1, (self.max_length, -1))
        return logits, choose(logits, slice(None))


class FlatListener(nn.Module):
    """Gives `core` the whole message at once."""

    def __init__(self, core: nn.Module) -> None:
        super().__init__()
        self.core = core

    def forward(self, heard: Tensor) -> Tensor:
        return self.core(heard.flatten(1))

    def after_each_prefix(self, heard: Tensor) -> Tensor:
        kept = torch.ones(heard.shape[1] + 1, heard.shape[1], device=heard.device).tril(-1)
        return self((heard * kept[:, None, :, None]).flatten(0, 1)).unflatten(0, (-1, len(heard)))


def build(game: Any, cell: Any, hidden: int, embedding_size: int, speaker: Any, listener: Any) -> Networks:
    """Return an untrained pair. `speaker` and `listener` make the cores, and None stands for the usual one."""

    def usual(n_inputs: int, n_outputs: int) -> nn.Module:
        flat = cell == "mlp"
        return modules.perceptron(n_inputs, hidden, n_outputs, "relu") if flat else nn.Linear(n_inputs, n_outputs)

    factories = {"speaker": speaker or usual, "listener": listener or usual}
    cores = {role: modules.build(role, factories[role], *own) for role, own in core_sizes(game, cell, hidden).items()}
    if cell == "mlp":
        return Networks(speaker=FlatSpeaker(cores["speaker"], game), listener=FlatListener(cores["listener"]))
    cells = [modules.build("cell", cell if callable(cell) else CELLS[cell], embedding_size, hidden) for _ in cores]
    return Networks(
        speaker=RecurrentSpeaker(cores["speaker"], cells[0], game, embedding_size, hidden),
        listener=RecurrentListener(cores["listener"], cells[1], game, embedding_size, hidden),
    )


def core_sizes(game: Any, cell: Any, hidden: int) -> dict[str, tuple[int, int]]:
    """Return each core's numbers of inputs and of outputs."""
    n_features, flat = game.inputs.shape[1], cell == "mlp"
    n_outputs = n_features if game.context_size else sum(game.n_values)
    return {
        "speaker": (n_features, game.max_length * game.n_tokens if flat else hidden),
        "listener": (game.max_length * game.n_symbols if flat else hidden, n_outputs),
    }
