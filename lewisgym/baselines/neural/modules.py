"""The built-in modules, and what is asked of a user's."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym import checks
from lewisgym.games.signaling import SignalingGame

ACTIVATIONS: dict[str, type[nn.Module]] = {"sigmoid": nn.Sigmoid, "relu": nn.ReLU, "tanh": nn.Tanh}


def perceptron(n_inputs: int, hidden: int, n_outputs: int, activation: str, embedding: bool = False) -> nn.Sequential:
    """Return a network with one hidden layer. With `embedding`, that layer is `nn.Embedding` for one-hot inputs."""
    first = nn.Linear(n_inputs, hidden, bias=not embedding)
    if embedding:
        nn.init.normal_(first.weight)
    return nn.Sequential(first, ACTIVATIONS[activation](), nn.Linear(hidden, n_outputs))


class Lookup(nn.Module):
    """Gives the logarithms of a (cues, actions) table's row for the nearest of (cues, inputs) cues."""

    cues: Tensor
    logits: Tensor

    def __init__(self, cues: np.ndarray, table: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("cues", torch.tensor(cues, dtype=torch.float32))
        self.register_buffer("logits", torch.tensor(table, dtype=torch.float32).clamp_min(1e-30).log())

    def forward(self, inputs: Tensor) -> Tensor:
        return self.logits[(2 * inputs @ self.cues.t() - self.cues.square().sum(-1)).argmax(-1)]


def sizes(game: SignalingGame) -> dict[str, tuple[int, int]]:
    """Return each player's numbers of inputs and of outputs."""
    return {"speaker": (game.features.shape[1], game.n_words), "listener": (game.n_words, game.n_meanings)}


def check_factory(name: str, factory: Any) -> None:
    if factory is not None and (isinstance(factory, nn.Module) or not callable(factory)):
        raise TypeError(
            f"{name} must be a function of (n_inputs, n_outputs) that returns a new nn.Module, "
            f"not {type(factory).__name__ if callable(factory) else checks.shown(factory)}"
        )


def build(name: str, factory: Any, n_inputs: int, n_outputs: int) -> nn.Module:
    module = factory(n_inputs, n_outputs)
    if not isinstance(module, nn.Module):
        raise TypeError(f"{name}({n_inputs}, {n_outputs}) must return an nn.Module, not {checks.shown(module)}")
    return module


class Shuffled(nn.Module):
    """A listener who hears the words in a random order of its own."""

    order: Tensor

    def __init__(self, listener: nn.Module, n_words: int) -> None:
        super().__init__()
        self.listener = listener
        self.register_buffer("order", torch.eye(n_words)[torch.randperm(n_words)])

    def forward(self, words: Tensor) -> Tensor:
        return self.listener(words @ self.order)


def check_logits(name: str, module: nn.Module, inputs: Tensor, n_outputs: int) -> None:
    """Refuse a module that does not turn (batch, inputs) into (batch, n_outputs) logits."""
    try:
        outputs = copy.deepcopy(module).float().cpu().eval()(inputs)
    except RuntimeError as error:
        raise ValueError(f"the {name} must take floats of shape (batch, {inputs.shape[1]}), but: {error}") from error
    found = tuple(outputs.shape) if isinstance(outputs, Tensor) else f"a {type(outputs).__name__}"
    if found != (wanted := (len(inputs), n_outputs)):
        raise ValueError(f"for inputs of shape {tuple(inputs.shape)} the {name} must give logits {wanted}, not {found}")
    if n_outputs > 1 and (outputs >= 0).all() and torch.allclose(outputs.sum(-1), torch.ones(())):
        raise ValueError(f"the {name} must give logits, not probabilities; remove its softmax")


def is_rowwise(module: nn.Module, inputs: Tensor) -> bool:
    """Tell whether in training each output depends only on its own input: on no other, on no chance or memory."""
    module = copy.deepcopy(module).float().cpu().train()
    with torch.no_grad():
        for weights in module.parameters():  # A layer that starts at zero would hide what comes before it.
            weights.add_(0.1 * torch.randn_like(weights))
        row = torch.randint(len(inputs), (2 * len(inputs),))
        before = [torch.get_rng_state(), *(buffer.clone() for buffer in module.buffers())]
        same = torch.allclose(module(inputs[row]), module(inputs.repeat(3, 1))[row], atol=1e-5)
    return same and all(map(torch.equal, before, [torch.get_rng_state(), *module.buffers()]))
