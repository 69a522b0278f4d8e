"""One seed's modules, and those of many seeds stacked, so that code written for one runs on all at once."""

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym.arrays import to_numpy

ELEMENTWISE = nn.Dropout, nn.ELU, nn.GELU, nn.Identity, nn.LeakyReLU, nn.ReLU, nn.Sigmoid, nn.SiLU, nn.Softplus, nn.Tanh


class Networks(nn.Module):
    """Holds one seed's modules as attributes, such as `speaker` and `listener`."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, **modules: nn.Module) -> None:
        super().__init__()
        for name, module in modules.items():
            self.add_module(name, module)


class Stack:
    """Holds the `Networks` of several seeds as one module, and its tensors with seeds as a first axis.

    A single seed's are not stacked: they run as they are, so they need not be fit for `torch.vmap`.
    """

    def __init__(self, seeds: Sequence[Networks], device: str, own: bool = False) -> None:
        # Unless the modules are our own, a factory may have handed out the same one every time.
        self.module = (seeds[0] if own else copy.deepcopy(seeds[0])).to(device, torch.float32)
        self.stacked, self._evaluating = len(seeds) > 1, False
        self.tensors = _tensors(self.module)
        indices = {id(tensor): index for index, tensor in enumerate(self.tensors.values())}
        holders: list[Any] = [own for part in self.module.modules() for own in (part._parameters, part._buffers)]
        self._places = [
            (own, key, indices[id(tensor)], tensor)
            for own in holders
            for key, tensor in own.items()
            if tensor is not None
        ]
        if self.stacked:
            # Once it has freed so large a block, glibc keeps a step's memory for the next, in place of new pages.
            torch.empty(31 * 2**20, dtype=torch.uint8)
            each = [_tensors(networks) for networks in seeds]
            self.tensors = {name: _stacked([own[name] for own in each], like) for name, like in self.tensors.items()}

    def learn(self, learners: Collection[str] = ()) -> list[Tensor]:
        """Put only the named modules in training mode, and return those of their weights that are to be trained."""
        self.module.eval()
        chosen = {id(weights) for name in learners for weights in getattr(self.module, name).train().parameters()}
        self._evaluating = False
        return [
            self.tensors[name] for name, own in _tensors(self.module).items() if id(own) in chosen and own.requires_grad
        ]

    def map(self, function: Callable[..., tuple[Tensor, ...]], *tensors: Tensor) -> tuple[Tensor, ...]:
        """Call `function(networks, *tensors)` for each seed. All tensors, in and out, have seeds as a first axis."""
        if not self.stacked:
            return tuple(result[None] for result in function(self.module, *(tensor[0] for tensor in tensors)))

        def for_one(*given: Tensor) -> tuple[Tensor, ...]:
            # This is `torch.func.functional_call`, without the search for the places that takes a tenth of a step.
            try:
                for holder, key, index, _ in self._places:
                    holder[key] = given[index]
                results = function(self.module, *given[len(self.tensors) :])
                for holder, key, index, _ in self._places:
                    if holder[key] is not given[index]:  # The module assigned to a buffer.
                        given[index].copy_(holder[key].detach())
                return results
            finally:
                for holder, key, _, original in self._places:
                    holder[key] = original

        return torch.vmap(for_one, randomness="different")(*self.tensors.values(), *tensors)

    def forward_of(self, module: nn.Module) -> Callable[[Tensor], Tensor]:
        """Return a function that gives each seed's copy of one of the modules its own (seeds, batch, inputs)."""
        if not (self.stacked and _is_plain_chain(module)):
            return lambda inputs: self.map(lambda _, own: (module(own),), inputs)[0]
        stored = self._stored()

        def forward(values: Tensor) -> Tensor:  # `vmap` would spend more on its dispatch than on these layers.
            for layer in module:  # type: ignore[attr-defined]
                if not isinstance(layer, nn.Linear):
                    values = layer(values)
                elif layer.bias is None:
                    values = torch.bmm(values, stored[id(layer.weight)].mT)
                else:
                    values = torch.baddbmm(stored[id(layer.bias)][:, None], values, stored[id(layer.weight)].mT)
            return values

        return forward

    def _stored(self) -> dict[int, Tensor]:
        """Return the stacked tensors by the ids of the module's own."""
        return dict(zip(map(id, _tensors(self.module).values()), self.tensors.values(), strict=True))

    def evaluate(self, function: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
        """Map a function with one result, in evaluation mode and without gradients."""
        if not self._evaluating:
            self.module.eval()
        self._evaluating = True
        with torch.no_grad():  # A module may change its input, so it gets a copy.
            return self.map(lambda *arguments: (function(*arguments),), *map(torch.clone, tensors))[0]

    def part(self, networks: Networks) -> "Stack":
        """Return the stack of `networks`, which holds some of this one's modules. Both share their tensors."""
        stored, part, own = self._stored(), copy.copy(self), _tensors(networks)
        part.module, part._evaluating = networks, False
        part.tensors = {name: stored[id(tensor)] for name, tensor in own.items()}
        indices = {id(tensor): index for index, tensor in enumerate(own.values())}
        part._places = [(*at[:2], indices[id(at[3])], at[3]) for at in self._places if id(at[3]) in indices]
        return part

    def keep(self, slots: np.ndarray) -> None:
        """Drop all but these seeds."""
        if self.stacked:
            self.tensors = {name: _stacked([own[slot] for slot in slots], own[0]) for name, own in self.tensors.items()}

    def load(self, arrays: Mapping[str, np.ndarray], slot: int = 0) -> None:
        """Set those of one seed's parameters and buffers that are named."""
        for name, array in arrays.items():
            (self.tensors[name].data[slot] if self.stacked else self.tensors[name].data).copy_(torch.tensor(array))

    def arrays(self, slot: int) -> dict[str, np.ndarray]:
        """Return copies of one seed's parameters and buffers, by name."""
        tensors = self.tensors if self.stacked else _tensors(self.module)
        return {name: to_numpy(own[slot] if self.stacked else own).copy() for name, own in tensors.items()}


def _is_plain_chain(module: nn.Module) -> bool:
    """Tell whether a module is a linear layer and then only such or elementwise ones, all as torch defines them."""
    if type(module) is not nn.Sequential or [type(layer) for layer in module][:1] != [nn.Linear]:
        return False
    hooks = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks", "forward"
    changed = any(vars(part).get(name) for part in module.modules() for name in hooks)
    hooked = any(getattr(nn.modules.module, f"_global{name}", None) for name in hooks)
    return not (changed or hooked) and all(type(layer) in ELEMENTWISE or _is_plain_linear(layer) for layer in module)


def _is_plain_linear(layer: nn.Module) -> bool:
    if type(layer) is not nn.Linear or layer._parameters.keys() != {"weight", "bias"}:
        return False
    return layer.weight.ndim == 2 and (layer.bias is None or layer.bias.ndim == 1)


def _tensors(module: nn.Module) -> dict[str, Tensor]:
    return dict(module.named_parameters()) | dict(module.named_buffers())


def _stacked(tensors: Sequence[Tensor], like: Tensor) -> Tensor:
    stacked = torch.stack(list(tensors)).detach().to(like)
    # A linear layer multiplies by its matrix's transpose, and gets its gradient in that layout.
    return (stacked.mT.contiguous().mT if like.ndim == 2 else stacked).requires_grad_(like.requires_grad)
