"""Pictures of recursive numeral systems."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lewisgym import datasets, metrics, plots
from lewisgym.experiments.pictures.general import color_of, learning_curves
from lewisgym.experiments.results import Part, Results
from lewisgym.plots import style

FEWEST_SIZES, MOST_SIZES, MOST_PANELS = 20, 40, 4


def length_by_lexicon_size(results: Results) -> Figure:
    """Draw for each need the runs beside the frontier, and beside the languages if those are on this machine."""
    groups: dict[tuple[bytes, int], list[tuple[int, Part]]] = {}
    for index, part in enumerate(results.parts):
        groups.setdefault((part.game.need.tobytes(), part.game.max_words), []).append((index, part))
    figure, axes = style.panels(min(len(groups), MOST_PANELS), size=(7, 4.6))
    for ax, group in zip(axes.flat, groups.values(), strict=False):
        game, largest = group[0][1].game, max(part.table["lexicon_size"].max() for _, part in group)
        sizes = int(np.clip(largest, FEWEST_SIZES, MOST_SIZES))
        plots.length_frontier(metrics.numeral_frontier(game.need, sizes, game.max_words), ax)
        if languages := _languages_at_hand(game.n_numbers):
            plots.numeral_languages(languages, game.need, ax)
        for offset, (index, part) in zip(np.linspace(-0.3, 0.3, len(group) + 2)[1:-1], group, strict=True):
            for exact, runs in part.table.groupby(part.table["coverage"] == 1):
                label = style.as_text(part.title + ("" if exact else " (some numbers have no exact numeral)"))
                marks = {"marker": "o" if exact else "x", "label": label, "alpha": 0.7, "linewidths": 1, "zorder": 3}
                # An exact system that was moved aside could seem to beat the frontier.
                ax.scatter(
                    runs["lexicon_size"] + (0 if exact else offset), runs["length"], 14, color_of(part, index), **marks
                )
        style.legend(ax)
    return figure


def _languages_at_hand(n_numbers: int) -> Mapping[str, Any]:
    try:
        languages = datasets.load_recursive_numerals(download=False)
    except OSError:
        return {}
    return {code: system for code, system in languages.items() if n_numbers in system}


PICTURES = (learning_curves, length_by_lexicon_size)
