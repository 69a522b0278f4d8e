"""Large jobs that release 0.1 handled badly, each in a fresh process, with an empty cache of IB curves."""

import functools
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import lewisgym
from benchmarks import LargeJob


def lewis(agent: str, size: int, folder: Path, seeds: int = 1, saved: bool = False, **settings: int) -> None:
    game = {"n_states": size, "n_words": size}
    lewisgym.run("Lewis-v0", agent, seeds, game, settings, workers=1, out=folder if saved else None, progress=False)


def many_settings(folder: Path) -> None:
    game, sweep = {"payoff": np.random.default_rng(0).random((1500, 1500))}, {"n_words": list(range(2, 42))}
    lewisgym.run("Lewis-v0", "roth-erev", 1, game, sweep=sweep, workers=1, out=folder, progress=False, rounds=1000)


def random_constraints(folder: Path) -> None:
    lewisgym.game("ConstrainedBandit-v0", instance="random", n_arms=1000, n_constraints=1000)


def capped_arms(folder: Path) -> None:
    lewisgym.game("ConstrainedBandit-v0", means=np.random.default_rng(0).random(300), A=np.eye(300), b=[0.035] * 300)


def weber_numerals(n_numbers: int, folder: Path) -> None:
    game = lewisgym.game("Numeral-v0", n_numbers=n_numbers, meanings="weber")
    lewisgym.evaluate(game, np.minimum(np.arange(n_numbers), 4))


JOBS: dict[str, tuple[Callable[[Path], None], str]] = {
    "`dropout-thompson`, 10 steps, 1,000 states and words": (
        functools.partial(lewis, "dropout-thompson", 1000, steps=10),
        "over 45 s",
    ),
    "`roth-erev`, 1,000 rounds, 4,096 states and words": (
        functools.partial(lewis, "roth-erev", 4096, rounds=1000),
        "15 s and 2.3 GB",
    ),
    "`roth-erev` with `out`, a 1,500-state payoff, 40 settings of 1,000 rounds": (many_settings, "3.8 GB"),
    "`random` with `out`, 2,000 states and words, 200 seeds": (
        functools.partial(lewis, "random", 2000, seeds=200, saved=True),
        "`MemoryError` at 5 GB",
    ),
    "Building `ConstrainedBandit-v0`, 1,000 arms and constraints": (random_constraints, "over 75 s"),
    "Building `ConstrainedBandit-v0`, 300 arms with a cap on each": (capped_arms, "20 s"),
    "`evaluate` on 1,000 numbers with Weber meanings": (functools.partial(weber_numerals, 1000), "8 s"),
    "`evaluate` on 100 numbers with Weber meanings": (functools.partial(weber_numerals, 100), "0.1 s"),
}
"""Each job, and what was recorded for it at release 0.1."""


def measure(work: str) -> tuple[float, int]:
    """Return a job's CPU time, with the libraries that it loads, and the most bytes that this process has held."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LEWISGYM_CACHE"], start = str(Path(folder, "cache")), time.process_time()
        JOBS[work][0](Path(folder, "results"))
        spent = time.process_time() - start
    return spent, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def rows() -> Iterator[LargeJob]:
    for work, (_, recorded) in JOBS.items():
        # A process that this one started directly would inherit its peak of memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
            yield LargeJob(work, *fresh.submit(measure, work).result(), recorded)
