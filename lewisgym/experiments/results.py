"""What a run returns, and what `load` reads back."""

import contextlib
import functools
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lewisgym import checks, registry
from lewisgym.baselines.trainer import NETWORKS, Outcome
from lewisgym.experiments import comparison, storage
from lewisgym.experiments.files import DPI, Damaged
from lewisgym.experiments.format1 import GameByArguments
from lewisgym.experiments.scorecard import scorecard
from lewisgym.experiments.stored_games import MissingCode, StoredGame, is_stand_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Part:
    """The runs of one setting."""

    settings: dict[str, Any]
    """The id, the agent, all their arguments, the sweep's labels, the device and the block size."""
    outcomes: Mapping[int, Outcome]
    """The runs, by seed."""
    source: Any = None
    """The game, or what reads it from a folder."""
    color: int | None = None
    """Its agent's place in the palette, where that is not the part's own place among the results."""
    build_networks: Any = None
    """The trainer's `networks` method, where it has one and the runs do not come from `load`."""

    def __repr__(self) -> str:
        return f"<Part: {self.settings['id']}, {self.title}, {len(self.outcomes)} runs>"

    @property
    def labels(self) -> dict[str, Any]:
        return self.settings["labels"]

    @property
    def unit(self) -> str:
        """What a row stands for, and the column that names it: "seed", or "language" for field data."""
        return self.settings["unit"]

    @property
    def title(self) -> str:
        """What tells this part from the others."""
        named = [value if isinstance(value, str) else f"{name}={value}" for name, value in self.labels.items()]
        return ", ".join(named) or self.settings["agent"]

    @functools.cached_property
    def game(self) -> Any:
        """The game as it was played. From a folder, a class of the user's comes back as a stand-in with its fields."""
        return self.source.build() if isinstance(self.source, StoredGame | GameByArguments) else self.source

    @property
    def landmarks(self) -> dict[str, dict[str, Any]]:
        """The known scores that the game shows beside these runs, by title."""
        if "landmarks" in self.settings:
            return dict(self.settings["landmarks"])
        # Format 1 builds its game anew, from files that may be gone.
        with contextlib.suppress(*(ValueError, OSError) if isinstance(self.source, GameByArguments) else [MissingCode]):
            if landmarks := type(self.game).landmarks:
                return dict(registry.entry_point(landmarks)(self))
        return {}

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame([run.scores for run in self.outcomes.values()])
        if self.unit == "seed":
            table.insert(0, "seed", list(self.outcomes))
        return table

    @property
    def names(self) -> list[str]:
        """A name for each row of the table."""
        return [
            f"seed {seed}" if self.unit == "seed" else f"{seed + 1}. {run.scores[self.unit]}"
            for seed, run in self.outcomes.items()
        ]

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        curves = [run.curve for run in self.outcomes.values()]
        seeds = np.repeat(list(self.outcomes), [len(next(iter(curve.values()), ())) for curve in curves])
        return pd.DataFrame({"seed": seeds} | {name: np.concatenate(rows) for name, rows in _by_name(curves).items()})

    @functools.cached_property
    def arrays(self) -> dict[str, list[np.ndarray]]:
        """What was learned, as a list with an array for each run."""
        return _by_name([run.arrays for run in self.outcomes.values()])

    @functools.cached_property
    def systems(self) -> dict[str, np.ndarray]:
        """The tables as (runs, ...) arrays. A table that all runs share is not copied, and so is read-only."""
        return {
            name: np.broadcast_to(rows[0], (len(rows), *np.shape(rows[0])))
            if len(rows) > 1 and all(row is rows[0] for row in rows)
            else np.stack(rows)
            for name, rows in self.arrays.items()
            if not name.startswith(NETWORKS)
        }


