"""Stopping times and lower bounds in pure exploration."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from lewisgym import checks
from lewisgym.games.constrained import Tie
from lewisgym.metrics.hardness import lower_bound
from lewisgym.plots import style

MOST_DOTS = 300


def stopping_times(tables: Mapping[str, pd.DataFrame], ax: Axes | None = None, colors: Sequence[Any] = ()) -> Axes:
    """Draw a row for each named table of runs: their stopping times, the mean, and the lower bound on that mean.

    Runs that reached the horizon are crosses. They leave no mean, and the row's name counts them.
    """
    ax = style.axes(ax)
    names = []
    for row, (name, table) in enumerate(tables.items()):
        dots, color = table.iloc[:MOST_DOTS], colors[row] if colors else style.color(row)
        heights = row + np.random.default_rng(row).uniform(-0.25, 0.25, len(dots))
        for chosen, marker in ((dots["stopped"], "."), (~dots["stopped"], "x")):
            ax.plot(dots["pulls"][chosen], heights[chosen], marker, color=color, alpha=0.4, markersize=4)
        ax.plot(table["stopping_time"].mean(skipna=False), row, "kD", markersize=5, label=None if row else "mean")
        if (bound := table["lower_bound"].mean()) > 0:
            ax.plot([bound, bound], [row - 0.5, row + 0.5], "k--", linewidth=1, label=None if row else "lower bound")
        capped = int((~table["stopped"]).sum())
        names.append(style.as_text(f"{name}\n({capped} of {len(table)} at the horizon)" if capped else name) or "")
    ax.set(xscale="log", xlabel="pulls", yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5))
    ax.tick_params("x", which="minor", labelbottom=False)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    if ax.dataLim.xmax < 100 * ax.dataLim.xmin:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    style.legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def bound_against_mean(
    means: Any, A: Any, b: Any, arm: int, values: Any, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Draw the lower bound as one arm's mean takes `values`, with the constraints and without. A tie leaves a gap.

    `settings` are those of `lower_bound`.
    """
    ax = style.axes(ax)
    means, values = checks.table("means", means, (None,)), checks.table("values", values, (None,))
    chosen = np.arange(len(means)) == checks.whole("arm", arm, 0, len(means) - 1)
    cases = {"with the constraints": (A, b)} if A is not None and len(A) else {}
    for index, (label, constraints) in enumerate((cases | {"best arm, no constraints": (None, None)}).items()):
        bounds = [_bound(np.where(chosen, value, means), *constraints, **settings) for value in values]
        ax.plot(values, bounds, color=style.color(index), label=label)
    ax.axvline(means[arm], color="0.6", linewidth=1, linestyle=":")
    ax.set(yscale="log", xlabel=f"mean of arm {arm}", ylabel="lower bound on the mean pulls")
    style.legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def _bound(*instance: Any, **settings: Any) -> float:
    try:
        return lower_bound(*instance, **settings)
    except Tie:
        return np.nan
