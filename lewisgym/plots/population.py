"""Pictures of populations."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, NullLocator

from lewisgym import checks
from lewisgym.plots import style
from lewisgym.plots.curves import learning_curve
from lewisgym.plots.systems import lexicon


def share_converged(times: Any, horizon: float, ax: Axes | None = None, label: str | None = None, **line: Any) -> Axes:
    """Draw the share of all runs that have converged by each step up to the horizon. A time of NaN means never."""
    ax, times = style.axes(ax), np.asarray(times, dtype=float)
    steps, counts = np.unique(times[times <= horizon], return_counts=True)
    start = max(np.min(steps / 2, initial=horizon / 100), 0.5)
    shares = np.cumsum([0, *counts, 0]) / len(times)
    ax.step([start, *steps, horizon], shares, where="post", label=style.as_text(label), **line)
    ax.set(xlabel="step", ylabel="share of runs converged", ylim=(-0.02, 1.02))
    return _log_time(ax)


def population_lexicons(speakers: Any, ax: Axes | None = None, columns: int = 10) -> Axes:
    """Draw (agents, meanings, signals) probabilities as a tile per agent, meanings down and signals across."""
    speakers = checks.table("speakers", speakers, (None, None, None))
    n_agents, n_meanings, n_signals = speakers.shape
    columns = min(checks.whole("columns", columns), n_agents)
    rows, gap = math.ceil(n_agents / columns), math.ceil(max(n_meanings, n_signals) / 10)
    padding = [(0, rows * columns - n_agents), (0, gap), (0, gap)]
    tiles = np.pad(speakers, padding, constant_values=np.nan).reshape(rows, columns, n_meanings + gap, -1)
    sheet = tiles.swapaxes(1, 2).reshape(rows * (n_meanings + gap), -1)[:-gap, :-gap]
    ax = lexicon(np.nan_to_num(sheet), ax)
    ax.images[-1].set(data=sheet, cmap=ax.images[-1].get_cmap().with_extremes(bad="0.8"))
    ax.set_xticks((np.arange(columns) * (n_signals + gap)) + (n_signals - 1) / 2, map(str, range(columns)))
    ax.set(yticks=[], xlabel="signal, by agent")
    ax.spines[:].set_visible(False)
    return ax


def over_time(
    curves: pd.DataFrame, measure: str, ax: Axes | None = None, label: str | None = None, color: Any = None
) -> Axes:
    """Draw a column of a naming game's `results.curves`, such as "words", against the logarithm of time."""
    return _log_time(learning_curve(curves, "step", measure, ax, label, color))


def _log_time(ax: Axes) -> Axes:
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.xaxis.set_minor_locator(NullLocator())
    return ax
