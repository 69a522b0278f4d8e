"""Pictures for any signaling game."""

import pandas as pd
from matplotlib.figure import Figure

from lewisgym import metrics, plots
from lewisgym.datasets import load_wcs
from lewisgym.experiments.pictures.general import by_table, examples, learning_curves
from lewisgym.experiments.results import Part, Results
from lewisgym.games.signaling import SignalingGame
from lewisgym.plots import style

MOST_PATHS, MOST_NAMED = 8, 12


def information_plane(results: Results) -> Figure | None:
    """The systems beside the IB curve and, under the survey's prior, beside its languages."""
    return _plane(results, paths=False)


def trajectories(results: Results) -> Figure | None:
    """How the first seeds moved over the information plane."""
    return _plane(results, paths=True) if any("accuracy" in part.curves for part in results.parts) else None


def _plane(results: Results, paths: bool) -> Figure | None:
    if any("accuracy" not in part.table for part in results.parts):
        return None
    groups = by_table(results, "need", "meanings")
    figure, axes = style.panels(1, len(groups))
    for ax, group in zip(axes.flat, groups, strict=True):
        first = group[0][1]
        tables = [part.curves if paths and "accuracy" in part.curves else part.table for _, part in group]
        plots.ib_limit(
            metrics.curve_of(first.game),
            ax,
            max(3, 1.1 * max(t.complexity.max() for t in tables)) if first.game.n_meanings > 8 else None,
        )
        if uses_survey(first):
            plots.systems_on_plane(
                survey_positions(first.game), ax, "110 human languages", color="0.55", s=12, zorder=2
            )
        for index, part in group:
            shown = part.table[:MOST_PATHS] if paths else part.table
            plots.systems_on_plane(shown, ax, part.title, color=style.color(index))
            if "language" in shown and len(shown) <= MOST_NAMED:
                for name, point in zip(part.names, shown[["complexity", "accuracy"]].to_numpy(), strict=True):
                    ax.annotate(str(style.as_text(name)), point, (4, -9), textcoords="offset points", fontsize="small")
            if paths and "accuracy" in part.curves:
                plots.trajectories(part.curves[part.curves.seed.isin(shown.seed)], ax, style.color(index))
        style.legend(ax, loc="lower right")
    return figure


def uses_survey(part: Part) -> bool:
    return part.settings["env_kwargs"].get("need") == "wcs"


def survey_positions(game: SignalingGame) -> pd.DataFrame:
    """A row per language of the survey, with its place beside the IB curve."""
    curve = metrics.curve_of(game)
    fits = [metrics.efficiency(game.need, each.speaker, game.meanings, curve) for each in load_wcs().values()]
    return pd.DataFrame(fits, dtype=float)


def lexicons(results: Results) -> Figure:
    """The first runs' speakers."""
    shown = examples(results)
    figure, axes = style.panels(1, len(shown), (2.7, 2.8))
    for ax, (part, row, title) in zip(axes.flat, shown, strict=True):
        names = [part.game.label(meaning) for meaning in range(part.game.n_meanings)]
        plots.lexicon(part.systems["speaker"][row], ax, names).set_title(title, fontsize="small")
    figure.colorbar(axes.flat[0].images[0], ax=axes, label="P(word | meaning)")
    return figure


PICTURES = (learning_curves, information_plane, trajectories, lexicons)
