"""The picture of a benchmark."""

from matplotlib.figure import Figure

from lewisgym import plots
from lewisgym.experiments.results import Results
from lewisgym.experiments.scorecard import BEST, OVERALL, entrants
from lewisgym.plots import style


def scorecard(results: Results) -> Figure:
    """A panel for the overall scores, and one for each task."""
    card, agent = results.scorecard.query("status == 'done'"), entrants(results.notes)[0]
    panels = {"overall (interquartile mean)": card[card.task == OVERALL]}
    panels |= {task: card[(card.task == task) & (card.agent != BEST)] for task in results.notes["tasks"]}
    figure, axes = style.panels(-(-len(panels) // 2), 2, (4.2, 0.8 + 0.2 * max(map(len, panels.values()))))
    for ax, (title, rows) in zip(axes.flat, panels.items(), strict=False):
        plots.intervals(rows.sort_values("score", ascending=False), ax, agent).set_title(title, fontsize="medium")
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    return figure


PICTURES = (scorecard,)
