"""Running blocks: in this process, on the local cores, or on a Dask cluster. All give the same results."""

import collections
import concurrent.futures
import contextlib
import dataclasses
import functools
import importlib.util
import inspect
import os
import queue
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

import lewisgym
from lewisgym import checks
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.experiments.digest import own_file
from lewisgym.experiments.settings import Setting

MAX_WORKERS = 1024
SECONDS_BEFORE_PROCESSES = 0.7
"""By default work begins in this process, since a small job ends sooner than other processes could start."""
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_ONE_BLOCK_AT_A_TIME = threading.Lock()


class Job(NamedTuple):
    part: int
    """The setting's place in the experiment."""
    setting: Setting
    block: Block


Finished = Generator[tuple[Job, list[Outcome] | Exception], None, None]


def check_workers(workers: Any) -> None:
    if workers is not None and not isinstance(workers, str) and not hasattr(workers, "get_executor"):
        checks.whole("workers", workers, high=MAX_WORKERS)
    if isinstance(workers, str) and ":" not in workers:
        raise ValueError(f"workers must be a number, or a scheduler's address as HOST:PORT, not {workers!r}")


def run_jobs(jobs: Sequence[Job], workers: Any, report: Callable[[Job, float], object]) -> Finished:
    """Each job with its outcomes, or with what it raised, as it ends.

    `workers` is a number of processes, None for all cores, or a Dask client or its scheduler's address.
    """
    if not jobs:
        return
    if isinstance(workers, str) or hasattr(workers, "get_executor"):
        with _cluster(workers) as executor:
            yield from _on(executor, jobs, at_once=len(jobs))
        return
    waiting, patience = collections.deque(jobs), 0.0
    if workers is None:
        workers = joblib.cpu_count() if jobs[0].block.device == "cpu" else 1
        # A user's agent may have side effects, so it is never begun twice.
        patience = 0.0 if any(job.setting.outside for job in jobs) else SECONDS_BEFORE_PROCESSES
    deadline = time.monotonic() + patience

    def worth_processes() -> bool:
        return min(workers, len(waiting)) > 1 and time.monotonic() >= deadline

    def report_or_leave(share: float) -> None:
        if share < 0.5 and worth_processes():
            raise _Leave
        report(waiting[0], share)

    with contextlib.suppress(_Leave):
        while waiting and not worth_processes():
            setting, block = waiting[0].setting, dataclasses.replace(waiting[0].block, report=report_or_leave)
            result = _train(setting.game, setting.trainer, block)
            job = waiting.popleft()
            yield job, _explained(job, result)
    if waiting:
        with _processes(count := min(workers, len(waiting))) as executor:
            # Loky stops cleanly only if it has no backlog beyond its own short queue.
            yield from _on(executor, waiting, at_once=count + 1)


class _Leave(BaseException):
    """Gives up a block that was begun in this process, to run it anew in another."""


def _on(executor: concurrent.futures.Executor, jobs: Sequence[Job], at_once: int) -> Finished:
    parcels = {part: _parcel(setting) for part, setting in {job.part: job.setting for job in jobs}.items()}
    waiting = collections.deque(jobs)
    running: dict[concurrent.futures.Future[bytes], Job] = {}
    ended: queue.SimpleQueue[concurrent.futures.Future[bytes]] = queue.SimpleQueue()
    while waiting or running:
        while waiting and len(running) < at_once:
            job = waiting.popleft()
            running[future := executor.submit(_train_parcel, parcels[job.part], job.block)] = job
            future.add_done_callback(ended.put)
        job = running.pop(future := ended.get())
        yield job, _explained(job, cloudpickle.loads(future.result()))


def _parcel(setting: Setting) -> bytes:
    """A user's module travels whole unless it is installed, since a worker may not see the file."""
    with contextlib.ExitStack() as registered:
        for module in _own_modules(setting):
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps((setting.game, setting.trainer))
        except Exception as error:
            raise TypeError(f"the agent cannot be sent to other processes ({error}); use workers=1") from error


def _own_modules(setting: Setting) -> set[Any]:
    modules = {sys.modules.get(kind.__module__) for kind in (setting.outside.__mro__ if setting.outside else ())}
    return set(filter(own_file, modules))


