"""Pictures for the reference game. Speakers are shown with the whole domain as the context."""

import numpy as np
from matplotlib.figure import Figure

from lewisgym.experiments.pictures.color import color_maps
from lewisgym.experiments.pictures.general import learning_curves
from lewisgym.experiments.pictures.numerals import number_lines
from lewisgym.experiments.pictures.signaling import information_plane, lexicons
from lewisgym.experiments.results import Part, Results
from lewisgym.games.color import ColorGame
from lewisgym.games.numerals import NumeralGame
from lewisgym.plots import style

BY_DEPTH = {
    "reward": "reward in context",
    "complexity": "agent's complexity in bits",
    "lexicon_complexity": "lexicon's complexity in bits",
}


def speakers(results: Results) -> Figure:
    """Draw the first runs, as the first setting's domain shows its speakers."""
    kind = type(results.parts[0].game.domain)
    draw = color_maps if issubclass(kind, ColorGame) else number_lines if issubclass(kind, NumeralGame) else lexicons
    return draw(Results([part for part in results.parts if type(part.game.domain) is kind]))


def by_depth(results: Results) -> Figure | None:
    """Draw a sweep over `depth`: medians and quartiles of the reward, and of agents' and lexicons' complexity."""
    lines: dict[str, dict[int, Part]] = {}
    for part in results.parts:
        if "depth" in part.labels:
            others = ", ".join(f"{name}={value}" for name, value in part.labels.items() if name != "depth")
            lines.setdefault(others, {})[part.labels["depth"]] = part
    if not lines:
        return None
    figure, axes = style.panels(1, len(BY_DEPTH), (3.4, 3.0))
    for ax, (measure, title) in zip(axes.flat, BY_DEPTH.items(), strict=True):
        for index, (label, parts) in enumerate(lines.items()):
            depths = sorted(parts)
            low, median, high = np.transpose([parts[d].table[measure].quantile([0.25, 0.5, 0.75]) for d in depths])
            marks = {"marker": "o", "markersize": 4, "color": style.color(index), "label": style.as_text(label)}
            ax.errorbar(depths, median, [median - low, high - median], **marks)
        style.axes(ax).set(xlabel="depth", ylabel=title, ylim=(0, 1.08 * ax.get_ylim()[1]))
        style.whole_ticks(ax)
    style.legend(axes[0, 0])
    return figure


PICTURES = (learning_curves, information_plane, speakers, by_depth)
