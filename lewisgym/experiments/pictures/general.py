"""Pictures for any game."""

import itertools
from collections.abc import Iterator

from matplotlib.figure import Figure

from lewisgym import plots
from lewisgym.experiments.results import Part, Results
from lewisgym.plots import style

MOST_EXAMPLES = 6


def learning_curves(results: Results) -> Figure | None:
    """A panel for each measure that was followed over time."""
    parts = [(index, part) for index, part in enumerate(results.parts) if len(part.curves)]
    panels = dict.fromkeys((p.curves.columns[1], measure) for _, p in parts for measure in p.curves.columns[2:])
    if not panels:
        return None
    columns = min(len(panels), 3)
    figure, axes = style.panels(-(-len(panels) // columns), columns, (4.2, 3.3))
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    for ax, (time, measure) in zip(axes.flat, panels, strict=False):
        for index, part in parts:
            if {time, measure} <= set(part.curves):
                plots.learning_curve(part.curves, time, measure, ax, part.title, style.color(index))
        style.legend(ax)
    figure.suptitle("Median and quartiles over seeds", fontsize="medium")
    return figure


def examples(results: Results) -> list[tuple[Part, int, str]]:
    """The first few runs, taking the settings in turn: each with its part, its row there, and a title."""

    def runs() -> Iterator[tuple[Part, int, str]]:
        for row in range(MOST_EXAMPLES):
            for part in results.parts:
                if row < len(part.outcomes):
                    title = f"{part.title}, {part.names[row]}" if part.labels else part.names[row]
                    yield part, row, str(style.as_text(title))

    return list(itertools.islice(runs(), MOST_EXAMPLES))


PICTURES = (learning_curves,)
