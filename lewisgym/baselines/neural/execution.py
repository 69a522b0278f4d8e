"""How networks are run: seeded, on one thread, in float32, and on a GPU as a replayed graph."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

WARM_UP_STEPS = 3
CAN_CAPTURE = torch.__version__ >= "2.9"
"""In torch 2.6 `vmap` makes an index on the CPU, which a CUDA graph cannot hold. From 2.9 on it is known not to."""
_SETTINGS_LOCK = threading.RLock()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    # The gradients of unused words decay into subnormal floats, on which CPUs are many times slower.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


@contextlib.contextmanager
def running(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed torch and set it up for training, and afterwards leave it as it was."""
    with _SETTINGS_LOCK, one_thread(), torch.inference_mode(False), torch.enable_grad(), contextlib.ExitStack() as undo:
        if device.startswith("cuda"):
            undo.enter_context(torch.cuda.device(device))
            undo.callback(torch.cuda.set_rng_state, torch.cuda.get_rng_state())
            torch.cuda.manual_seed(seed)
        undo.callback(torch.set_rng_state, torch.get_rng_state())
        undo.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.default_generator.manual_seed(seed)
        torch.set_default_dtype(torch.float32)
        yield


class ReplayedStep:
    """A step as one CUDA graph, since launching its small kernels one by one takes most of a GPU's time.

    The step takes a list of tensors of fixed shapes, changes its state in place, and reads no value back.
    """

    def __init__(self, step: Callable[[Sequence[Tensor]], None]) -> None:
        self._step, self._calls = step, 0
        self._graph = torch.cuda.CUDAGraph()
        self._side = _side_stream(torch.cuda.current_device())

    def __call__(self, tensors: Sequence[Tensor]) -> None:
        self._calls += 1
        if self._calls <= WARM_UP_STEPS:
            # Real steps, on a side stream, let the libraries allocate what a capture may not.
            self._side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._side):
                self._step(tensors)
            torch.cuda.current_stream().wait_stream(self._side)
            return
        if self._calls == WARM_UP_STEPS + 1:
            self._inputs = [tensor.clone() for tensor in tensors]
            with torch.cuda.graph(self._graph, stream=self._side):
                self._step(self._inputs)
        for held, tensor in zip(self._inputs, tensors, strict=True):
            held.copy_(tensor)
        self._graph.replay()

    def close(self) -> None:
        """Release the graph. Left to the garbage collector, that could happen during another capture, and crash it."""
        self._graph.reset()


@functools.cache
def _side_stream(device: int) -> torch.cuda.Stream:
    """Return the device's one side stream. Each further one would hold a workspace of its own for good."""
    return torch.cuda.Stream(device)
