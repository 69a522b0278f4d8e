"""Run the CUDA tests, and time each CUDA path beside one core of the CPU, in under eight minutes.

make gpu [DEVICE=cpu]
"""

import argparse
import importlib.metadata
import importlib.util
import multiprocessing
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from speed import duration

ROOT = Path(__file__).resolve().parents[1]
ALL_SECONDS, TEST_SECONDS, ROW_SECONDS = 460, 240, 60
NEEDED = ("array_api_compat", "gymnasium", "pettingzoo", "stable_baselines3")

Cell = float | str
"""Seconds, or why there are none."""


class Worker:
    """Calls functions in another process. A failure replaces it, since an error on a GPU spoils all later calls."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._pool: ProcessPoolExecutor | None = None

    def call(self, limit: float, function: Callable[..., float], *arguments: Any) -> Cell:
        if (limit := min(limit, self._deadline - time.monotonic())) <= 0:
            return "no time was left"
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        future = self._pool.submit(function, *arguments)
        try:
            return future.result(limit)
        except TimeoutError:
            failure = f"stopped after {limit:.0f} s"
        except BrokenProcessPool:
            failure = "crashed"
        except Exception as error:
            traceback.print_exception(error)
            failure = f"failed with {type(error).__name__}"
        self.close()
        return failure

    def close(self) -> None:
        if self._pool:
            for process in list(self._pool._processes.values()):  # Python 3.14 has `kill_workers` for this.
                process.kill()
            self._pool.shutdown(wait=False)
        self._pool = None


def tests_pass(device: str) -> bool:
    # Other files import libraries that only their tests need.
    files = [path for path in sorted(ROOT.glob("tests/**/test_*.py")) if "mark.cuda" in path.read_text("utf-8")]
    command = [sys.executable, "-m", "pytest", "-m", "cuda", "--tb=short", f"--device={device}", *files]
    with subprocess.Popen(command, cwd=ROOT) as tests:
        try:
            return tests.wait(TEST_SECONDS) == 0
        except subprocess.TimeoutExpired:
            print(f"\nThe tests were stopped after {TEST_SECONDS} s.", flush=True)
            tests.kill()
            return False


def line(work: str, there: Cell, here: Cell) -> str:
    cells = [cell if isinstance(cell, str) else duration(cell) for cell in (there, here)]
    ratio = "" if isinstance(there, str) or isinstance(here, str) else f"{here / there:,.2f}×"
    return f"| {' | '.join([work, *cells, ratio])} |"


def report(device: str, deadline: float) -> bool:
    """Print the tests' results and the table, and tell whether nothing failed."""
    from benchmarks import _gpu

    from lewisgym.experiments.jobs import processor

    # The CPU's side runs meanwhile. In a rehearsal the two sides are the same, and so are measured once.
    sides = {name: (Worker(deadline), ThreadPoolExecutor(1)) for name in (device, "cpu")}
    tests = sides[device][1].submit(tests_pass, device)
    limits = dict.fromkeys(_gpu.PATHS, ROW_SECONDS) | dict.fromkeys(_gpu.PUBLISHED, ALL_SECONDS)
    pending = {
        (work, name): thread.submit(worker.call, limit, _gpu.seconds_of, work, name)
        for work, limit in limits.items()
        for name, (worker, thread) in sides.items()
    }
    try:
        passed, cells = tests.result(), {}
        print(f"\n{processor(device)}; Python {sys.version.split()[0]}; torch {importlib.metadata.version('torch')}\n")
        print(f"| Work | {device} | One core of the CPU | Ratio |\n| --- | --- | --- | --- |", flush=True)
        for work in limits:
            cells[work] = [pending[work, name].result() for name in (device, "cpu")]
            print(line(work, *cells[work]), flush=True)
    finally:
        for worker, thread in sides.values():
            thread.shutdown(wait=False, cancel_futures=True)
            worker.close()
    whole = [
        "not known" if any(isinstance(cell, str) for cell in side) else _gpu.RUNS_PER_CONDITION * sum(side)
        for side in zip(*(cells[work] for work in _gpu.PUBLISHED), strict=True)
    ]
    print(line("All 2,700 runs, **extrapolated** from the three rows above", *whole))
    failed = sum(any(isinstance(cell, str) for cell in row) for row in cells.values())
    print(
        f"\nThe tests {'passed' if passed else 'FAILED'}, and {len(cells) - failed} of {len(cells)} rows were measured."
    )
    return passed and not failed


def main() -> None:
    deadline = time.monotonic() + ALL_SECONDS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu rehearses it all with no GPU")
    device = parser.parse_args().device
    # Before NumPy and torch load, since they read these once.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    if not importlib.util.find_spec("torch"):
        return print(f"No GPU can be used, since {sys.executable} has no PyTorch; name another Python with PYTHON=...")
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        return print("PyTorch finds no CUDA GPU, so nothing was run; `make gpu DEVICE=cpu` rehearses on the CPU.")
    if missing := [name for name in NEEDED if not importlib.util.find_spec(name)]:
        sys.exit(f"Missing: {', '.join(missing)}. Run `make gpu-packages` with a network, and bring .gpu-packages.")
    sys.exit(not report(device, deadline))


if __name__ == "__main__":
    main()
