"""What the figures share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lewisgym.plots.fonts import LegibleFigure, legible

# Okabe and Ito's palette, which color-blind readers can tell apart, and then some more.
COLORS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#7B4F9D",
    "#8C564B",
    "#999933",
    "#332288",
    "#882255",
    "#44AA99",
    "#117733",
    "#EE3377",
    "#DDCC77",
)
MOST_ENTRIES_INSIDE = 7
"""A longer legend stands beside its panel, where it hides no point."""
CHANCE = "#999999"
"""Random play has this color everywhere."""


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def axes(ax: Axes | None) -> Axes:
    """Return the given axes or else pyplot's current ones, without the box's top and right."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def whole_ticks(ax: Axes) -> None:
    """Put the x axis's ticks on whole numbers, as befits a count. A logarithmic axis and fixed ticks stay."""
    if isinstance(locator := ax.xaxis.get_major_locator(), MaxNLocator):
        locator.set_params(integer=True)


def panels(rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.0, 4.2)) -> tuple[Figure, np.ndarray]:
    """Return a figure that pyplot does not track, and its (rows, columns) axes, each `size` inches."""
    figure = LegibleFigure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def as_text(text: str | None) -> str | None:
    """Users' text for a label, which Matplotlib would otherwise read as mathematics, or hide."""
    if text is None:
        return None
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def short(name: Any, most: int = 32) -> str:
    """Users' text for a label that has little room."""
    text = str(name)
    return str(as_text(text if len(text) <= most else f"{text[: most - 1]}…"))


def legend(ax: Axes, **options: Any) -> None:
    """Draw a legend, unless it would be empty or too long to read."""
    if (count := len(ax.get_legend_handles_labels()[0])) > MOST_ENTRIES_INSIDE and "bbox_to_anchor" not in options:
        options |= {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    if 0 < count <= len(COLORS) + 3:
        legible(ax.legend(**{"frameon": False, "fontsize": "small", **options}))


def legend_beside(figure: Figure) -> None:
    """Widen a figure by one legend for all its panels, where it hides no curve."""
    entries = {label: line for ax in figure.axes for line, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if 0 < len(entries) <= len(COLORS) + 3:
        figure.set_figwidth(figure.get_figwidth() + min(0.7 + 0.07 * max(map(len, entries)), 4))
        figure.legend(entries.values(), entries, loc="outside right center", frameon=False, fontsize="small")
