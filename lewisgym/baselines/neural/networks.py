"""Two-layer networks for many seeds at once, with their gradients written out.

At these sizes autograd's bookkeeping costs more than the arithmetic. The tests hold every gradient
against autograd.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

from lewisgym.arrays import Stream

ACTIVATIONS = ("sigmoid", "relu", "tanh")
SIMD_WIDTH = 16


class Network:
    """inputs -> hidden -> logits, with PyTorch's default initialization.

    Biases are the weights of constant units: callers end each input with a 1 (see `with_bias`), and the
    last hidden unit is held at 1. With `embedding`, the first layer is as `nn.Embedding`: normal weights
    and no bias.
    """

    def __init__(
        self,
        stream: Stream,
        seeds: int,
        sizes: tuple[int, int, int],
        activation: str,
        embedding: bool = False,
    ) -> None:
        self.sizes, self.activation, self.embedding = sizes, activation, embedding
        inputs, hidden, outputs = sizes
        if embedding:
            first = stream.normal(seeds, inputs + 1, hidden + 1)
            first[:, -1] = 0
        else:
            first = (2 * stream.uniform(seeds, inputs + 1, hidden + 1) - 1) / math.sqrt(inputs)
        self._adopt(first, (2 * stream.uniform(seeds, hidden + 1, outputs) - 1) / math.sqrt(hidden))

    def _adopt(self, first: Tensor, second: Tensor) -> None:
        """Lay both layers out in one flat tensor, so that Adam is a single pass."""
        # With few outputs, products and softmax run several times faster along the rounds.
        self._rounds_last = second.shape[-1] < SIMD_WIDTH
        layers = first, second.mT if self._rounds_last else second
        self.weights = torch.cat([layer.reshape(-1) for layer in layers])
        self.gradient = torch.zeros_like(self.weights)

        def views(flat: Tensor) -> tuple[Tensor, Tensor]:
            lower, upper = (
                flat[: first.numel()].view(first.shape),
                flat[first.numel() :].view(layers[1].shape),
            )
            return lower, upper.mT if self._rounds_last else upper

        self.first, self.second = views(self.weights)
        self.first_gradient, self.second_gradient = views(self.gradient)

    def keep(self, seeds: Tensor) -> None:
        """Drop all but these seeds' networks."""
        self._adopt(self.first[seeds], self.second[seeds])

    def forward(self, inputs: Tensor, noise: Tensor | None = None) -> Tensor:
        """(seeds, rows, outputs) probabilities for (seeds, rows, inputs + 1), with noise on the logits."""
        hidden = torch.bmm(inputs, self.first)
        getattr(hidden, f"{self.activation}_")()
        hidden.select(-1, -1).fill_(1)
        self._inputs, self._hidden = inputs, hidden
        logits = torch.bmm(self.second.mT, hidden.mT).mT if self._rounds_last else torch.bmm(hidden, self.second)
        return self.softmax(logits if noise is None else logits.add_(noise))

    def softmax(self, logits: Tensor) -> Tensor:
        """Along the outputs, keeping the layout in memory that `forward` chose."""
        return logits.mT.softmax(1).mT if self._rounds_last else logits.softmax(-1)

    def backward(self, at_logits: Tensor) -> None:
        """Set `gradient` from the loss's gradient at the logits of the last `forward`."""
        hidden = self._hidden
        if self._rounds_last:
            torch.bmm(at_logits.mT, hidden, out=self.second_gradient.mT)
        else:
            torch.bmm(hidden.mT, at_logits, out=self.second_gradient)
        at_hidden = torch.bmm(at_logits, self.second.mT)
        if self.activation == "sigmoid":
            at_hidden.mul_(torch.addcmul(hidden, hidden, hidden, value=-1))
        elif self.activation == "relu":
            at_hidden.mul_(hidden.sign())
        else:
            at_hidden.mul_(1 - hidden.square())
        self._at_hidden = at_hidden
        torch.bmm(self._inputs.mT, at_hidden, out=self.first_gradient)
        if self.embedding:
            self.first_gradient.select(1, -1).zero_()

    def at_inputs(self) -> Tensor:
        """(seeds, rows, inputs) the gradient at the inputs, after `backward`."""
        return torch.bmm(self._at_hidden[..., :-1], self.first[:, :-1, :-1].mT)


class Adam:
    """`torch.optim.Adam` with its defaults, less the optimizer class's overhead on each step."""

    def __init__(self, networks: Sequence[Network], learning_rate: float) -> None:
        self._weights = [network.weights for network in networks]
        self._gradients = [network.gradient for network in networks]
        self._means = [torch.zeros_like(weights) for weights in self._weights]
        self._squares = [torch.zeros_like(weights) for weights in self._weights]
        self._steps = [weights.new_zeros(()) for weights in self._weights]
        self._learning_rate = learning_rate

    def step(self) -> None:
        adam(
            self._weights,
            self._gradients,
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            lr=self._learning_rate,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=0.0,
            amsgrad=False,
            maximize=False,
        )


def with_bias(inputs: Tensor) -> Tensor:
    return torch.nn.functional.pad(inputs, (0, 1), value=1.0)


def through_softmax(probabilities: Tensor, gradient: Tensor) -> Tensor:
    """The gradient at the logits, from that at their softmax."""
    weighted = probabilities * gradient
    return weighted.addcmul_(probabilities, weighted.sum(-1, keepdim=True), value=-1)