def _by_name(runs: list[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {name: [run[name] for run in runs] for name in runs[0] if all(name in run for run in runs)}


@dataclass(frozen=True, repr=False)
class Results:
    """The runs of an experiment: one part for each setting, and so a single one without a sweep."""

    parts: Sequence[Part]
    versions: Mapping[str, str] = field(default_factory=storage.versions)
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What else the command had to say: for a benchmark, its suite and what was skipped or failed."""
    unfinished: bool = False
    """Whether the experiment was stopped, or is still running, so that these are only some of its runs."""
    saved_pictures: Sequence[Path] = ()

    def __repr__(self) -> str:
        """Return a summary of the scores, or a benchmark's scorecard."""
        return registry.entry_point("experiments.display:as_text")(self) or "<Results: no runs>"

    def _repr_html_(self) -> str:
        return registry.entry_point("experiments.display:as_html")(self)

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """A row per run: the swept arguments, the seed and the scores."""
        return self._labeled([part.table for part in self.parts])

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        """A row per run and checkpoint."""
        return self._labeled([part.curves for part in self.parts])

    @property
    def systems(self) -> dict[str, np.ndarray]:
        """What was learned, in the order of the table: "speaker" is (runs, meanings, words), say."""
        return self._only_part("systems").systems

    @property
    def id(self) -> str:
        """The id of the first part's game. Only a benchmark has several."""
        return self.parts[0].settings["id"]

    @property
    def game(self) -> Any:
        return self._only_part("game").game

    @property
    def settings(self) -> dict[str, Any]:
        return self._only_part("settings").settings

    def networks(self, seed: int, speaker: Any = None, listener: Any = None) -> tuple[Any, Any]:
        """Return a seed's trained speaker and listener, as modules from the environment's observations to logits.

        After `load`, a module that is more than standard layers and functions needs its factory passed again.
        """
        part = self._only_part("networks")
        if seed not in part.outcomes:
            raise ValueError(f"no run has the seed {checks.shown(seed)}; they have {checks.shown(list(part.outcomes))}")
        if not any(name.startswith(NETWORKS) for name in part.outcomes[seed].arrays):
            raise ValueError(f"this run of {part.settings['agent']!r} leaves no networks; its tables are in systems")
        from lewisgym.baselines.neural.population import restore

        factories = {"speaker": speaker, "listener": listener}
        return restore(part.game, part.outcomes[seed].arrays, part.build_networks, factories)

    def select(self, **labels: Any) -> "Results":
        """The parts of a sweep that have these values: `results.select(n_words=8)`."""
        parts = list(self.parts)
        if self.is_benchmark:
            agents = comparison.palette_order(self)
            parts = [replace(part, color=agents.index(part.labels["agent"])) for part in parts]
        for name, value in labels.items():
            checks.one_of("swept argument", name, parts[0].labels)
            if value not in (values := [part.labels[name] for part in parts]):
                raise ValueError(checks.unknown(name, value, map(str, values)))
            parts = [part for part in parts if part.labels[name] == value]
        return Results(parts, self.versions, unfinished=self.unfinished)

    @property
    def is_benchmark(self) -> bool:
        return "suite" in self.notes

    @functools.cached_property
    def scorecard(self) -> pd.DataFrame:
        """A benchmark's row for each agent and task, and for each agent overall: 0 is random, 1 the optimum."""
        if not self.is_benchmark:
            raise ValueError("only the results of a benchmark have a scorecard")
        if self.unfinished:
            raise ValueError("the benchmark is unfinished, and has no scorecard yet; the same command goes on")
        return scorecard({(part.labels["task"], part.labels["agent"]): part.table for part in self.parts}, self.notes)

    def compare(self, first: str, second: str, other: "Results | None" = None) -> pd.DataFrame:
        """Return `first` less `second`, paired by seed: a row for each measure, and each task or swept setting.

        The columns are `measure`, the mean `difference`, its 95% interval from `low` to `high`, and the number of
        `seeds`. A benchmark adds the measure "score". With `other`, the second agent's runs are taken from there.
        """
        if not isinstance(other, Results | None):
            raise TypeError(f"other must be results, as from lewisgym.load, not {checks.shown(other)}")
        return comparison.compare(self, first, other or self, second)

    def figures(self) -> dict[str, "Figure"]:
        """The game's pictures by name, or a benchmark's scorecard."""
        if not self.is_benchmark and any(part.settings["id"] != self.id for part in self.parts):
            raise ValueError("these results span several games; select one task for its pictures")
        if self.is_benchmark and self.unfinished:
            return {}
        drawn = {}
        with contextlib.suppress(MissingCode):
            target = "experiments.pictures.scorecard:PICTURES" if self.is_benchmark else self.parts[0].game.pictures
            if self.saved_pictures and is_stand_in(self.parts[0].game):
                return {path.stem: _as_figure(path) for path in self.saved_pictures}
            for draw in registry.entry_point(target):
                with contextlib.suppress(MissingCode):
                    drawn[draw.__name__] = draw(self)
        return {name: figure for name, figure in drawn.items() if figure is not None}

    def _only_part(self, what: str) -> Part:
        if len(self.parts) != 1:
            example = ", ".join(f"{name}={value!r}" for part in self.parts[:1] for name, value in part.labels.items())
            raise ValueError(f"each agent or setting of a sweep has its own {what}; use select({example}) or parts")
        return self.parts[0]

    def _labeled(self, frames: list[pd.DataFrame]) -> pd.DataFrame:
        scores = {name for part in self.parts for name in part.table.columns}
        labeled = []
        for part, frame in zip(self.parts, frames, strict=True):
            # A swept argument may share its name with a score, as "reward" does.
            labels = {f"{name}_setting" if name in scores else name: v for name, v in part.labels.items()}
            labeled.append(pd.concat([pd.DataFrame(labels, frame.index), frame], axis=1))
        return pd.concat([frame for frame in labeled if len(frame)] or labeled or [pd.DataFrame()], ignore_index=True)


def _as_figure(path: Path) -> "Figure":
    """Return a saved picture, for where the code that drew it is not at hand."""
    from matplotlib.figure import Figure
    from matplotlib.image import imread

    (figure := Figure(dpi=DPI)).figimage(imread(path), resize=True)
    return figure


def load(folder: str | os.PathLike[str]) -> Results:
    """Return the results that a run, a benchmark or `lewisgym score` stored, even if it is unfinished."""
    folder = Path(folder).expanduser()
    empty = f"the experiment in {folder} is unfinished, and none of its runs has ended"
    if [path.name for path in folder.glob("*")] == [storage.LOCK]:
        raise ValueError(empty)
    try:
        manifest, files = storage.read_manifest(folder), storage.block_files(folder)
        parts = [
            _read_part(stored, files.get(stored.key, []), folder, manifest.finished) for stored in manifest.settings
        ]
    except Damaged as error:
        raise Damaged(f"{error}; the command that made it mends it, and keeps the rest") from error
    if not (parts := [part for part in parts if part.outcomes]):
        raise ValueError(empty)
    if not manifest.finished:
        count = sum(len(part.outcomes) for part in parts)
        message = "The experiment in %s is unfinished, with %d runs so far; the same command goes on."
        logging.getLogger("lewisgym").warning(message, folder, count)
    pictures = sorted(folder.glob("*.png")) if manifest.finished else []
    return Results(parts, manifest.versions, manifest.notes, not manifest.finished, pictures)


def _read_part(stored: storage.StoredSetting, files: Sequence[Path], folder: Path, finished: bool) -> Part:
    outcomes = {seed: run for path in files for seed, run in storage.read_block(path).outcomes.items()}
    seeds = sorted(outcomes) if stored.seeds is None else stored.seeds
    if finished and (absent := [seed for seed in seeds if seed not in outcomes]):
        raise Damaged(f"the file of seed {absent[0]} in {folder / storage.BLOCKS} is missing")
    return Part(stored.record, {seed: outcomes[seed] for seed in seeds if seed in outcomes}, stored.game)
