"""Pictures for color naming."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lewisgym import metrics, plots
from lewisgym.datasets import load_wcs
from lewisgym.experiments.pictures.general import examples, learning_curves
from lewisgym.experiments.pictures.signaling import (
    information_plane,
    name_the_need,
    panels_by,
    speaker_of,
    terms_of,
    trajectories,
)
from lewisgym.experiments.results import Results
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.scoring import needed_chips, smallest_term
from lewisgym.plots import style

FRONTIER_TERMS = 30


def color_maps(results: Results) -> Figure:
    """Draw the first runs on the Munsell chart."""
    shown = examples(results)
    figure, axes = style.panels(len(shown), 2, (5.0, 1.6 if shown[0][0].unit == "seed" else 2.2))
    for (left, right), (part, row, title) in zip(axes, shown, strict=True):
        speaker, scores = speaker_of(part, row), part.table.iloc[row]
        title += f": {scores['terms']:.0f} terms, {scores['complexity']:.2f} bits"
        plots.mode_map(speaker, left, terms_of(part, row)).set_title(title, fontsize="small", loc="left")
        key = "chance of the word: solid from 0.75, faded from 0.3"
        plots.level_set_map(speaker, right).set_title(key, fontsize="small", loc="left")
    return figure


def loss_by_terms(results: Results) -> Figure:
    """Draw the KL loss beside the correlation-clustering frontier, random maps and any attested languages."""
    figure, panels = panels_by(results, "payoff")
    for ax, game, group in panels:
        speakers = [np.stack([speaker_of(runs.part, row) for row in runs.rows]) for runs in group]
        tables = [merged_scores(game, metrics.mode_map(own)) for own in speakers]
        similarity = needed_chips(game, game.need)[2]
        most = np.clip(max(table["terms"].max() for table in tables), 11, FRONTIER_TERMS)
        counts = np.arange(1, min(most, len(similarity)) + 1)
        frontier = np.stack([metrics.frontier_map(similarity, count, restarts=100) for count in counts])
        shuffled = np.random.default_rng(0).permuted(np.arange(len(similarity)) % counts[:, None], axis=1)
        for label, maps, line in (("frontier", frontier, "-"), ("random maps", shuffled, ":")):
            ax.plot(counts, metrics.kl_loss(maps, similarity), line, color="black", linewidth=1.2, label=label)
        if game.attested:
            human = merged_scores(game, metrics.mode_map(game.attested.speakers * (game.need > 0)[:, None]))
            plots.by_terms(human, "kl_loss", ax, "human languages", color="0.55")
        for runs, table in zip(group, tables, strict=True):
            plots.by_terms(table, "kl_loss", ax, runs.part.title, color=runs.color, linestyle="none", elinewidth=1.2)
        ax.set(xlabel=f"terms of at least {max(smallest_term(game), 1)} chips", ylabel="KL loss in bits")
        name_the_need(ax, game)
        style.legend(ax)
    return figure


def survey_maps() -> np.ndarray:
    """Return (109, 330) the mode maps of the survey's languages that named every chip."""
    return np.stack([metrics.mode_map(each.speaker) for each in load_wcs().values() if not each.unnamed])


def merged_scores(game: SignalingGame, maps: np.ndarray) -> dict[str, Any]:
    """Return the 2020 measures of (maps, 330) mode maps, with the maps and their terms after small ones are merged."""
    words, features, similarity = needed_chips(game, maps)
    merged = metrics.merge_small_terms(words, features, smallest_term(game))
    return {
        "map": list(merged),
        "terms": np.array([len(np.unique(words)) for words in merged]),
        "kl_loss": metrics.kl_loss(merged, similarity),
        "well_formedness": metrics.well_formedness(merged, similarity),
    }


PICTURES = (learning_curves, information_plane, trajectories, color_maps, loss_by_terms)
