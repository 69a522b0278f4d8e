"""Pictures of numeral systems."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from lewisgym.datasets.numerals import human_numerals
from lewisgym.games.numerals import by_number
from lewisgym.metrics import mode_map
from lewisgym.metrics.numerals import Hull, cost, in_order_of_use
from lewisgym.plots import style
from lewisgym.plots.systems import as_shares


def numeral_hull(hull: Hull, ax: Axes | None = None) -> Axes:
    """Draw the band between the best and the worst systems, by number of terms."""
    ax = style.axes(ax)
    ax.fill_between(hull.terms, hull.best, hull.worst, color="0.94", linewidth=0)
    ax.plot(hull.terms, hull.best, color="black", linewidth=1.2, label="best")
    ax.plot(hull.terms, hull.worst, ":", color="black", linewidth=1.2, label="worst")
    ax.set(xlabel="terms", ylabel="H(N|W) in bits")
    style.whole_ticks(ax)
    return ax


def human_costs(need: Any, ax: Axes | None = None) -> Axes:
    """Draw the cost of the 24 human systems under a need, against their terms. They belong with the exact hull."""
    ax = style.axes(ax)
    systems = human_numerals(len(need)).values()
    for exact, marker, label in ((True, "s", "human, exact"), (False, "^", "human, approximate")):
        points = [(each.terms, cost(need, each.speaker)) for each in systems if each.exact == exact]
        terms, costs = np.transpose(points)
        ax.scatter(terms, costs, 55, "none", marker=marker, edgecolors="0.15", label=label, zorder=4)
    return ax


def number_line(systems: Mapping[str, Any], ax: Axes | None = None) -> Axes:
    """Draw a row per named system, with each number in its likeliest term's color, paler if that is less likely.

    A system is (numbers, words), or a map of a word for each number.
    """
    ax = style.axes(ax)
    image = []
    for row, (name, system) in enumerate(systems.items()):
        table = as_shares(f"the system {name!r}", by_number(name, system))
        words = in_order_of_use(mode_map(table))
        image.append(np.column_stack([[to_rgb(style.color(word)) for word in words], table.max(1)]))
        ax.vlines(np.flatnonzero(np.diff(words)) + 1.5, row - 0.5, row + 0.5, color="white", linewidth=1.5)
    if len({len(row) for row in image}) != 1:
        raise ValueError("systems must hold at least one system, and all must be of the same numbers")
    right = len(image[0]) + 0.5
    ax.imshow(np.array(image), extent=(0.5, right, len(image) - 0.5, -0.5), aspect="auto", interpolation="nearest")
    ax.hlines(np.arange(len(image) - 1) + 0.5, 0.5, right, color="white", linewidth=4)
    ax.set_yticks(range(len(image)), [str(style.as_text(name)) for name in systems], fontsize="small")
    ax.set(xlabel="number")
    ax.xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax
