"""ReLU networks whose outputs are separate logits, with dropout if it is wanted."""

import torch
from torch import Tensor

from lewisgym.arrays import Stream
from lewisgym.baselines.neural.networks import Network


class RectifiedNetwork(Network):
    """The weights of a `Network`, without its softmax: each output is for a sigmoid of its own."""

    def __init__(self, stream: Stream, seeds: int, sizes: tuple[int, int, int], dropout: float = 0.0) -> None:
        super().__init__(stream, seeds, sizes, "relu")
        self.gain = 1 / (1 - dropout)
        """What a mask holds for the units that it keeps; it holds 0 for the others."""
        self._buffers: dict[int, list[Tensor]] = {}

    def logits(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """(seeds, rows, outputs) for (seeds, rows, inputs + 1), under a (seeds, rows, hidden + 1) mask.

        The next call with as many rows overwrites them: fresh memory costs more than the arithmetic.
        """
        seeds, count, _ = inputs.shape
        if count not in self._buffers:
            _, units, outputs = self.second.shape
            self._buffers[count] = [inputs.new_empty(seeds, count, width) for width in (units, units, outputs)]
        hidden, at_hidden, logits = self._buffers[count]
        torch.bmm(inputs, self.first, out=hidden).relu_()
        if mask is not None:
            hidden.mul_(mask)
        hidden.select(-1, -1).fill_(1)
        self.inputs, self.hidden, self._at_hidden = inputs, hidden, at_hidden
        return torch.bmm(hidden, self.second, out=logits)

    def backward(self, at_logits: Tensor) -> None:
        """Set `gradient` from the loss's gradient at the last `logits`."""
        inputs, hidden, at_hidden = self.inputs, self.hidden, self._at_hidden
        torch.bmm(hidden.mT, at_logits, out=self.second_gradient)
        torch.bmm(at_logits, self.second.mT, out=at_hidden)
        # ReLU's own backward pass, which also stops at the dropped units, since they are 0.
        torch.ops.aten.threshold_backward.grad_input(at_hidden, hidden, 0, grad_input=at_hidden)
        torch.bmm(inputs.mT, at_hidden, out=self.first_gradient).mul_(self.gain)
