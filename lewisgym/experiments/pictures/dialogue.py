"""Pictures of the dialogue."""

import numpy as np
from matplotlib.figure import Figure

from lewisgym.experiments.pictures.general import color_of, learning_curves
from lewisgym.experiments.results import Results
from lewisgym.plots import style

MOST_ROWS = 30
OPTIMA = {"optimum": ("optimum", "|"), "one_way_optimum": ("best one-way code", "d")}


def rewards_and_optima(results: Results) -> Figure:
    """Draw a row for each setting, with its runs' rewards beside the two optima."""
    parts = results.parts[:MOST_ROWS]
    figure, axes = style.panels(size=(6.5, 1.5 + 0.45 * len(parts)))
    ax = style.axes(axes[0, 0])
    for row, part in enumerate(parts):
        heights = row + np.linspace(-0.25, 0.25, len(part.table) + 2)[1:-1]
        ax.scatter(part.table["reward"], heights, 14, color_of(part, row), alpha=0.7, linewidths=0)
    for name, (label, marker) in OPTIMA.items():
        values = [part.table[name].iloc[0] for part in parts]
        ax.plot(values, range(len(parts)), marker, color="black", markersize=12, fillstyle="none", label=label)
    ax.set_yticks(range(len(parts)), [str(style.as_text(part.title)) for part in parts])
    ax.set(xlabel="reward", ylim=(len(parts) - 0.5, -0.5))
    style.legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


PICTURES = (learning_curves, rewards_and_optima)
