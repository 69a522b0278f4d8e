"""Sharing out seeds by what they cost: in this process, on the local cores, or on a Dask cluster."""

import collections
import concurrent.futures
import contextlib
import functools
import queue
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import cloudpickle
import joblib

from lewisgym import checks
from lewisgym.baselines.trainer import Block
from lewisgym.experiments import jobs, parcels
from lewisgym.experiments.cluster import Cluster
from lewisgym.experiments.jobs import Failure, Runs
from lewisgym.experiments.processes import SECONDS_BETWEEN_REPORTS, WorkerProcess
from lewisgym.experiments.settings import Setting

MAX_WORKERS = 1024
SECONDS_BEFORE_PROCESSES = 0.7
"""By default work begins in this process, since a small job ends sooner than other processes could start."""
GROWTH = 32
"""A job has at most this many times the seeds of the last one, which may have been quick by chance."""


class Job(NamedTuple):
    part: int
    """The setting's place in the experiment."""
    seeds: list[int]


class Backlog:
    """The seeds that wait. A setting's first job is one seed or batch, and later ones are sized by the time it took."""

    def __init__(self, settings: Sequence[Setting], seeds: Mapping[int, Sequence[int]]) -> None:
        self._settings = settings
        self._waiting = collections.OrderedDict((p, collections.deque(sorted(s))) for p, s in seeds.items() if s)
        self._sizes: dict[int, int] = {}
        self.done = 0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self) -> Job:
        part, waiting = next(iter(self._waiting.items()))
        seeds = [waiting.popleft() for _ in range(min(self._sizes.get(part, 1), len(waiting)))]
        batch = self._settings[part].batch_size
        while waiting and waiting[0] // batch == seeds[-1] // batch:
            seeds.append(waiting.popleft())
        if not waiting:
            del self._waiting[part]
        return Job(part, seeds)

    def put_back(self, part: int, seeds: Sequence[int]) -> None:
        if seeds:
            self._waiting.setdefault(part, collections.deque()).extendleft(reversed(seeds))
            self._waiting.move_to_end(part, last=False)

    def record(self, job: Job, runs: Runs) -> None:
        """Size the setting's next jobs by this one, and take back what it left. A failure ends the setting."""
        self.done += (count := len(runs.outcomes))
        if runs.failure:
            self._waiting.pop(job.part, None)
        else:
            self._sizes[job.part] = max(1, int(count * min(GROWTH, jobs.JOB_SECONDS / max(runs.seconds, 1e-9))))
            self.put_back(job.part, job.seeds[count:])


class LocalProcesses:
    """Sends jobs to processes on this machine. They last for one run, and so never hold stale code."""

    def __init__(self, count: int) -> None:
        self.capacity = count
        self._all = [WorkerProcess() for _ in range(count)]
        self._idle, self._threads = list(self._all), concurrent.futures.ThreadPoolExecutor(count)

    def submit(
        self, parcel: bytes, blocks: Sequence[Block], report: Callable[[float], object]
    ) -> concurrent.futures.Future[bytes]:
        def train() -> bytes:
            process = self._idle.pop()
            try:
                return process.train(parcel, blocks, report)
            finally:
                self._idle.append(process)

        return self._threads.submit(train)

    def close(self) -> None:
        for process in self._all:
            process.close()
        self._threads.shutdown()


class _Leave(BaseException):
    """Gives up a job that was begun in this process, to run it anew in another."""


class Workers:
    """Runs seeds of these settings, with the same results wherever it does.

    `workers` is a number of processes, None for all cores, or a Dask client or its scheduler's address.
    """

    def __init__(self, settings: Sequence[Setting], workers: Any) -> None:
        if isinstance(workers, str) and ":" not in workers:
            raise ValueError(f"workers must be a number, or a scheduler's address as HOST:PORT, not {workers!r}")
        self._settings, self._patience = settings, 0.0
        self._pool: Cluster | LocalProcesses | None = None
        self._parcel = functools.lru_cache(2)(lambda part: parcels.pack(settings[part].game, settings[part].trainer))
        self._client = workers if isinstance(workers, str) or hasattr(workers, "get_executor") else None
        if self._client is not None:
            return
        devices = {checks.device(setting.record["device"]) for setting in settings}
        if workers is None:
            workers = min(joblib.cpu_count(), MAX_WORKERS) if devices == {"cpu"} else 1
            # A user's agent may have side effects, so it is never given up halfway.
            self._patience = 0.0 if any(setting.outside for setting in settings) else SECONDS_BEFORE_PROCESSES
        self._count = checks.whole("workers", workers, high=MAX_WORKERS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def run(self, seeds: Mapping[int, Sequence[int]], show: Callable[[float], object]) -> Iterator[tuple[int, Runs]]:
        """Yield each job's setting and runs as it ends. `show` takes the number of seeds that are done."""
        backlog = Backlog(self._settings, seeds)
        if self._pool is None and self._client is None:
            yield from self._here(backlog, show)
        if backlog:
            self._pool = self._pool or (LocalProcesses(self._count) if self._client is None else Cluster(self._client))
            yield from self._elsewhere(self._pool, backlog, show)

    def _here(self, backlog: Backlog, show: Callable[[float], object]) -> Iterator[tuple[int, Runs]]:
        deadline = time.monotonic() + self._patience

        def report(done: float) -> None:
            if backlog and self._count > 1 and done < len(job.seeds) / 2 and time.monotonic() >= deadline:
                raise _Leave
            show(backlog.done + done)

        while backlog:
            job = backlog.take()
            setting = self._settings[job.part]
            try:
                report(0)
                runs = jobs.train(setting.game, setting.trainer, setting.blocks(job.seeds), report)
            except _Leave:
                return backlog.put_back(*job)
            backlog.record(job, runs)
            yield job.part, runs

    def _elsewhere(
        self, pool: Cluster | LocalProcesses, backlog: Backlog, show: Callable[[float], object]
    ) -> Iterator[tuple[int, Runs]]:
        running: dict[concurrent.futures.Future[bytes], tuple[Job, list[float]]] = {}
        ended: queue.SimpleQueue[concurrent.futures.Future[bytes]] = queue.SimpleQueue()

        def fill() -> None:
            for _ in range(pool.capacity - len(running) if backlog else 0):
                if backlog:
                    job, done = backlog.take(), [0.0]
                    blocks = self._settings[job.part].blocks(job.seeds)
                    future = pool.submit(self._parcel(job.part), blocks, functools.partial(done.__setitem__, 0))
                    running[future] = job, done
                    future.add_done_callback(ended.put)

        fill()
        while running:
            with contextlib.suppress(queue.Empty):
                job, _ = running.pop(future := ended.get(timeout=SECONDS_BETWEEN_REPORTS))
                try:
                    runs = cloudpickle.loads(future.result())
                except ChildProcessError as error:
                    runs = Runs({}, 0, "", Failure(error, job.seeds[0]))
                backlog.record(job, runs)
                fill()
                yield job.part, runs
            fill()
            show(backlog.done + sum(done[0] for _, done in running.values()))
