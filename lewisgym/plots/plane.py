"""The information plane: accuracy against complexity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lewisgym.metrics import IBCurve
from lewisgym.plots import style
from lewisgym.plots.fonts import legible

LINE_HEIGHT = 0.055
"""Of a point's name, as a share of the axes' height."""


def ib_limit(curve: IBCurve, ax: Axes | None = None, up_to: float | None = None) -> Axes:
    """Draw the IB curve as far as a complexity of `up_to`, with what no system can reach shaded."""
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
    """Draw a point for each row of a table with the columns `complexity` and `accuracy`."""
    ax = style.axes(ax)
    marks = {"s": 22, "alpha": 0.8, "linewidths": 0, "zorder": 3, "clip_on": False, **marks}
    ax.scatter(scores["complexity"], scores["accuracy"], label=style.as_text(label), **marks)
    return ax


def label_points(scores: Any, names: Sequence[str], ax: Axes | None = None) -> Axes:
    """Name the points of `systems_on_plane` in a column beside the axes, where no two names overprint."""
    ax = style.axes(ax)
    points = np.column_stack([scores["complexity"], scores["accuracy"]])
    order, (bottom, top) = np.argsort(points[:, 1], kind="stable"), ax.get_ylim()
    # Each name is as near to its point's height as the names below it and the top of the axes allow.
    steps = np.arange(len(points)) * min(LINE_HEIGHT, 1 / len(points))
    lifted = np.maximum.accumulate((points[order, 1] - bottom) / (top - bottom) - steps)
    line = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.5, "relpos": (0, 0.5), "shrinkB": 3}
    for index, height in zip(order, np.minimum(lifted, 1 - steps[-1]) + steps, strict=True):
        name = style.short(list(names)[index])
        ax.annotate(name, points[index], (1.03, height), textcoords=ax.transAxes, arrowprops=line, va="center", size=8)
    return legible(ax)


def trajectories(curves: pd.DataFrame, ax: Axes | None = None, color: Any = style.COLORS[0]) -> Axes:
    """Draw each seed's path over the plane, from a table with `seed`, `complexity` and `accuracy` in order of time."""
    ax = style.axes(ax)
    paths = [run[["complexity", "accuracy"]].to_numpy() for _, run in curves.groupby("seed")]
    ax.add_collection(LineCollection(paths, colors=color, linewidths=0.7, alpha=0.5))
    for end, fill in ((0, "white"), (-1, color)):
        complexity, accuracy = np.transpose([path[end] for path in paths])
        ax.scatter(complexity, accuracy, s=16, facecolors=fill, edgecolors=color, zorder=3)
    return ax