def _train_parcel(parcel: bytes, block: Block) -> bytes:
    game, trainer = cloudpickle.loads(parcel)
    result = _train(game, trainer, block)
    if not isinstance(result, _Failure):
        return cloudpickle.dumps(result)
    try:
        cloudpickle.loads(packed := cloudpickle.dumps(result))
    except Exception:  # Many exception classes cannot be rebuilt from a pickle.
        packed = cloudpickle.dumps(result._replace(error=RuntimeError(repr(result.error))))
    return packed


class _Failure(NamedTuple):
    """An error with its traceback's files, lines and functions, which a pickle would drop."""

    error: Exception
    frames: list[tuple[str, int, str]]


def _train(game: Any, trainer: Any, block: Block) -> list[Outcome] | _Failure:
    try:
        with _isolated(block.seeds.start):
            return trainer.train(game, block)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        return _Failure(error, [(frame.filename, frame.lineno or 0, frame.name) for frame in frames])


def _explained(job: Job, result: list[Outcome] | _Failure) -> list[Outcome] | Exception:
    """Lewisgym's own errors name their cause. Any other gets its traceback as a note."""
    if not isinstance(result, _Failure):
        return result
    if Path(result.frames[-1][0]).is_relative_to(lewisgym.__path__[0]) and isinstance(
        result.error, ValueError | TypeError
    ):
        return result.error
    frames = [traceback.FrameSummary(_source(job.setting, *frame), *frame[1:]) for frame in result.frames]
    result.error.add_note(
        f"Traceback of seed {job.block.wanted[0]}:\n{''.join(traceback.format_list(frames)).rstrip()}"
    )
    return result.error


def _source(setting: Setting, file: str, line: int, function: str) -> str:
    """Code that traveled whole has lost its file's name: it is the user's module with that function at that line."""
    for module in _own_modules(setting) if file.startswith("<") else ():
        codes = [compile(Path(module.__file__).read_bytes(), module.__file__, "exec")]
        for code in codes:
            codes += filter(inspect.iscode, code.co_consts)
            if code.co_name == function and any(line == own for *_, own in code.co_lines()):
                return code.co_filename
    return file


@functools.lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the pools takes longer than a small block, and only an import can add one."""
    return ThreadpoolController()


@contextlib.contextmanager
def _isolated(seed: int) -> Iterator[None]:
    """One thread and seeded global generators, which agents may draw from; the caller's come back after."""
    # These are the whole process's, so the threads of a Dask worker take turns.
    with _ONE_BLOCK_AT_A_TIME, _thread_pools(len(sys.modules)).limit(limits=1), contextlib.ExitStack() as restore:
        python_seed, numpy_seed, torch_seed = np.random.SeedSequence([seed, 1]).generate_state(3).tolist()
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(python_seed)
        np.random.seed(numpy_seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.default_generator.manual_seed(torch_seed)
            torch.set_num_threads(1)
        yield


@contextlib.contextmanager
def _processes(count: int) -> Iterator[concurrent.futures.Executor]:
    """Loky's processes need no main guard, and work from notebooks. New ones never hold stale code."""
    from joblib.externals.loky import ProcessPoolExecutor

    environment = dict.fromkeys(THREAD_VARIABLES, "1")
    executor = ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(),), env=environment)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Loky takes a worker's growth, as from importing torch, for a leak, and would restart it with a warning.
    sys.modules["joblib.externals.loky.process_executor"].__dict__["_MAX_MEMORY_LEAK_SIZE"] = float("inf")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _cluster(client: Any) -> Iterator[concurrent.futures.Executor]:
    with contextlib.ExitStack() as own:
        if isinstance(client, str):
            if importlib.util.find_spec("distributed") is None:
                raise ValueError("a scheduler needs Dask; install lewisgym with its 'cluster' extra")
            from distributed import Client

            client = own.enter_context(Client(client, timeout=10, set_as_default=False))
        executor = client.get_executor(pure=False)
        own.callback(executor.shutdown, wait=False)  # Which cancels what has not ended.
        yield executor
