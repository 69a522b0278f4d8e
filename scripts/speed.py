"""Time lewisgym beside its peers on one core. Needs the `bench` extra.

python scripts/speed.py [GROUP ...]
"""

import argparse
import importlib
import itertools
import math
import os
import pkgutil
from collections.abc import Callable
from typing import Any

import benchmarks

MOST_BYTES = 2e9


def duration(seconds: float) -> str:
    unit, size = next((pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):,g} {unit}"


def cells(row: benchmarks.Row) -> list[str]:
    ratio = row.baseline_seconds / row.seconds
    goal = "" if row.goal is None else f"{row.goal:,.4g}×" + (", missed" if ratio < row.goal else "")
    ours, times = ("not measured", "") if math.isnan(ratio) else (duration(row.seconds), f"{ratio:,.1f}×")
    return [row.work, ours, row.baseline, duration(row.baseline_seconds), times, goal]


def job_cells(job: benchmarks.LargeJob) -> list[str]:
    missed = ", missed" * (job.peak_bytes >= MOST_BYTES)
    return [job.work, duration(job.seconds), f"{job.peak_bytes / 1e9:.2f} GB", job.recorded, f"Under 2 GB{missed}"]


TABLES: dict[type, tuple[list[str], Callable[[Any], list[str]]]] = {
    benchmarks.Row: (["Work", "lewisgym", "Baseline", "Its time", "Ratio", "Goal"], cells),
    benchmarks.LargeJob: (["Job", "Time", "Peak memory", "Release 0.1, as recorded then", "Goal"], job_cells),
}


def print_line(entries: list[str]) -> None:
    print("|", " | ".join(entries), "|", flush=True)


def main() -> None:
    groups = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    groups.sort(key="growth".__eq__)  # It has a table of its own, and so comes last.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)}; all by default")
    chosen = parser.parse_args().groups or groups
    if unknown := set(chosen) - set(groups):
        parser.error(f"unknown group {unknown.pop()!r}")
    # Before NumPy and torch load, since they read these once.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    if hasattr(os, "sched_setaffinity"):  # JAX has no such setting, and starts a thread for each core that it may use.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    rows = (row for group in chosen for row in importlib.import_module(f"benchmarks.{group}").rows())
    for kind, alike in itertools.groupby(rows, type):
        headings, cells_of = TABLES[kind]
        print_line(headings)
        print_line(["---"] * len(headings))
        for row in alike:
            print_line(cells_of(row))
        print()


if __name__ == "__main__":
    main()
