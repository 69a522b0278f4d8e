"""A module's architecture as plain data, from which it is rebuilt with no pickle and no import.

A description can only pick from the tables below. A module that needs anything else has none.
"""

import functools
import inspect
import operator
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, fx, nn

_LAYERS = """Linear Embedding Identity Flatten Dropout AlphaDropout LayerNorm RMSNorm BatchNorm1d GroupNorm
ReLU LeakyReLU PReLU ELU SELU GELU GLU SiLU Mish Sigmoid Tanh Softplus Softmax LogSoftmax"""
_FUNCTIONS: dict[Any, str] = {
    operator: "add sub mul truediv neg pow matmul getitem",
    torch: "cat stack matmul relu sigmoid tanh exp sin cos softmax log_softmax",
    nn.functional: "linear dropout normalize layer_norm relu leaky_relu elu gelu silu softplus softmax log_softmax",
    Tensor: "relu sigmoid tanh exp sin cos square softmax log_softmax sum mean argmax clamp chunk t float",
}
STANDARD_LAYERS = {name: getattr(nn, name) for name in _LAYERS.split()}
STANDARD_FUNCTIONS = {
    f"{home.__name__}.{name}": getattr(home, name) for home, names in _FUNCTIONS.items() for name in names.split()
}


def describe(module: nn.Module) -> dict[str, Any] | None:
    """Return the module's layers, its own tensors, and the steps of its `forward` in both modes."""
    description: dict[str, Any] = {"layers": {}, "tensors": {}}
    names = {function: name for name, function in STANDARD_FUNCTIONS.items()}
    parameters = dict(module.named_parameters())
    tracer = fx.Tracer()
    tracer.proxy_buffer_attributes = True
    try:
        for mode in ("train", "eval"):
            description[mode] = steps = []
            for node in tracer.trace(module.train(mode == "train")).nodes:
                target: Any = node.target
                if node.op == "call_module":
                    description["layers"][target] = _layer(module.get_submodule(target))
                elif node.op == "get_attr":
                    description["tensors"][target] = target in parameters
                elif node.op in ("call_function", "call_method"):
                    target = names[target if callable(target) else getattr(Tensor, target)]
                steps.append([node.name, node.op, target, _plain(node.args), _plain_values(node.kwargs)])
    except Exception:  # Tracing fails in any way that the module's code can.
        return None
    return description


def _layer(layer: nn.Module) -> list[Any]:
    kind = type(layer)
    if STANDARD_LAYERS[kind.__name__] is not kind:
        raise KeyError(kind)
    settings = {name: getattr(layer, name) for name in inspect.signature(kind).parameters if hasattr(layer, name)}
    if "bias" in settings:
        settings["bias"] = settings["bias"] is not None
    return [kind.__name__, _plain_values(settings)]


def _plain_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, fx.Node):
        return {"result": value.name}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(value)


class Rebuilt(nn.Module):
    """Runs a description, with tensors under the names that they had in the module that was described."""

    def __init__(self, description: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.steps = {True: description["train"], False: description["eval"]}
        with torch.device("meta"):  # The sizes that count are those of the tensors.
            for path, (kind, settings) in description["layers"].items():
                self._holder(path).add_module(path.rpartition(".")[2], STANDARD_LAYERS[kind](**settings))
        for path, learned in description["tensors"].items():
            holder, name = self._holder(path), path.rpartition(".")[2]
            if learned:
                holder.register_parameter(name, nn.Parameter(tensors[path]))
            elif not hasattr(holder, name):
                holder.register_buffer(name, tensors[path])
        self.load_state_dict({name: tensors[name] for name in self.state_dict()}, assign=True)

    def _holder(self, path: str) -> nn.Module:
        holder: nn.Module = self
        for name in path.split(".")[:-1]:
            if name not in dict(holder.named_children()):
                holder.add_module(name, nn.Module())
            holder = holder.get_submodule(name)
        return holder

    def forward(self, inputs: Tensor) -> Tensor:
        results: dict[str, Any] = {}
        filled = functools.partial(_filled, results)
        for name, kind, target, arguments, keywords in self.steps[self.training]:
            if kind == "placeholder":
                results[name] = filled(arguments[0]) if results else inputs
            elif kind == "get_attr":
                results[name] = self.state_dict(keep_vars=True)[target]
            elif kind != "output":
                function = dict(self.named_modules())[target] if kind == "call_module" else STANDARD_FUNCTIONS[target]
                results[name] = function(*filled(arguments), **{key: filled(own) for key, own in keywords.items()})
        return filled(arguments[0])


def _filled(results: Mapping[str, Any], value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_filled(results, item) for item in value)
    return results[value["result"]] if isinstance(value, dict) else value
