"""The information plane: accuracy against complexity."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lewisgym.metrics import IBCurve
from lewisgym.plots import style


def ib_limit(curve: IBCurve, ax: Axes | None = None, up_to: float | None = None) -> Axes:
    """The IB curve as far as a complexity of `up_to`, with what no system can reach shaded."""
    ax = style.axes(ax)
    right = max(up_to or curve.complexity[-1], 0.1)
    complexity = np.append(curve.complexity, max(right, curve.complexity[-1]))
    accuracy = np.append(curve.accuracy, curve.accuracy[-1])
    top = max(1.08 * np.interp(right, complexity, accuracy), 0.1)
    ax.fill_between(complexity, accuracy, np.maximum(accuracy, top), color="0.93", linewidth=0)
    ax.plot(complexity, accuracy, color="black", linewidth=1.2, label="IB limit")
    ax.set(xlim=(0, right), ylim=(0, top), xlabel="complexity, I(M;W) in bits", ylabel="accuracy, I(W;U) in bits")
    return ax


def systems_on_plane(scores: Any, ax: Axes | None = None, label: str | None = None, **marks: Any) -> Axes:
    """A point for each row of a table with the columns `complexity` and `accuracy`."""
    ax = style.axes(ax)
    marks = {"s": 22, "alpha": 0.8, "linewidths": 0, "zorder": 3, "clip_on": False, **marks}
    ax.scatter(scores["complexity"], scores["accuracy"], label=style.as_text(label), **marks)
    return ax


def trajectories(curves: pd.DataFrame, ax: Axes | None = None, color: Any = style.COLORS[0]) -> Axes:
    """Each seed's path over the plane, from a table with `seed`, `complexity` and `accuracy` in order of time."""
    ax = style.axes(ax)
    paths = [run[["complexity", "accuracy"]].to_numpy() for _, run in curves.groupby("seed")]
    ax.add_collection(LineCollection(paths, colors=color, linewidths=0.7, alpha=0.5))
    for end, fill in ((0, "white"), (-1, color)):
        complexity, accuracy = np.transpose([path[end] for path in paths])
        ax.scatter(complexity, accuracy, s=16, facecolors=fill, edgecolors=color, zorder=3)
    return ax
