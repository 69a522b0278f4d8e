"""What the scripts that reproduce a paper share: their options, their folder, and their tables in `claims.md`."""

import argparse
import os
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import lewisgym
from lewisgym.experiments.statistics import Estimate, bootstrap

Size = TypeVar("Size")

UNCHECKED = "not checked against the text"
"""Ends the source of a claim whose paper was not at hand."""
CLAIMS, CHECKS, TIMES = "The authors' claims", "Checks of our own", "Training times"
COLUMNS = {
    CLAIMS: ("Claim", "Source", "Measured here", "Holds"),
    CHECKS: ("Question", "Measured", "Answer"),
    TIMES: ("Experiment", "Runs", "Wall seconds", "CPU seconds"),
}


class Paper:
    """Runs a script's experiments at the size that its options ask for, and records what they show."""

    def __init__(self, script: str, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        size = parser.add_mutually_exclusive_group()
        size.add_argument("--quick", action="store_true", help="a size that takes seconds, and keeps no runs")
        size.add_argument("--published", action="store_true", help="the paper's size, where that is not the default")
        parser.add_argument("--out", type=Path, help="the folder for runs and figures; the same command resumes")
        parser.add_argument("--first-seed", type=int, default=0, help="to repeat the experiments on other seeds")
        parser.add_argument("--device", default="cpu")
        parser.add_argument("--workers", type=int)
        self.options = parser.parse_args()
        self.out = self.options.out or Path("runs", Path(script).stem + self.size("-quick", "", "-published"))
        self.out.mkdir(parents=True, exist_ok=True)
        self._rows: dict[str, list[str]] = {title: [] for title in COLUMNS}

    def size(self, quick: Size, usual: Size, published: Size | None = None) -> Size:
        """Return the value for `--quick`, for no option, or for `--published`."""
        if self.options.published and published is not None:
            return published
        return quick if self.options.quick else usual

    def run(self, name: str, game: Any, agent: Any, seeds: int, keep: bool = True, **more: Any) -> lewisgym.Results:
        """Run an experiment, in a folder of this name if it is to be kept, and record how long it took."""
        options, before = self.options, os.times()
        # A folder's report would take longer than a quick experiment does.
        out = self.out / name if keep and not options.quick else None
        numbers = range(options.first_seed, options.first_seed + seeds)
        results = lewisgym.run(game, agent, numbers, out=out, device=options.device, workers=options.workers, **more)
        *cpu, wall = np.subtract(os.times(), before)  # Of this process, and of the workers that it has ended.
        self._record(TIMES, name, f"{len(results.table):,}", f"{wall:,.1f}", f"{sum(cpu):,.1f}")
        return results

    def save(self, name: str, figure: Figure) -> None:
        figure.savefig(self.out / f"{name}.png", dpi=110)

    def claim(self, text: str, source: str, measured: str, holds: Any) -> None:
        """Record something that the authors state, with where they state it, beside its measurement."""
        self._record(CLAIMS, text, source, measured, "yes" if holds else "**no**")

    def check(self, question: str, measured: str, answer: Any) -> None:
        """Record a question of our own. Its answer counts neither for nor against the paper."""
        self._record(CHECKS, question, measured, "yes" if answer else "no")

    def _record(self, title: str, *cells: str) -> None:
        self._rows[title].append(_row(*cells))
        print(*map(": ".join, zip(COLUMNS[title], cells, strict=True)), sep=" | ", flush=True)
        tables = [
            "\n".join([f"## {name}\n", _row(*COLUMNS[name]), _row(*["---"] * len(COLUMNS[name])), *rows])
            for name, rows in self._rows.items()
            if rows
        ]
        (self.out / "claims.md").write_text("\n\n".join(tables) + "\n", encoding="utf-8")


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def thesis(section: str, figure: str | None = None) -> str:
    """Return a place in Carlsson's thesis (2024), whose fourth chapter summarizes seven of the papers."""
    return f"Thesis §{section}" + (f", Figure {figure}" if figure else "")


def mean(sample: Any) -> Estimate:
    return bootstrap(sample)


def median(sample: Any) -> Estimate:
    return bootstrap(sample, statistic=lambda values: np.median(values, axis=-1))


def difference(first: Any, second: Any) -> Estimate:
    """Return the mean of one sample less that of another, independent one."""
    return bootstrap(first, second, statistic=lambda a, b: a.mean(-1) - b.mean(-1))


def correlation(first: Any, second: Any, ranks: bool = False) -> Estimate:
    """Return Pearson's correlation over runs, or with `ranks` Spearman's. A constant's is 0."""
    columns = np.array([first, second], dtype=float)

    def of_runs(runs: np.ndarray) -> np.ndarray:
        values = columns[:, runs.astype(int)]
        values = stats.rankdata(values, axis=-1) if ranks else values
        x, y = values - values.mean(-1, keepdims=True)
        return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1)).clip(1e-12)

    return bootstrap(np.arange(len(first)), statistic=of_runs)
