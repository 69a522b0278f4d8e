"""How a block of networks is run: on one thread, and on a GPU as a replayed graph."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from lewisgym.arrays import Stream
from lewisgym.baselines.trainer import Block

BLOCK_SIZES = {"cpu": 16, "cuda": 128}
MAX_BLOCK_ENTRIES = 2**21
"""Of one seed's largest tensors together; a block on the CPU then stays near a gigabyte."""
WARM_UP_STEPS = 3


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
def running(block: Block) -> Iterator[Stream]:
    """Set torch up for a block, and give the block's random numbers."""
    on_gpu = torch.cuda.device(block.device) if block.device.startswith("cuda") else contextlib.nullcontext()
    with one_thread(), torch.inference_mode(), on_gpu:
        yield Stream(np.random.default_rng(block.seeds.start), block.device)


def replayed(step: Callable[..., None], device: torch.device) -> Callable[..., None]:
    """`step`, as one CUDA graph on a GPU, where launching its small kernels one by one takes most of the time.

    Its arguments are tensors of fixed shapes, or None. It changes its state in place, draws no random
    numbers, and reads no value back.
    """
    return _Graphed(step) if device.type == "cuda" else step


class _Graphed:
    def __init__(self, step: Callable[..., None]) -> None:
        self._step = step
        self._calls = 0
        self._graph = torch.cuda.CUDAGraph()
        self._side = torch.cuda.Stream()

    def __call__(self, *arguments: Any) -> None:
        self._calls += 1
        if self._calls <= WARM_UP_STEPS:
            # Real steps, on a side stream, let the libraries allocate what a capture may not.
            self._side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._side):
                self._step(*arguments)
            torch.cuda.current_stream().wait_stream(self._side)
            return
        if self._calls == WARM_UP_STEPS + 1:
            self._inputs = [None if argument is None else argument.clone() for argument in arguments]
            with torch.cuda.graph(self._graph, stream=self._side):
                self._step(*self._inputs)
        for held, argument in zip(self._inputs, arguments, strict=True):
            if held is not None:
                held.copy_(argument)
        self._graph.replay()
