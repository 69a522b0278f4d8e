"""Training a few blocks, in the same way in any process."""

import contextlib
import copy
import dataclasses
import functools
import platform
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

import lewisgym
from lewisgym import checks
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.experiments import parcels

JOB_SECONDS = 2.0
"""A job is meant to take this long, and begins no block after it. So this much work may be lost, or one block."""
_ONE_BLOCK_AT_A_TIME = threading.RLock()


class Failure(NamedTuple):
    """An error with its traceback's files, lines and functions, which a pickle would drop."""

    error: Exception
    seed: int
    frames: Sequence[tuple[str, int, str]] = ()

    def explained(self) -> Exception:
        """Return the error. Lewisgym's own name their cause, and any other gets its traceback as a note."""
        if not self.frames or (
            Path(self.frames[-1][0]).is_relative_to(lewisgym.__path__[0])
            and isinstance(self.error, ValueError | TypeError)
        ):
            return self.error
        frames = [
            traceback.FrameSummary((file.startswith("<") and parcels.source_file(line, name)) or file, line, name)
            for file, line, name in self.frames
        ]
        self.error.add_note(f"Traceback of seed {self.seed}:\n{''.join(traceback.format_list(frames)).rstrip()}")
        return self.error


class Runs(NamedTuple):
    """Finished runs of one setting, with what they cost and where they ran."""

    outcomes: dict[int, Outcome]
    seconds: float
    processor: str
    failure: Failure | None = None
    """What ended the job, after these runs."""


def train(game: Any, trainer: Any, blocks: Sequence[Block], report: Callable[[float], object]) -> Runs:
    """Train blocks until one fails or the job's time is up. `report` takes the number of seeds that are done."""
    outcomes: dict[int, Outcome] = {}
    began, failure, ran_on = time.monotonic(), None, ""

    def report_share(share: float) -> None:
        report(len(outcomes) + share * len(block.wanted))

    for block in blocks:
        try:
            ran_on = processor(checks.device(block.device))
            outcomes.update(_train_block(game, trainer, dataclasses.replace(block, report=report_share)))
        except (Exception, SystemExit) as error:
            failure = _failure(error, block.wanted[0])
        if failure or time.monotonic() - began > JOB_SECONDS:
            break
    return Runs(outcomes, time.monotonic() - began, ran_on, failure)


def _train_block(game: Any, trainer: Any, block: Block) -> dict[int, Outcome]:
    name = type(trainer).__name__
    try:
        # What a block does to its settings must not reach the next, or the caller.
        trainer = copy.deepcopy(trainer)
    except TypeError as error:
        raise TypeError(f"each seed gets a copy of the agent's arguments, and one has none ({error})") from None
    with _isolated(block.seeds.start if trainer.batched or block.device != "cpu" else block.wanted[0]):
        outcomes = trainer.train(game, block)
    if not isinstance(outcomes, list | tuple) or not all(isinstance(each, Outcome) for each in outcomes):
        raise TypeError(f"{name}.train must return a list of Outcome, not {checks.shown(outcomes)}")
    if len(outcomes) != len(block.wanted):
        raise ValueError(f"{name}.train returned {len(outcomes)} outcomes, and block.wanted has {len(block.wanted)}")
    return dict(zip(block.wanted, outcomes, strict=True))


def _failure(error: BaseException, seed: int) -> Failure:
    cause: BaseException | None = error
    # Ctrl-C comes out of a Numba kernel as the cause of a SystemError.
    while isinstance(cause, SystemError):
        cause = cause.__cause__
    if isinstance(cause, KeyboardInterrupt):
        raise cause from None
    frames = [(frame.filename, frame.lineno or 0, frame.name) for frame in traceback.extract_tb(error.__traceback__)]
    if not isinstance(error, Exception):
        error = RuntimeError(f"the agent called sys.exit({', '.join(map(repr, error.args))})")
    return Failure(error, seed, frames)


@functools.cache
def processor(device: str) -> str:
    """Return a name for all the hardware that decides how sums are rounded."""
    if device != "cpu":
        return sys.modules["torch"].cuda.get_device_name(device)
    model = platform.machine()
    with contextlib.suppress(OSError, StopIteration), Path("/proc/cpuinfo").open() as lines:
        model = next(line for line in lines if line.startswith("model name")).partition(":")[2].strip()
    return " ".join([model, *np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())])


@functools.lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the pools takes longer than a small block, and only an import can add one."""
    return ThreadpoolController()


@contextlib.contextmanager
def _isolated(seed: int) -> Iterator[None]:
    """Use one thread, and seed the global generators, which agents may draw from. The caller's come back after."""
    # These are the whole process's, so threads take turns.
    with _ONE_BLOCK_AT_A_TIME, _thread_pools(len(sys.modules)).limit(limits=1), contextlib.ExitStack() as restore:
        python_seed, numpy_seed, torch_seed = np.random.SeedSequence([seed, 1]).generate_state(3).tolist()
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(python_seed)
        np.random.seed(numpy_seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            for generator in (torch.default_generator, *torch.cuda.default_generators):
                restore.callback(generator.set_state, generator.get_state())
                generator.manual_seed(torch_seed)
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield
