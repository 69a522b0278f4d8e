"""The 2,700 runs of Carlsson, Dubhashi and Regier (2024), beside the time that the authors report. Needs the survey.

`python scripts/color_2024.py --published` runs them all on the CPU.
"""

import functools
import math
import time
from collections.abc import Iterator

import torch

import lewisgym
from benchmarks import Row, seconds

CONDITIONS = {"IL": {"communication": False}, "IL+C": {}, "C": {"transmission": False}}
SEEDS, TIMED_SEEDS, CORES = 100, 4, 2
REPORTED = "The authors' report, on over 1,000 CPUs", 1800


def rows() -> Iterator[Row]:
    sweep = {"condition": CONDITIONS, "n_words": [*range(3, 11), 100]}
    run = functools.partial(lewisgym.run, "Color-v0", "iterated", env_kwargs={"need": "wcs"}, progress=False)
    run(agent_kwargs={"generations": 1})
    each = seconds(lambda: run(TIMED_SEEDS, sweep=sweep, workers=1), TIMED_SEEDS, repeats=1, warm_up=False)
    work = "The published experiment of 2,700 runs"
    yield Row(f"{work}, on two cores, extrapolated from {27 * TIMED_SEEDS}", each * SEEDS / CORES, *REPORTED, 1)

    on_gpu = math.nan
    if torch.cuda.is_available():
        start = time.perf_counter()
        run(SEEDS, sweep=sweep, device="cuda")
        on_gpu = time.perf_counter() - start
    yield Row(f"{work}, on one GPU", on_gpu, *REPORTED, 6)
