"""Recursive numeral systems on the plane of lexicon size and length."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lewisgym.metrics.recursive_numerals import numeral_measures
from lewisgym.plots import style


def length_frontier(frontier: Any, ax: Axes | None = None) -> Axes:
    """Draw what `metrics.numeral_frontier` returns. The line is dotted where its points are not proven."""
    ax, (sizes, lengths, _, proven) = style.axes(ax), frontier
    if not proven.all():
        ax.plot(sizes, lengths, ":", color="black", linewidth=1.2, label="shortest found")
    ax.plot(sizes, np.where(proven, lengths, np.nan), color="black", linewidth=1.2, label="frontier")
    ax.set(xlabel="lexicon size (number words)", ylabel="expected length (words and operators)")
    style.whole_ticks(ax)
    return ax


def numeral_languages(languages: Mapping[str, Any], need: Any = None, ax: Axes | None = None) -> Axes:
    """Mark named systems, such as those of `datasets.load_recursive_numerals()`, by lexicon size and length."""
    ax, scores = style.axes(ax), [numeral_measures(system, need) for system in languages.values()]
    sizes, lengths = ([each[name] for each in scores] for name in ("lexicon_size", "length"))
    ax.scatter(sizes, lengths, 45, "none", marker="s", edgecolors="0.35", linewidths=0.7, label="languages")
    return ax
