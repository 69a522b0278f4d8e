"""Pictures and landmarks for color naming."""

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
    trajectories,
    uses_survey,
)
from lewisgym.experiments.results import Part, Results
from lewisgym.games.color import color
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.scoring import needed_chips, smallest_term
from lewisgym.plots import style

FRONTIER_TERMS = 30
BEST_RESPONSE = "reward, best response"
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
"""The 110 languages' mean scores, by need. They are kept here to be shown with no download; a test recomputes them."""


def survey_means(part: Part) -> dict[str, dict[str, Any]]:
    """The survey's means, where they were scored as the runs were: on the same chips, need, meanings and payoff.

    People's reward is that of a best response, so runs that have listeners get that score too.
    """
    game, speakers, listeners = part.game, part.systems["speaker"], part.systems.get("listener")
    need = "wcs" if uses_survey(part) else "uniform"
    usual = color(need=need)
    alike = all(np.array_equal(getattr(game, name), getattr(usual, name)) for name in ("payoff", "meanings"))
    if not (alike and np.allclose(game.need, usual.need) and speakers.any(-1).all()):
        return {}
    means, title = dict(SURVEY_MEANS[need]), f"human mean, {need} need"
    human_reward = means.pop("reward")
    # Noise or a game's own `pay` changes the reward.
    paid = metrics.reward(game.need, speakers[0], game.payoff, None if listeners is None else listeners[0])
    if abs(paid - part.table["reward"].iloc[0]) > 1e-4:
        return {title: means}
    if listeners is None:
        return {title: means | {"reward": human_reward}}
    best = metrics.reward(game.need, speakers, game.payoff)
    return {"": {BEST_RESPONSE: best}, title: means | {BEST_RESPONSE: human_reward}}


def color_maps(results: Results) -> Figure:
    """The first runs on the Munsell chart."""
    shown = examples(results)
    figure, axes = style.panels(len(shown), 2, (5.0, 1.6))
    for (left, right), (part, row, title) in zip(axes, shown, strict=True):
        speaker, scores = speaker_of(part, row), part.table.iloc[row]
        title += f": {scores['terms']:.0f} terms, {scores['complexity']:.2f} bits"
        plots.mode_map(speaker, left).set_title(title, fontsize="small", loc="left")
        plots.level_set_map(speaker, right).set_title("solid from 0.75, faded from 0.3", fontsize="small", loc="left")
    return figure


def loss_by_terms(results: Results) -> Figure:
    """KL loss beside the correlation-clustering frontier, random maps and, under its prior, the survey."""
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
        if uses_survey(group[0].part):
            plots.by_terms(
                merged_scores(game, survey_maps(game.need > 0)), "kl_loss", ax, "human languages", color="0.55"
            )
        for runs, table in zip(group, tables, strict=True):
            plots.by_terms(table, "kl_loss", ax, runs.part.title, color=runs.color, linestyle="none", elinewidth=1.2)
        ax.set(xlabel=f"terms of at least {max(smallest_term(game), 1)} chips", ylabel="KL loss in bits")
        name_the_need(ax, game)
        style.legend(ax)
    return figure


def survey_maps(shown: Any = True) -> np.ndarray:
    """(109, 330) the mode maps of the languages that named every chip, from the chips that `shown` marks."""
    speakers = [each.speaker for each in load_wcs().values() if not each.unnamed]
    return np.stack([metrics.mode_map(speaker * np.reshape(shown, (-1, 1))) for speaker in speakers])


def merged_scores(game: SignalingGame, maps: np.ndarray) -> dict[str, Any]:
    """The 2020 measures of (maps, 330) mode maps, with the maps and their terms after small ones are merged."""
    words, features, similarity = needed_chips(game, maps)
    merged = metrics.merge_small_terms(words, features, smallest_term(game))
    return {
        "map": list(merged),
        "terms": np.array([len(np.unique(words)) for words in merged]),
        "kl_loss": metrics.kl_loss(merged, similarity),
        "well_formedness": metrics.well_formedness(merged, similarity),
    }


PICTURES = (learning_curves, information_plane, trajectories, color_maps, loss_by_terms)
