"""Estimates with their intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lewisgym.plots import style


def intervals(
    rows: pd.DataFrame, ax: Axes | None = None, highlight: Any = None, colors: Mapping[str, Any] | None = None
) -> Axes:
    """Draw a bar for each row of a scorecard, which has the columns `agent`, `score`, `low` and `high`.

    `highlight` names one agent or several, to be set in bold. `colors` is by agent. Bars end at -1.
    """
    ax, places = style.axes(ax), np.arange(len(rows))
    bold = rows.agent.isin([highlight] if highlight is None or isinstance(highlight, str) else highlight)
    painted = [style.color(1 if own else 5) for own in bold] if colors is None else [*map(colors.get, rows.agent)]
    ax.barh(places, rows.score, 0.6, color=painted)
    ax.hlines(places, rows.low, rows.high, color="black", linewidth=1.2)
    ax.axvline(0, color="0.4", linewidth=0.8)
    ax.axvline(1, color="0.4", linewidth=0.8, linestyle=":")
    ax.set_yticks(places, [str(style.as_text(agent)) for agent in rows.agent])
    for label, own in zip(ax.get_yticklabels(), bold, strict=True):
        label.set_fontweight("bold" if own else "normal")
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlim=(np.clip(min(0, rows.low.min()), -1, 0) - 0.05, 1.1))
    return ax
