"""Measures against time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lewisgym.plots import style


def learning_curve(
    curves: pd.DataFrame, x: str, y: str, ax: Axes | None = None, label: str | None = None, color: Any = None
) -> Axes:
    """Draw the median of `y` over seeds against `x`, in a band between the quartiles.

    `curves` has a row per seed and checkpoint. A run that ends early keeps its last value.
    """
    ax = style.axes(ax)
    runs = curves.pivot(index=x, columns="seed", values=y).astype(float).ffill().dropna()
    low, median, high = np.quantile(runs, [0.25, 0.5, 0.75], axis=1)
    (line,) = ax.plot(runs.index, median, label=style.as_text(label), color=color)
    ax.fill_between(runs.index, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.set(xlabel=x.replace("_", " "), ylabel=y.replace("_", " "))
    style.whole_ticks(ax)
    return ax
