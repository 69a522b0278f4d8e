"""Pictures for any game."""

import itertools
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from lewisgym import plots
from lewisgym.experiments.results import Part, Results
from lewisgym.plots import style

MOST_EXAMPLES = 6


def color_of(part: Part, index: int) -> str:
    """Return the color of a part that has this place in a picture. A benchmark's agents keep theirs on every task."""
    if part.labels.get("agent") == "random":
        return style.CHANCE
    return style.color(index if part.color is None else part.color)


def in_rounds(part: Part) -> pd.DataFrame:
    """Return a part's curves. Under a budget their time is in rounds, however many of those an agent's step takes."""
    if "rounds" not in part.settings or not len(part.curves):
        return part.curves
    time = part.curves.columns[1]
    rounds = part.curves[time] * (part.settings["rounds"] / part.curves[time].max())
    return part.curves.assign(**{time: rounds}).rename(columns={time: "round"})


def learning_curves(results: Results) -> Figure | None:
    """Draw a panel for each measure that was followed over time."""
    parts = [(index, part, in_rounds(part)) for index, part in enumerate(results.parts) if len(part.curves)]
    panels = dict.fromkeys(
        (curves.columns[1], measure)
        for *_, curves in parts
        for measure in curves.columns[2:]
        if curves[measure].notna().any()
    )
    if not panels:
        return None
    columns = min(len(panels), 3)
    figure, axes = style.panels(-(-len(panels) // columns), columns, (4.2, 3.3))
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    for ax, (time, measure) in zip(axes.flat, panels, strict=False):
        for index, part, curves in parts:
            if {time, measure} <= set(curves):
                plots.learning_curve(curves, time, measure, ax, part.title, color_of(part, index))
        ax.locator_params(axis="x", nbins=5)
    style.legend_beside(figure)
    figure.suptitle("Median and quartiles over seeds", fontsize="medium")
    return figure


def examples(results: Results) -> list[tuple[Part, int, str]]:
    """Return the first few runs, taking the settings in turn, each as its part, its row there, and a title."""

    def runs() -> Iterator[tuple[Part, int, str]]:
        for row in range(MOST_EXAMPLES):
            for part in results.parts:
                if row < len(part.outcomes):
                    title = f"{part.title}, {part.names[row]}" if part.labels else part.names[row]
                    yield part, row, str(style.as_text(title))

    return list(itertools.islice(runs(), MOST_EXAMPLES))


PICTURES = (learning_curves,)
