"""Jobs on a Dask cluster.

Each thread of a Dask worker hands its jobs to a process of its own. In the worker's process, Dask's other threads
would draw from the global generators that agents use, and a job could not be stopped.
"""

import concurrent.futures
import contextlib
import importlib.util
import itertools
import threading
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from lewisgym.baselines.trainer import Block
from lewisgym.experiments.processes import WorkerProcess

RETRIES = 3
BACKLOG = 4
"""Jobs beyond the cluster's threads, by which a cluster that adapts sees that it should grow."""
IDLE_SECONDS = 60
"""After this a process ends, in case its client was killed."""
_PROCESSES: dict[tuple[str, int], tuple[WorkerProcess, threading.Timer]] = {}
"""On a Dask worker, by run and thread."""


class Cluster:
    """Sends jobs to a Dask client, or to the scheduler at an address."""

    def __init__(self, client: Any) -> None:
        self._cleanup = contextlib.ExitStack()
        if isinstance(client, str):
            if importlib.util.find_spec("distributed") is None:
                raise ValueError("a scheduler needs Dask; install lewisgym with its 'cluster' extra")
            from distributed import Client

            client = self._cleanup.enter_context(Client(client, timeout=10, set_as_default=False))
        self._client, self._run, self._numbers = client, f"lewisgym-{uuid.uuid4().hex}", itertools.count()
        self._reports: dict[int, Callable[[float], object]] = {}
        self._sent: tuple[bytes, Any] = b"", None
        self._executor = client.get_executor(pure=False, retries=RETRIES)
        client.subscribe_topic(self._run, lambda event: self._reports.get(event[1][0], float)(event[1][1]))

    @property
    def capacity(self) -> int:
        return 2 * sum(self._client.nthreads().values()) + BACKLOG

    def submit(
        self, parcel: bytes, blocks: Sequence[Block], report: Callable[[float], object]
    ) -> concurrent.futures.Future[bytes]:
        if parcel is not self._sent[0]:
            # As a task's result it travels once, and survives the loss of any worker.
            self._sent = parcel, self._client.submit(bytes, parcel, pure=False)
        self._reports[number := next(self._numbers)] = report
        future = self._executor.submit(_train, self._sent[1], tuple(blocks), self._run, number)
        future.add_done_callback(lambda _: self._reports.pop(number))
        return future

    def close(self) -> None:
        with self._cleanup, contextlib.suppress(OSError, RuntimeError):  # The scheduler may be gone.
            self._executor.shutdown(wait=False)  # Which cancels what has not begun.
            self._client.unsubscribe_topic(self._run)
            self._client.run(_dismiss, self._run, on_error="ignore")


def _train(parcel: bytes, blocks: Sequence[Block], run: str, number: int) -> bytes:
    from distributed import get_worker

    worker, key = get_worker(), (run, threading.get_ident())
    process, timer = _PROCESSES.get(key, (WorkerProcess(), None))
    if timer:
        timer.cancel()
    _PROCESSES[key] = process, (timer := threading.Timer(IDLE_SECONDS, _dismiss, key))
    timer.daemon = True
    try:
        return process.train(parcel, blocks, lambda done: worker.log_event(run, (number, done)))
    finally:
        timer.start()


def _dismiss(run: str, thread: int | None = None) -> None:
    for key in list(_PROCESSES):
        if key[0] == run and thread in (None, key[1]) and (held := _PROCESSES.pop(key, None)):
            held[1].cancel()
            held[0].close()
