"""Regret against time, and against a setting."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lewisgym.plots import style


def regret_curve(
    runs: pd.DataFrame, x: str = "step", ax: Axes | None = None, label: str | None = None, color: Any = None
) -> Axes:
    """Draw the mean of the column `regret` against `x`, in a band of one standard deviation over seeds.

    `runs` is one agent's `results.curves`, or its `results.table` with a swept argument for `x`.
    """
    ax = style.axes(ax)
    regret = runs.groupby(x)["regret"]
    mean, deviation = regret.mean(), regret.std().fillna(0)
    marker = "o" if len(mean) <= 12 else None
    (line,) = ax.plot(mean.index, mean, label=style.as_text(label), color=color, marker=marker, markersize=4)
    low = np.maximum(mean - deviation, 0)
    ax.fill_between(mean.index, low, mean + deviation, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.set(xlabel=x.replace("_", " "), ylabel="regret")
    if pd.api.types.is_integer_dtype(mean.index):
        style.whole_ticks(ax)
    return ax


def log_term(
    coefficient: float, steps: np.ndarray, ax: Axes | None = None, label: str | None = None, linestyle: str = "--"
) -> Axes:
    """Draw a theoretical term, `coefficient` · ln T."""
    ax = style.axes(ax)
    ax.plot(steps, coefficient * np.log(steps), label=style.as_text(label), color="black", linestyle=linestyle, lw=1)
    return ax
