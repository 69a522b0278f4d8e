"""What lets one piece of code serve NumPy arrays and torch tensors."""

from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, is_torch_array

Array: TypeAlias = Any
"""A NumPy array or a torch tensor."""
_PLAIN = frozenset({np.ndarray, np.int64, int})
"""The usual types in a step, for which asking `is_torch_array` would take longer than the work."""


def namespace(array: Array) -> Any:
    """Return the array API functions for `array`."""
    return array_namespace(array) if type(array) not in _PLAIN and is_torch_array(array) else np


def to_numpy(array: Array) -> np.ndarray:
    return array.detach().cpu().numpy() if type(array) not in _PLAIN and is_torch_array(array) else np.asarray(array)


def place(array: Array, device: str | None) -> Array:
    """Return `array` as it is for no device; otherwise a tensor there, with floats as float32."""
    if device is None:
        return array
    import torch

    tensor = array if isinstance(array, torch.Tensor) else torch.from_numpy(np.array(array, order="C"))
    return tensor.to(device, torch.float32 if tensor.is_floating_point() else None)


def rows(table: Array, index: Array) -> Array:
    """Return `table[index]`, by the call that is fastest in each library."""
    if isinstance(table, np.ndarray):
        return table.take(index, axis=0)
    return table.index_select(0, index.reshape(-1)).view(*index.shape, *table.shape[1:])


def one_hot(index: Array, size: int, dtype: Any) -> Array:
    xp = namespace(index)
    return xp.astype(index[..., None] == xp.arange(size, device=index.device), dtype)


def softmax(logits: Array, axis: int = -1) -> Array:
    if is_torch_array(logits):
        return logits.softmax(axis)
    weights = np.exp(logits - logits.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def cumulative(probabilities: np.ndarray) -> np.ndarray:
    """Return running sums along the last axis that end at exactly 1, so that no draw falls past the end."""
    sums = np.cumsum(probabilities, axis=-1)
    return sums / sums[..., -1:]


class Stream:
    """Draws seeded random numbers as NumPy arrays, or as tensors made on a torch device."""

    def __init__(self, rng: np.random.Generator, device: str | None = None) -> None:
        self.rng = rng
        self.device = device
        if device is not None:
            import torch

            # Torch's "meta" device, which holds shapes and no values, has no generator of its own.
            self._generator = torch.Generator("cpu" if device == "meta" else device)
            self._generator.manual_seed(int(rng.integers(2**63)))

    def uniform(self, *shape: int) -> Array:
        return self.rng.random(shape) if self.device is None else self._tensor("rand", shape)

    def normal(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape) if self.device is None else self._tensor("randn", shape)

    def choice(self, cumulative: Array, *shape: int) -> Array:
        """Draw indices of this shape from one distribution, given by its running sums."""
        return namespace(cumulative).searchsorted(cumulative, self.uniform(*shape), side="right")

    def categorical(self, probabilities: Array) -> Array:
        """Draw (...) an index from each of (..., n) distributions."""
        sums = probabilities.cumsum(-1)
        return (sums[..., :-1] <= self.uniform(*sums.shape[:-1], 1) * sums[..., -1:]).sum(-1)

    def _tensor(self, kind: str, shape: tuple[int, ...]) -> Array:
        import torch

        return getattr(torch, kind)(shape, generator=self._generator, device=self.device, dtype=torch.float32)
