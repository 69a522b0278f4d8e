"""Pictures for any signaling game."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lewisgym import metrics, plots
from lewisgym.experiments.pictures.general import MOST_EXAMPLES, color_of, examples, learning_curves
from lewisgym.experiments.results import Part, Results
from lewisgym.games.signaling import SignalingGame
from lewisgym.plots import style
from lewisgym.plots.systems import MOST_TICKS
from lewisgym.registry import entry_point

MOST_PATHS, MOST_NAMED, MOST_CONTROLS = 8, 20, 300


class PanelRuns(NamedTuple):
    """Holds the rows of a part that one panel shows, with their color."""

    part: Part
    color: Any
    rows: list[int]

    @property
    def table(self) -> pd.DataFrame:
        return self.part.table.iloc[self.rows]


def panels_by(
    results: Results, *tables: str, columns: int | None = None, size: tuple[float, float] = (5.2, 3.9)
) -> tuple[Figure, list[tuple[Any, Any, list[PanelRuns]]]]:
    """Return a figure, and its axes with their game and runs, for the first few games that differ in these tables.

    Field data is scored on the meanings that it names, so each set of them is a game. With `columns`, each game has
    a row of that many axes.
    """
    groups: dict[Any, tuple[Any, dict[int, PanelRuns]]] = {}
    for index, part in enumerate(results.parts):
        of_game = [np.asarray(getattr(part.game, name), dtype=float).tobytes() for name in tables]
        of_game += [hash(part.game.attested.shares.tobytes())] if part.game.attested else []  # type: ignore[list-item]
        for row in range(len(part.outcomes)):
            named = part.game.need > 0 if part.unit == "seed" else speaker_of(part, row).any(1)
            if (key := (*of_game, named.tobytes())) not in groups:
                groups[key] = part.game.restricted_to(named), {}
            groups[key][1].setdefault(index, PanelRuns(part, color_of(part, index), [])).rows.append(row)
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
    """Return (meanings, words) a run's speaker as it is scored, with zeros for the meanings that have no need."""
    return part.systems["speaker"][row] * (part.game.need > 0)[:, None]


def terms_of(part: Part, row: int) -> np.ndarray | None:
    """Return (words,) the spelling of a scored language's terms. An agent's words have none."""
    return part.arrays["terms"][row] if "terms" in part.arrays else None


def name_the_need(ax: Axes, game: SignalingGame) -> None:
    if not game.need.all():
        ax.set_title(f"On {np.count_nonzero(game.need)} of {game.n_meanings} meanings", fontsize="medium")


def information_plane(results: Results) -> Figure | None:
    """Draw the systems beside the IB curve and the game's attested languages."""
    return _plane(results, paths=False)


def trajectories(results: Results) -> Figure | None:
    """Draw how the first seeds moved over the information plane."""
    return _plane(results, paths=True) if any("accuracy" in part.curves for part in results.parts) else None


def _plane(results: Results, paths: bool) -> Figure | None:
    if any("accuracy" not in part.table for part in results.parts):
        return None
    named = results.parts[0].unit != "seed"
    figure, panels = panels_by(results, "need", "meanings", size=(6.6, 4.1) if named else (5.2, 3.9))
    for ax, game, group in panels:
        tables = [own.part.curves if paths and "accuracy" in own.part.curves else own.table for own in group]
        widest = max(table.complexity.max() for table in tables)
        if game.attested:
            human, count = _positions(game, game.attested.speakers), len(game.attested.names)
            widest = max(widest, human["complexity"].max())
        plots.ib_limit(metrics.curve_of(game), ax, max(3, 1.1 * widest) if game.n_meanings > 8 else None)
        if game.attested:
            plots.systems_on_plane(
                human, ax, f"{count} human language{'s' * (count > 1)}", color="0.55", s=12, zorder=2
            )
        _draw_controls(ax, game, group)
        for runs in group:
            part, shown = runs.part, runs.table[:MOST_PATHS] if paths else runs.table
            plots.systems_on_plane(shown, ax, part.title, color=runs.color)
            if paths and "accuracy" in part.curves:
                plots.trajectories(part.curves[part.curves.seed.isin(shown.seed)], ax, runs.color)
        if named and len(rows := pd.concat(tables)) <= MOST_NAMED:
            plots.label_points(rows, [runs.part.names[row] for runs in group for row in runs.rows], ax)
        name_the_need(ax, game)
        style.legend(ax, loc="upper left" if named else "lower right")
    return figure


def _positions(game: SignalingGame, speakers: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "complexity": metrics.complexity(game.need, speakers),
        "accuracy": metrics.accuracy(game.need, speakers, game.meanings),
    }


def _draw_controls(ax: Axes, game: SignalingGame, group: list[PanelRuns]) -> None:
    """Draw a sample of each kind of control that the systems were set against."""
    speakers = [speaker_of(runs.part, row) for runs in group for row in runs.rows][:MOST_CONTROLS]
    count, rng = MOST_CONTROLS // len(speakers), np.random.default_rng(0)
    for index, (kind, draw) in enumerate(game.controls.items()):
        if f"beats_{kind}" in group[0].part.table:
            drawn = (itertools.islice(entry_point(draw)(game, own, count, rng), count) for own in speakers)
            points = pd.DataFrame([_positions(game, system) for systems in drawn for system in systems])
            if len(points):
                color = style.color(len(group) + index)
                plots.systems_on_plane(
                    points, ax, f"controls: {kind}", color=color, s=6, alpha=0.4, zorder=1, clip_on=True
                )


def lexicons(results: Results) -> Figure:
    """Draw the first runs' speakers."""
    shown = examples(results)
    rows = max(part.game.n_meanings for part, *_ in shown)
    figure, axes = style.panels(1, len(shown), (2.9, max(2.8, 1.2 + 0.15 * rows * (rows <= MOST_TICKS))))
    for ax, (part, row, title) in zip(axes.flat, shown, strict=True):
        speaker, terms = speaker_of(part, row), terms_of(part, row)
        if terms is not None:
            speaker, terms = speaker[:, speaker.any(0)], terms[speaker.any(0)]
        plots.lexicon(speaker, ax, part.game.labels, terms).set_title(title, fontsize="small", wrap=True)
    figure.colorbar(axes.flat[0].images[0], ax=axes, label="P(word | meaning)")
    return figure


PICTURES = (learning_curves, information_plane, trajectories, lexicons)
