"""Pictures and landmarks for color naming."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lewisgym import metrics, plots
from lewisgym.datasets import load_wcs
from lewisgym.experiments.pictures.general import examples, learning_curves
from lewisgym.experiments.pictures.signaling import information_plane, trajectories, uses_survey
from lewisgym.experiments.results import Part, Results
from lewisgym.games.signaling import SignalingGame
from lewisgym.plots import style

FRONTIER_TERMS = 30
SURVEY_MEANS: dict[str, dict[str, float]] = {
    "uniform": {
        "reward": 0.423,
        "terms": 7.582,
        "complexity": 1.656,
        "surprisal": 6.711,
        "accuracy": 1.335,
        "epsilon": 0.254,
        "gnid": 0.389,
        "kl_loss": 6.926,
        "well_formedness": 43009.39,
        "convexity": 0.94,
    },
    "wcs": {
        "reward": 0.577,
        "terms": 7.582,
        "complexity": 1.967,
        "surprisal": 5.432,
        "accuracy": 1.741,
        "epsilon": 0.186,
        "gnid": 0.175,
        "kl_loss": 6.926,
        "well_formedness": 43009.39,
        "convexity": 0.94,
    },
}
"""Of the 110 languages, by need. They are kept here to be shown with no download; a test recomputes them."""


def survey_means(part: Part) -> dict[str, dict[str, float]]:
    need = part.settings["env_kwargs"]["need"]
    return {"human mean": SURVEY_MEANS[need]} if isinstance(need, str) else {}


def color_maps(results: Results) -> Figure:
    """The first runs on the Munsell chart."""
    shown = examples(results)
    figure, axes = style.panels(len(shown), 2, (5.0, 1.6))
    for (left, right), (part, row, title) in zip(axes, shown, strict=True):
        speaker, scores = part.systems["speaker"][row], part.table.iloc[row]
        title += f": {scores['terms']:.0f} terms, {scores['complexity']:.2f} bits"
        plots.mode_map(speaker, left).set_title(title, fontsize="small", loc="left")
        plots.level_set_map(speaker, right).set_title("solid from 0.75, faded from 0.3", fontsize="small", loc="left")
    return figure


def loss_by_terms(results: Results) -> Figure:
    """KL loss beside the correlation-clustering frontier, random maps and, under its prior, the survey."""
    game = results.parts[0].game
    figure, axes = style.panels()
    ax = axes[0, 0]
    tables = [merged_scores(game, metrics.mode_map(part.systems["speaker"])) for part in results.parts]
    counts = np.arange(1, np.clip(max(table["terms"].max() for table in tables), 11, FRONTIER_TERMS) + 1)
    frontier = np.stack([metrics.frontier_map(game.payoff, count, restarts=100) for count in counts])
    shuffled = np.random.default_rng(0).permuted(np.arange(game.n_meanings) % counts[:, None], axis=1)
    for label, maps, line in (("frontier", frontier, "-"), ("random maps", shuffled, ":")):
        ax.plot(counts, metrics.kl_loss(maps, game.payoff), line, color="black", linewidth=1.2, label=label)
    if uses_survey(results.parts[0]):
        plots.by_terms(merged_scores(game, survey_maps()), "kl_loss", ax, "human languages", color="0.55")
    for index, (part, table) in enumerate(zip(results.parts, tables, strict=True)):
        plots.by_terms(table, "kl_loss", ax, part.title, color=style.color(index), linestyle="none", elinewidth=1.2)
    ax.set(xlabel="terms of at least 10 chips", ylabel="KL loss in bits")
    style.legend(ax)
    return figure


def survey_maps() -> np.ndarray:
    """(109, 330) the mode maps of the languages that named every chip."""
    return np.stack([metrics.mode_map(each.speaker) for each in load_wcs().values() if not each.unnamed])


def merged_scores(game: SignalingGame, maps: np.ndarray) -> dict[str, Any]:
    """The 2020 measures of (maps, 330) mode maps, with the maps and their terms after small ones are merged."""
    merged = metrics.merge_small_terms(maps, game.features)
    return {
        "map": list(merged),
        "terms": np.array([len(np.unique(words)) for words in merged]),
        "kl_loss": metrics.kl_loss(merged, game.payoff),
        "well_formedness": metrics.well_formedness(merged, game.payoff),
    }


PICTURES = (learning_curves, information_plane, trajectories, color_maps, loss_by_terms)
