"""Pictures for any signaling game."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lewisgym import metrics, plots
from lewisgym.datasets import load_wcs
from lewisgym.experiments.pictures.general import MOST_EXAMPLES, color_of, examples, learning_curves
from lewisgym.experiments.results import Part, Results
from lewisgym.games.color import ColorGame
from lewisgym.games.signaling import SignalingGame
from lewisgym.plots import style

MOST_PATHS, MOST_NAMED = 8, 12


class Runs(NamedTuple):
    """Some rows of a part."""

    part: Part
    color: Any
    rows: list[int]

    @property
    def table(self) -> pd.DataFrame:
        return self.part.table.iloc[self.rows]


def panels_by(
    results: Results, *tables: str, columns: int | None = None, size: tuple[float, float] = (5.2, 3.9)
) -> tuple[Figure, list[tuple[Any, Any, list[Runs]]]]:
    """A figure, and its axes with their game and runs, for the first few games that differ in these tables.

    Field data is scored on the meanings that it names, so each set of them is a game. With `columns`, each game has
    a row of that many axes.
    """
    groups: dict[Any, tuple[Any, dict[int, Runs]]] = {}
    for index, part in enumerate(results.parts):
        of_game = tuple(np.asarray(getattr(part.game, name), dtype=float).tobytes() for name in tables)
        for row in range(len(part.outcomes)):
            named = part.game.need > 0 if part.unit == "seed" else speaker_of(part, row).any(1)
            if (key := (*of_game, named.tobytes())) not in groups:
                groups[key] = part.game.restricted_to(named), {}
            groups[key][1].setdefault(index, Runs(part, color_of(part, index), [])).rows.append(row)
    shown = list(groups.values())[:MOST_EXAMPLES]
    across = columns or min(len(shown), 3)
    figure, axes = style.panels(len(shown) if columns else -(-len(shown) // across), across, size)
    if len(shown) < len(groups):
        figure.suptitle(f"The first {len(shown)} of {len(groups)} different needs", fontsize="medium")
    for ax in [] if columns else axes.flat[len(shown) :]:
        ax.remove()
    places = axes if columns else axes.flat
    return figure, [(ax, game, list(runs.values())) for ax, (game, runs) in zip(places, shown, strict=False)]


def speaker_of(part: Part, row: int) -> np.ndarray:
    """(meanings, words) a run's speaker as it is scored, with zeros for the meanings that have no need."""
    return part.systems["speaker"][row] * (part.game.need > 0)[:, None]


def name_the_need(ax: Axes, game: SignalingGame) -> None:
    if not game.need.all():
        ax.set_title(f"On {np.count_nonzero(game.need)} of {game.n_meanings} meanings", fontsize="medium")


def information_plane(results: Results) -> Figure | None:
    """The systems beside the IB curve and, under the survey's prior, beside its languages."""
    return _plane(results, paths=False)


def trajectories(results: Results) -> Figure | None:
    """How the first seeds moved over the information plane."""
    return _plane(results, paths=True) if any("accuracy" in part.curves for part in results.parts) else None


def _plane(results: Results, paths: bool) -> Figure | None:
    if any("accuracy" not in part.table for part in results.parts):
        return None
    figure, panels = panels_by(results, "need", "meanings")
    for ax, game, group in panels:
        tables = [own.part.curves if paths and "accuracy" in own.part.curves else own.table for own in group]
        widest = max(table.complexity.max() for table in tables)
        plots.ib_limit(metrics.curve_of(game), ax, max(3, 1.1 * widest) if game.n_meanings > 8 else None)
        if uses_survey(group[0].part):
            plots.systems_on_plane(survey_positions(game), ax, "110 human languages", color="0.55", s=12, zorder=2)
        for runs in group:
            part, shown = runs.part, runs.table[:MOST_PATHS] if paths else runs.table
            plots.systems_on_plane(shown, ax, part.title, color=runs.color)
            if part.unit != "seed" and len(shown) <= MOST_NAMED:
                for row, point in zip(runs.rows, shown[["complexity", "accuracy"]].to_numpy(), strict=True):
                    name = str(style.as_text(part.names[row]))
                    ax.annotate(name, point, (4, -9), textcoords="offset points", fontsize="small")
            if paths and "accuracy" in part.curves:
                plots.trajectories(part.curves[part.curves.seed.isin(shown.seed)], ax, runs.color)
        name_the_need(ax, game)
        style.legend(ax, loc="lower right")
    return figure


def uses_survey(part: Part) -> bool:
    """Whether the game is color under the survey's prior, so that the survey is at hand and belongs beside it."""
    return isinstance(part.game, ColorGame) and part.settings["env_kwargs"].get("need") == "wcs"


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
        plots.lexicon(speaker_of(part, row), ax, names).set_title(title, fontsize="small")
    figure.colorbar(axes.flat[0].images[0], ax=axes, label="P(word | meaning)")
    return figure


PICTURES = (learning_curves, information_plane, trajectories, lexicons)
