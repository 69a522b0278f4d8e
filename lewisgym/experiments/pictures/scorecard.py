"""The picture of a benchmark."""

from typing import Any

from matplotlib.figure import Figure

from lewisgym import plots
from lewisgym.experiments.comparison import palette_order
from lewisgym.experiments.results import Results
from lewisgym.experiments.scorecard import BEST, OVERALL, entrants
from lewisgym.experiments.scorecard_text import marked, raw_measure
from lewisgym.plots import style

LONGEST_LABEL = 44


def scorecard(results: Results) -> Figure:
    """Draw a panel for the overall scores, and one for each task, with its raw measure on the right."""
    card = results.scorecard.query("status != 'skipped'").sort_values("score", ascending=False, kind="stable")
    colors = {agent: style.color(place) for place, agent in enumerate(palette_order(results))}
    colors |= {"random": style.CHANCE}
    panels = {OVERALL: card[card.task == OVERALL]}
    for task, rule in results.notes["tasks"].items():
        panels[f"{task}, by {rule['measure'].replace('_', ' ')}"] = card[(card.task == task) & (card.agent != BEST)]
    figure, axes = style.panels(-(-len(panels) // 2), 2, (4.8, 0.8 + 0.2 * max(map(len, panels.values()))))
    for ax, (title, rows) in zip(axes.flat, panels.items(), strict=False):
        labels = {agent: marked(agent, results) for agent in rows.agent}
        labels = {
            agent: own if len(own) <= LONGEST_LABEL else f"{own[:30]}…{own[-12:]}" for agent, own in labels.items()
        }
        painted = {label: colors.get(agent, "0.25") for agent, label in labels.items()}
        bold = [labels.get(agent) for agent in entrants(results.notes)]
        plots.intervals(rows.assign(agent=rows.agent.map(labels)), ax, bold, painted).set_title(
            title, fontsize="medium"
        )
        for place, row in enumerate(rows.itertuples()):
            ax.text(1.02, place, _beside(row), transform=ax.get_yaxis_transform(), va="center", fontsize="small")
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    return figure


def _beside(row: Any) -> str:
    if row.task == OVERALL:
        return row.reason.partition(":")[0]
    if row.status != "done":
        return row.status
    return raw_measure(row.value) if hasattr(row, "value") else ""


PICTURES = (scorecard,)
