"""Pictures of the message game."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lewisgym import plots
from lewisgym.experiments.pictures.general import color_of, examples, in_rounds, learning_curves
from lewisgym.experiments.results import Results
from lewisgym.plots import style
from lewisgym.plots.messages import MOST_ROWS


def languages(results: Results) -> Figure | None:
    """Draw the first few runs' messages as tables. A population is shown by its first speaker."""
    runs = [run for run in examples(results) if "language" in run[0].arrays]
    if not runs:
        return None
    width = max(1.3 + 0.25 * part.game.max_length for part, *_ in runs)
    height = 1.2 + 0.15 * min(max(part.game.n_meanings for part, *_ in runs), MOST_ROWS)
    figure, axes = style.panels(1, len(runs), (max(width, 2.3), height))
    for ax, (part, row, title) in zip(axes.flat, runs, strict=True):
        game, language = part.game, part.arrays["language"][row]
        labels = [game.label(meaning).replace(" ", " · ") for meaning in range(min(game.n_meanings, MOST_ROWS))]
        plots.message_table(language.reshape(-1, *language.shape[-2:])[0], labels, game.held_out, ax)
        ax.set_title(title, fontsize="small", wrap=True)
    return figure


def generalization(results: Results) -> Figure | None:
    """Draw each run's success on the held-out meanings against that on the training ones."""
    parts = [
        (index, part)
        for index, part in enumerate(results.parts)
        if "holdout_success" in part.table and part.table["holdout_success"].notna().any()
    ]
    if not parts:
        return None
    figure, axes = style.panels(size=(5.6, 4.4))
    ax = style.axes(axes[0, 0])
    ax.plot([0, 1], [0, 1], color="0.8", linewidth=1, zorder=0)
    for index, part in parts:
        own: dict[str, Any] = {"color": color_of(part, index), "label": style.as_text(part.title)}
        ax.scatter(part.table["success"], part.table["holdout_success"], 24, alpha=0.7, linewidths=0, **own)
    ax.set(xlabel="success in training", ylabel="success on held-out meanings", aspect="equal")
    style.legend(ax, loc="upper left")
    return figure


def structure_over_time(results: Results) -> Figure | None:
    """Draw topographic similarity over generations, or over steps for agents that have none."""
    parts = [(index, part, in_rounds(part)) for index, part in enumerate(results.parts) if "topsim" in part.curves]
    times = list(dict.fromkeys(curves.columns[1] for *_, curves in parts))
    if not times:
        return None
    figure, axes = style.panels(1, len(times))
    for index, part, curves in parts:
        ax = axes[0, times.index(curves.columns[1])]
        plots.learning_curve(curves, curves.columns[1], "topsim", ax, part.title, color_of(part, index))
        ax.set_ylim(min(curves["topsim"].min(), ax.get_ylim()[0], 0), 1)
        style.legend(ax)
    figure.suptitle("Median and quartiles over seeds", fontsize="medium")
    return figure


def lengths(results: Results) -> Figure | None:
    """Draw the length of messages against the need for them, where both can vary."""
    parts = [
        (index, part)
        for index, part in enumerate(results.parts)
        if "language" in part.arrays and part.game.variable_length and np.ptp(part.game.need)
    ]
    if not parts:
        return None
    figure, axes = style.panels()
    for index, part in parts:
        plots.length_by_need(part.systems["language"], part.game.need, axes[0, 0], part.title, color_of(part, index))
    for sizes in sorted({(part.game.n_meanings, part.game.n_symbols) for _, part in parts}):
        plots.shortest_code(*sizes, axes[0, 0])
    style.legend(axes[0, 0])
    return figure


PICTURES = (learning_curves, languages, generalization, structure_over_time, lengths)
