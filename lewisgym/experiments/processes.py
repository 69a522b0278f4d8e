"""A process that trains what it is sent through a pipe.

It imports no main script, so it needs no main guard and works from a notebook. It ends as soon as the pipe closes,
which on every system is no later than when its parent ends.
"""

import contextlib
import io
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import IO, Any

import cloudpickle

from lewisgym.baselines.trainer import Block
from lewisgym.experiments import jobs, parcels

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
SECONDS_BETWEEN_REPORTS = 0.2
_START = f"import json, sys; sys.path[:], sys.argv[:] = json.loads(sys.argv[1]); from {__name__} import serve; serve()"


class WorkerProcess:
    """The parent's end. The process starts with the first job, and again after a crash."""

    def __init__(self) -> None:
        self._process: Any = None
        self._parcel: bytes | None = None
        self._closed, self._starting = False, threading.Lock()

    def train(self, parcel: bytes, blocks: Sequence[Block], report: Callable[[float], object]) -> bytes:
        """Wait for a job, and return its `Runs`, pickled. Raises ChildProcessError if the process ends first."""
        with self._starting:
            if self._closed:
                raise ChildProcessError("the run was stopped")
            process = self._process = self._process or _start()
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump((None if parcel == self._parcel else parcel, blocks), process.stdin)
            process.stdin.flush()
            self._parcel = parcel
            while not isinstance(message := pickle.load(process.stdout), bytes):
                sys.stdout.write(message) if isinstance(message, str) else report(message)
            return message
        self._process = self._parcel = None
        raise ChildProcessError(
            f"the process that ran seed {blocks[0].wanted[0]} ended with status {_end(process)}: "
            "it crashed, exited, or was killed, as for want of memory"
        )

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if process := self._process:
                with contextlib.suppress(OSError):  # With the processes that an agent has started.
                    os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
                _end(process)


def _start() -> Any:
    return subprocess.Popen(
        [
            sys.executable,
            *["-B"] * sys.dont_write_bytecode,
            "-c",
            _START,
            json.dumps([sys.path, sys.argv], default=str),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | dict.fromkeys(THREAD_VARIABLES, "1"),
        # Ctrl-C is left to the parent.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _end(process: Any) -> int:
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            pipe.close()
    return process.wait()


class _Replies(io.RawIOBase):
    """The way back to the parent, for printed text, numbers of seeds done and finished jobs."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._sending, self._reported = pipe, threading.Lock(), 0.0

    def send(self, message: str | float | bytes) -> None:
        with self._sending:
            try:
                pickle.dump(message, self._pipe)
                self._pipe.flush()
            except OSError:
                os._exit(1)

    def report(self, done: float) -> None:
        if time.monotonic() - self._reported > SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            self.send(float(done))

    def writable(self) -> bool:
        return True

    def write(self, printed: Any) -> int:
        self.send(bytes(printed).decode(errors="replace"))
        return len(printed)

    def fileno(self) -> int:
        return 1


def serve() -> None:
    """Train jobs until the parent closes the pipe."""
    # The pipes move out of the way of whatever an agent reads or prints.
    requests, replies = os.fdopen(os.dup(0), "rb"), _Replies(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(replies), "utf-8", line_buffering=True)
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    held, contents = b"", None
    while True:
        parcel, blocks = waiting.get()
        if parcel:
            held, contents = parcel, None
        try:
            contents = contents or parcels.unpack(held)
            runs = jobs.train(*contents, blocks, replies.report)
            sys.stdout.flush()
            replies.send(_pickled(runs))
        except Exception as error:
            refusal = TypeError(f"the agent or the game cannot run in another process ({error}); use workers=1")
            replies.send(_pickled(jobs.Runs({}, 0, "", jobs.Failure(refusal, blocks[0].wanted[0]))))


def _pickled(runs: jobs.Runs) -> bytes:
    if runs.failure:
        try:
            cloudpickle.loads(cloudpickle.dumps(runs.failure))
        except Exception:  # Many exception classes cannot be rebuilt from a pickle.
            runs = runs._replace(failure=runs.failure._replace(error=RuntimeError(repr(runs.failure.error))))
    return cloudpickle.dumps(runs)
