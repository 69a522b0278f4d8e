"""The draws of a `Stream` on the CPU, without the binary search, whose branches on chance cost a fifth of a step."""

import numpy as np
import torch
from torch import Tensor

from lewisgym import jit
from lewisgym.arrays import Stream

GRID = 4096


class CompiledStream(Stream):
    """Gives the very numbers that `Stream` gives."""

    def choice(self, cumulative: Tensor, *shape: int) -> Tensor:
        found = torch.empty(shape, dtype=torch.int64)
        _search(cumulative.numpy(), self.uniform(*shape).numpy().ravel(), np.empty(GRID, int), found.numpy().ravel())
        return found


@jit.compiled
def _search(sums: np.ndarray, uniforms: np.ndarray, starts: np.ndarray, found: np.ndarray) -> None:
    """Fill `starts` with the answers for an even grid, and then go on from the one below each draw."""
    index, last = 0, len(sums) - 1
    for cell in range(GRID):
        while index < last and sums[index] <= cell / GRID:
            index += 1
        starts[cell] = index
    for draw in range(len(found)):
        index = starts[int(uniforms[draw] * GRID)]
        while index < last and sums[index] <= uniforms[draw]:
            index += 1
        found[draw] = index
