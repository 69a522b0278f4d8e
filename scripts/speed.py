"""Time lewisgym beside its peers on one core. Needs the `bench` extra.

python scripts/speed.py [GROUP ...]
"""

import argparse
import importlib
import math
import os
import pkgutil

import benchmarks


def duration(seconds: float) -> str:
    unit, size = next((pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):,g} {unit}"


def cells(row: benchmarks.Row) -> list[str]:
    ratio = row.baseline_seconds / row.seconds
    goal = "" if row.goal is None else f"{row.goal:,.4g}×" + (", missed" if ratio < row.goal else "")
    ours, times = ("not measured", "") if math.isnan(ratio) else (duration(row.seconds), f"{ratio:,.1f}×")
    return [row.work, ours, row.baseline, duration(row.baseline_seconds), times, goal]


def main() -> None:
    groups = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)}; all by default")
    chosen = parser.parse_args().groups or groups
    if unknown := set(chosen) - set(groups):
        parser.error(f"unknown group {unknown.pop()!r}")
    # Before NumPy and torch load, since they read these once.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    if hasattr(os, "sched_setaffinity"):  # JAX has no such setting, and starts a thread for each core that it may use.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    print("| Work | lewisgym | Baseline | Its time | Ratio | Goal |\n| --- | --- | --- | --- | --- | --- |")
    for group in chosen:
        for row in importlib.import_module(f"benchmarks.{group}").rows():
            print("|", " | ".join(cells(row)), "|", flush=True)


if __name__ == "__main__":
    main()
