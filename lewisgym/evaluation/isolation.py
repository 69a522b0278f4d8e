"""Asking a model or an agent for its actions without changing it, or the random numbers of its training."""

import contextlib
import copy
import random
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np


def is_module(value: Any) -> bool:
    """Whether it is a torch module. None can exist before torch is loaded, so this does not load it."""
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


@contextlib.contextmanager
def isolated(agent: Any) -> Iterator[Any]:
    """Give a copy of an agent, a module or a function to score, whose networks are in evaluation mode.

    Meanwhile the global random generators are seeded, and afterward they go on from where they were.
    """
    with own_random_numbers(), contextlib.ExitStack() as stack:
        twin = _copy(agent)
        if is_module(owner := getattr(twin, "__self__", twin)):
            stack.enter_context(evaluation_mode(owner))
        elif "torch" in sys.modules:
            # A function may reach its networks in any way, so each is caught when it is called.
            thread, caught = threading.get_ident(), set[int]()

            def catch(module: Any, _: Any) -> None:
                if threading.get_ident() == thread and id(module) not in caught:
                    caught.update(map(id, module.modules()))
                    stack.enter_context(evaluation_mode(module))

            stack.enter_context(sys.modules["torch"].nn.modules.module.register_module_forward_pre_hook(catch))
        yield twin


@contextlib.contextmanager
def evaluation_mode(module: Any) -> Iterator[None]:
    """Turn off dropout and batch statistics, and then give each layer its own mode and its buffers back."""
    modes = {layer: layer.training for layer in module.modules()}
    buffers = [(layer, name, own, own.clone()) for layer in modes for name, own in layer.named_buffers(recurse=False)]
    module.eval()
    try:
        yield
    finally:
        for layer, training in modes.items():
            layer.training = training
        for layer, name, own, before in buffers:
            if not own.equal(before):
                own.data.copy_(before)
            setattr(layer, name, own)


@contextlib.contextmanager
def own_random_numbers() -> Iterator[None]:
    """Seed Python's, NumPy's and torch's global generators, and then put them back as they were."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            for generator in (torch.default_generator, *torch.cuda.default_generators):
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(0)
        yield


def _copy(value: Any, depth: int = 4) -> Any:
    """A deep copy that shares what cannot be copied, such as an open file or a tensor inside a graph."""
    with contextlib.suppress(Exception):
        return copy.deepcopy(value)
    # A second owner of a resource would release it when it is collected.
    if depth and not hasattr(value, "__del__"):
        with contextlib.suppress(Exception):
            twin = copy.copy(value)
            parts = twin if isinstance(twin, dict) else getattr(twin, "__dict__", {})
            parts.update({name: _copy(part, depth - 1) for name, part in parts.items()})
            return twin
    return value
