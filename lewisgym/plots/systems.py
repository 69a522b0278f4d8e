"""Pictures of naming systems."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from lewisgym import checks, metrics
from lewisgym.datasets.chart import N_CHIPS, N_COLUMNS, ROWS, lab_to_rgb, munsell_chart
from lewisgym.datasets.labels import labels_of
from lewisgym.datasets.order import in_chart_order
from lewisgym.metrics.inputs import shares
from lewisgym.metrics.maps import membership
from lewisgym.plots import style
from lewisgym.plots.fonts import legible

MOST_TICKS = 40
"""Up to this many meanings or terms are shown by name."""
SOLID, FADED = 0.75, 0.3
"""A level-set map shows a chip solid where its term has at least the first probability, faded from the second."""


def lexicon(speaker: Any, ax: Axes | None = None, names: Sequence[Any] | None = None, terms: Any = None) -> Axes:
    """Draw a (meanings, words) table of probabilities, from white for 0 to dark for 1.

    A few meanings are shown by their `names`, by default a DataFrame's index, and a few words by their `terms`.
    """
    ax = style.axes(ax)
    ax.imshow(
        checks.table("speaker", speaker, (None, None)),
        cmap="Blues",
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
    )
    ax.set(xlabel="word", ylabel="meaning")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if names is None and hasattr(speaker, "iloc"):
        names = list(speaker.index)
    if names is not None and len(names) <= MOST_TICKS:
        ax.set_yticks(range(len(names)), list(map(style.short, names)), fontsize="small")
    if terms is not None and len(terms) <= MOST_TICKS // 2:
        ax.set_xticks(range(len(terms)), [style.short(term, 14) for term in terms], fontsize=8, rotation=90)
    return legible(ax)


def mode_map(speaker: Any, ax: Axes | None = None, terms: Any = None) -> Axes:
    """Draw the Munsell chart, with each chip in the mean color of its likeliest term.

    `speaker` is (330, words), or a map of 330 words. A bare array is in chart order. A chip with no row, or with
    a row of zeros, is left blank. `terms` names the table's columns, and adds a legend.
    """
    return _chart(_as_table(speaker), ax, 0, 0, terms)


def level_set_map(speaker: Any, ax: Axes | None = None) -> Axes:
    """Draw as `mode_map` does, but faded where the term's probability is 0.3 to 0.75, and blank below that."""
    return _chart(_as_table(speaker), ax, SOLID, FADED)


def as_shares(name: str, system: Any, n_meanings: int | None = None) -> np.ndarray:
    """Return (meanings, words) from a table or a map. Rows of zeros stay so."""
    table = checks.table(name, membership(system) if np.ndim(system) == 1 else system, (n_meanings, None))
    return shares(name, table, False)


def _as_table(speaker: Any) -> np.ndarray:
    named = in_chart_order(dict.fromkeys(labels, 1), "speaker", True) if (labels := labels_of(speaker)) else np.ones(1)
    return as_shares("speaker", in_chart_order(speaker, "speaker", True), N_CHIPS) * named[:, None]


def _chart(speaker: np.ndarray, ax: Axes | None, solid: float, faded: float, terms: Any = None) -> Axes:
    ax, chart = style.axes(ax), munsell_chart()
    words, certainty = metrics.mode_map(speaker), speaker.max(1)
    colors = lab_to_rgb(speaker[:, words].T @ chart.lab / np.maximum(speaker.sum(0)[words, None], 1e-30))
    opacity = np.select([certainty == 0, certainty >= solid, certainty >= faded], [0, 1.0, 0.45], 0.0)
    ax.imshow(chart.grid(np.column_stack([colors, opacity]), 0), interpolation="nearest")

    # Borders keep apart terms whose mean colors are alike.
    shown = np.pad(chart.grid(np.where(opacity > 0, words, -1), -1), 1, constant_values=-1)
    across = [[(c - 1.5, r - 0.5), (c - 0.5, r - 0.5)] for r, c in np.argwhere(shown[1:] != shown[:-1])]
    down = [[(c - 0.5, r - 1.5), (c - 0.5, r - 0.5)] for r, c in np.argwhere(shown[:, 1:] != shown[:, :-1])]
    ax.add_collection(LineCollection(across + down, colors="0.25", linewidths=0.5, clip_on=False))
    ax.set_xticks(range(0, N_COLUMNS, 10))
    ax.set_yticks(range(len(ROWS)), ROWS)
    ax.tick_params(length=0, labelsize=6)
    ax.spines[:].set_visible(False)
    if terms is not None:
        chips = np.flatnonzero(opacity)[np.unique(words[opacity > 0], return_index=True)[1]]
        if len(chips) <= MOST_TICKS:
            patches = [Patch(color=colors[chip], label=style.short(terms[words[chip]], 12)) for chip in chips]
            place: dict[str, Any] = {
                "loc": "upper center",
                "bbox_to_anchor": (0.5, -0.08),
                "ncols": 6,
                "columnspacing": 1,
            }
            ax.legend(handles=patches, frameon=False, fontsize=8, handlelength=1, handletextpad=0.4, **place)
    return legible(ax)


def by_terms(scores: Any, measure: str, ax: Axes | None = None, label: str | None = None, **marks: Any) -> Axes:
    """Draw the mean and standard deviation of a measure at each number of `terms`."""
    ax = style.axes(ax)
    groups = pd.DataFrame(scores).groupby("terms")[measure]
    mean = groups.mean()
    marks = {"marker": "o", "markersize": 4, "linewidth": 1.2, **marks}
    ax.errorbar(mean.index, mean, groups.std().fillna(0), label=style.as_text(label), **marks)
    ax.set(xlabel="terms", ylabel=measure.replace("_", " "))
    style.whole_ticks(ax)
    return ax
