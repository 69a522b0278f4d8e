"""The optimizer of every neural baseline."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Takes the steps of `torch.optim.Adam`, which would first spend seconds on importing a compiler."""

    def __init__(self, weights: Sequence[Tensor], learning_rate: float) -> None:
        self._weights, self._learning_rate = weights, learning_rate
        # The fused step copies whatever is not contiguous, so it gets the axes in the order of memory.
        self._orders = [sorted(range(own.ndim), key=own.stride, reverse=True) for own in weights]
        self._views = [own.detach().permute(order) for own, order in zip(weights, self._orders, strict=True)]
        self._means, self._squares = ([torch.zeros_like(view) for view in self._views] for _ in range(2))
        self._steps = [view.new_zeros(()) for view in self._views]

    def step(self, outputs: Sequence[Tensor], at_outputs: Sequence[Tensor] | None = None) -> None:
        """Step down a loss: the one output, or that whose gradient at the outputs is given."""
        if not self._weights:
            return
        found = torch.autograd.grad(outputs, self._weights, at_outputs, materialize_grads=True)
        self.update([own.permute(order).contiguous() for own, order in zip(found, self._orders, strict=True)])

    def update(self, gradients: list[Tensor]) -> None:
        defaults: Any = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0, "amsgrad": False}
        state: tuple[Any, Any, Any, Any, Any, Any] = self._views, gradients, self._means, self._squares, [], self._steps
        adam(*state, fused=True, lr=self._learning_rate, maximize=False, **defaults)
