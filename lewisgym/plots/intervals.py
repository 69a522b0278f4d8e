"""Estimates with their intervals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lewisgym.plots import style


def intervals(rows: pd.DataFrame, ax: Axes | None = None, highlight: str | None = None) -> Axes:
    """A bar for each row of a scorecard, which has the columns `agent`, `score`, `low` and `high`."""
    ax = style.axes(ax)
    places = np.arange(len(rows))
    ax.barh(places, rows.score, 0.6, color=np.where(rows.agent == highlight, style.color(1), style.color(5)))
    ax.hlines(places, rows.low, rows.high, color="black", linewidth=1.2)
    ax.axvline(0, color="0.4", linewidth=0.8)
    ax.axvline(1, color="0.4", linewidth=0.8, linestyle=":")
    ax.set_yticks(places, [str(style.as_text(agent)) for agent in rows.agent])
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlim=(min(0, rows.low.min()) - 0.05, max(1, rows.high.max()) + 0.05))
    return ax
