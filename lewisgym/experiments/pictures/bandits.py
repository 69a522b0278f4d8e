"""Pictures of the regret bandits."""

import math
import numbers

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lewisgym.experiments.pictures.general import MOST_EXAMPLES, color_of
from lewisgym.experiments.results import Part, Results
from lewisgym.plots import style
from lewisgym.plots.regret import log_term, regret_curve

TERMS = {"lai_robbins": ("Lai-Robbins term", "--"), "cluster_term": ("clusters' leading term", ":")}
BANDS = "Mean ± standard deviation over seeds"
HEADROOM = 1.5
"""A term higher than this many times the regret would flatten the curves, so it is divided by a power of 10."""
OUTLIER = 6
"""A regret of this many times the middle agent's leaves the panel, as random play's does. The legend has its end."""


def regret(results: Results) -> Figure:
    """Draw a panel for each game, with all its agents and the theoretical terms."""
    by_game: dict[str, list[Part]] = {}
    for part in results.parts:
        by_game.setdefault(part.settings["game_digest"], []).append(part)
    groups = list(by_game.values())[:MOST_EXAMPLES]
    columns = len(groups) if len(groups) <= 3 else -(-len(groups) // 2)
    figure, axes = style.panels(-(-len(groups) // columns), columns, (7.5, 4.2) if len(groups) == 1 else (6.0, 3.6))
    for ax in axes.flat[len(groups) :]:
        ax.remove()
    for ax, parts in zip(axes.flat, groups, strict=False):
        regret_panel(parts, ax)
    figure.suptitle(BANDS, fontsize="medium")
    return figure


def regret_panel(parts: list[Part], ax: Axes) -> None:
    """Draw parts that share a game. A term is the median over instances, as one small gap can ruin a mean."""
    first = parts[0]
    shared = [name for name, value in first.labels.items() if all(part.labels[name] == value for part in parts)]
    shared = [name for name in shared if name != "agent"]
    ax.set_title(str(style.as_text(_described(first, shared))), fontsize="medium")
    highest, steps = _highest_shown(parts), np.unique(first.curves["step"])
    for index, part in enumerate(parts):
        label = _described(part, [name for name in part.labels if name not in shared]) or part.settings["agent"]
        final = part.table.regret.mean()
        regret_curve(
            part.curves, "step", ax, label + f" (to {final:,.0f})" * bool(final > highest), color_of(part, index)
        )
    for band in ax.collections:
        band.set_alpha(min(0.2, 0.7 / len(parts)))
    top = highest
    for name, (label, linestyle) in TERMS.items():
        if name in first.systems and (coefficient := np.median(first.systems[name])) > 0:
            excess = coefficient * np.log(steps[-1]) / (HEADROOM * highest) if highest > 0 else 0
            divisor = 10 ** math.ceil(math.log10(max(excess, 1)))
            log_term(coefficient / divisor, steps, ax, label + (f" / {divisor:,}" if divisor > 1 else ""), linestyle)
            top = max(top, coefficient / divisor * np.log(steps[-1]))
    if top > 0:
        ax.set_ylim(0, 1.05 * top)
    style.legend(ax, loc="upper left", bbox_to_anchor=(1, 1))


def _highest_shown(parts: list[Part]) -> float:
    """Return the top of the bands that matter: all but random play's and the outliers'."""
    finals = [part.table.regret for part in parts if part.settings["agent"] != "random"] or [parts[0].table.regret]
    middle = np.quantile([each.mean() for each in finals], 0.5, method="lower") or np.inf
    # One unlucky seed can make a band many times as wide as the mean.
    shown = [(each.mean(), np.nan_to_num(each.std())) for each in finals if each.mean() <= OUTLIER * middle]
    return max(mean + min(deviation, mean / 2) for mean, deviation in shown)


def final_regret(results: Results) -> Figure | None:
    """Draw the final regret against the first swept number, with a line for each agent or other setting."""
    labels = results.parts[0].labels
    swept = next((x for x in labels if all(isinstance(part.labels[x], numbers.Real) for part in results.parts)), None)
    if swept is None:
        return None
    figure, axes = style.panels()
    sweep_panel(results, swept, axes[0, 0])
    figure.suptitle(BANDS, fontsize="medium")
    return figure


def sweep_panel(results: Results, swept: str, ax: Axes) -> None:
    lines: dict[str, list[Part]] = {}
    for part in results.parts:
        label = _described(part, [name for name in part.labels if name != swept]) or part.settings["agent"]
        lines.setdefault(label, []).append(part)
    for index, (label, parts) in enumerate(lines.items()):
        runs = pd.concat([part.table.assign(**{swept: part.labels[swept]}) for part in parts])
        regret_curve(runs, swept, ax, label, color_of(parts[0], index))
    values = {part.labels[swept] for part in results.parts}
    points = ([part for part in results.parts if part.labels[swept] == x] for x in values)
    ax.set(ylabel="final regret", ylim=(0, 1.05 * max(map(_highest_shown, points)) or None))
    style.legend(ax)


def _described(part: Part, names: list[str]) -> str:
    """Return the part's title from only some of its labels."""
    return Part({"agent": "", "labels": {name: part.labels[name] for name in names}}, {}).title


PICTURES = (regret, final_regret)
