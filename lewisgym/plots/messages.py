"""Pictures of a language whose messages have several symbols."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from lewisgym import checks
from lewisgym.metrics.languages import as_language, shortest_lengths
from lewisgym.plots import style

MOST_ROWS = 32


def message_table(
    messages: Any, labels: Sequence[str] | None = None, held_out: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the first 32 rows of a (meanings, positions) language, colored by symbol and starred if `held_out`."""
    ax, language = style.axes(ax), _one(messages)
    shown = language[:MOST_ROWS]
    # Each strong color of this map is followed by its pale twin, and the pale ones suit black text best.
    colors = colormaps["tab20"]((2 * shown + 1 - shown // 10 % 2) % 20)
    colors[shown < 0] = 1
    ax.imshow(colors, aspect="auto", interpolation="nearest")
    for row, position in np.argwhere(shown >= 0):
        ax.text(position, row, str(shown[row, position]), ha="center", va="center", fontsize=7)
    names = [
        ("* " if held_out is not None and held_out[row] else "") + str(row if labels is None else labels[row])
        for row in range(len(shown))
    ]
    ax.set_yticks(range(len(shown)), [str(style.as_text(name)) for name in names], fontsize=7)
    ax.set_xticks(np.arange(0, shown.shape[1], -(-shown.shape[1] // 10)))
    rows = "meaning" if len(shown) == len(language) else f"the first {len(shown)} of {len(language):,} meanings"
    ax.set(xlabel="position", ylabel=rows + (" (* held out)" if any(name[0] == "*" for name in names) else ""))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def length_by_need(
    messages: Any, need: Any, ax: Axes | None = None, label: str | None = None, color: Any = None
) -> Axes:
    """Draw the mean length of (..., meanings, positions) messages against the need's rank, in growing bins."""
    lengths = (as_language(messages) >= 0).sum(-1)
    order = np.argsort(-checks.distributions("need", need, lengths.shape[-1:]), kind="stable")
    means = lengths.reshape(-1, len(order)).mean(0)[order]
    return _by_rank(style.axes(ax), means, marker="o", markersize=3, label=style.as_text(label), color=color)


def shortest_code(n_meanings: int, n_symbols: int, ax: Axes | None = None) -> Axes:
    """Draw the lengths of the shortest distinct messages, on the axes of `length_by_need`."""
    lengths = np.array(shortest_lengths(n_meanings, n_symbols))
    return _by_rank(style.axes(ax), lengths, color="black", linestyle="--", label="shortest code")


def _by_rank(ax: Axes, lengths: np.ndarray, **line: Any) -> Axes:
    edges = np.unique(np.geomspace(1, len(lengths) + 1, 30).round().astype(int))
    ax.plot((edges[:-1] + edges[1:] - 1) / 2, np.add.reduceat(lengths, edges[:-1] - 1) / np.diff(edges), **line)
    ax.set(xscale="log", xlabel="rank of the meaning's need", ylabel="symbols in its message")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax


def _one(messages: Any) -> np.ndarray:
    if (language := as_language(messages)).ndim != 2:
        raise ValueError(f"messages must be one language, meanings x positions, and not of shape {language.shape}")
    return language
