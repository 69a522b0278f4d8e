"""What the scripts that reproduce a paper share: their options, their folder, and their table of claims."""

import argparse
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.figure import Figure

import lewisgym
from lewisgym.experiments.statistics import Estimate, bootstrap

Size = TypeVar("Size")


class Paper:
    def __init__(self, script: str, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        size = parser.add_mutually_exclusive_group()
        size.add_argument("--quick", action="store_true", help="a size that only shows that the script works")
        size.add_argument("--published", action="store_true", help="the paper's size, where the docs use less")
        parser.add_argument("--out", type=Path, help="the folder for runs and figures; the same command resumes")
        parser.add_argument("--device", default="cpu")
        parser.add_argument("--workers", type=int)
        self.options = parser.parse_args()
        self.out = self.options.out or Path("runs", Path(script).stem + self.size("-quick", "", "-published"))
        self.out.mkdir(parents=True, exist_ok=True)
        self._claims = ["| Claim | Measured | Holds |", "| --- | --- | --- |"]

    def size(self, quick: Size, usual: Size, published: Size | None = None) -> Size:
        """One of three values. The usual size is that of the figures in the docs."""
        if self.options.published and published is not None:
            return published
        return quick if self.options.quick else usual

    def run(self, name: str, id: str, agent: Any, **arguments: Any) -> lewisgym.Results:
        options = self.options
        return lewisgym.run(id, agent, out=self.out / name, device=options.device, workers=options.workers, **arguments)

    def save(self, name: str, figure: Figure) -> None:
        figure.savefig(self.out / f"{name}.png", dpi=110)

    def claim(self, text: str, measured: str, holds: Any) -> None:
        """Set a claim beside its measurement, in `claims.md` and on the screen."""
        self._claims.append(f"| {text} | {measured} | {'yes' if holds else '**no**'} |")
        (self.out / "claims.md").write_text("\n".join(self._claims) + "\n", encoding="utf-8")
        print(self._claims[-1], flush=True)


def mean(sample: Any) -> Estimate:
    return bootstrap(sample)


def median(sample: Any) -> Estimate:
    return bootstrap(sample, statistic=lambda values: np.median(values, axis=-1))


def difference(first: Any, second: Any) -> Estimate:
    """Of the means of two independent samples."""
    return bootstrap(first, second, statistic=lambda a, b: a.mean(-1) - b.mean(-1))
