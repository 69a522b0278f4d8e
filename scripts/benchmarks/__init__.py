"""The speed benchmarks. Each module has `rows()`, and `scripts/speed.py` prints them."""

import time
from collections.abc import Callable
from typing import NamedTuple

ENOUGH_SECONDS = 1.0


class Row(NamedTuple):
    work: str
    seconds: float
    """For one unit of the work."""
    baseline: str
    baseline_seconds: float
    goal: float | None = None
    """The least `baseline_seconds / seconds` that is wanted."""


class LargeJob(NamedTuple):
    work: str
    seconds: float
    peak_bytes: int
    recorded: str
    """What the job took at release 0.1, which is not measured again."""


def seconds(work: Callable[[], object], units: float = 1, repeats: int = 3, warm_up: bool = True) -> float:
    """Return the least CPU time of some calls to `work`, for each of the `units` that a call does.

    Repeats guard against brief disturbances, so they end early once they have taken `ENOUGH_SECONDS`.
    """
    if warm_up:
        work()
    times: list[float] = []
    while len(times) < repeats and sum(times) < ENOUGH_SECONDS:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) / units
