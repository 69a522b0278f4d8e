"""What a run returns, and what `load` reads back."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lewisgym import checks, registry
from lewisgym.baselines.trainer import Outcome
from lewisgym.experiments import storage
from lewisgym.experiments.encoding import decode
from lewisgym.experiments.scorecard import scorecard

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Part:
    """The runs of one setting."""

    settings: dict[str, Any]
    """The id, the agent, all their arguments, the sweep's labels, the device and the block size."""
    outcomes: Mapping[int, Outcome]
    """By seed."""

    def __repr__(self) -> str:
        return f"<Part: {self.settings['id']}, {self.title}, {len(self.outcomes)} runs>"

    @property
    def labels(self) -> dict[str, Any]:
        return self.settings["labels"]

    @property
    def unit(self) -> str:
        """What a row stands for, and the column that names it: "seed", or "language" for field data."""
        return self.settings.get("unit", "language" if self.settings["agent"] == "field data" else "seed")

    @property
    def title(self) -> str:
        """What tells this part from the others."""
        named = [value if isinstance(value, str) else f"{name}={value}" for name, value in self.labels.items()]
        return ", ".join(named) or self.settings["agent"]

    @functools.cached_property
    def game(self) -> Any:
        return registry.game(self.settings["id"], **decode(self.settings["env_kwargs"]))

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame([run.scores for run in self.outcomes.values()])
        if self.unit == "seed":
            table.insert(0, "seed", list(self.outcomes))
        return table

    @property
    def names(self) -> list[str]:
        """Of the rows."""
        return [
            f"seed {seed}" if self.unit == "seed" else f"{seed + 1}. {run.scores[self.unit]}"
            for seed, run in self.outcomes.items()
        ]

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        curves = [run.curve for run in self.outcomes.values()]
        seeds = np.repeat(list(self.outcomes), [len(next(iter(curve.values()), ())) for curve in curves])
        return pd.DataFrame({"seed": seeds} | {name: np.concatenate([c[name] for c in curves]) for name in curves[0]})

    @functools.cached_property
    def systems(self) -> dict[str, np.ndarray]:
        arrays = [run.arrays for run in self.outcomes.values()]
        return {name: np.stack([own[name] for own in arrays]) for name in arrays[0]}


@dataclass(frozen=True, repr=False)
class Results:
    """The runs of an experiment: one part for each setting, and so a single one without a sweep."""

    parts: Sequence[Part]
    versions: Mapping[str, str] = field(default_factory=storage.versions)
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What else the command had to say: for a benchmark, its suite and what was skipped or failed."""

    def __repr__(self) -> str:
        return f"<Results: {len(self.table)} runs of {len(self.parts)} settings; see .table>"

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
        """Of the first part's game. Only a benchmark has several."""
        return self.parts[0].settings["id"]

    @property
    def game(self) -> Any:
        return self._only_part("game").game

    @property
    def settings(self) -> dict[str, Any]:
        return self._only_part("settings").settings

    def select(self, **labels: Any) -> "Results":
        """The parts of a sweep that have these values: `results.select(n_words=8)`."""
        parts = list(self.parts)
        for name, value in labels.items():
            checks.one_of("swept argument", name, parts[0].labels)
            if value not in (values := [part.labels[name] for part in parts]):
                raise ValueError(checks.unknown(name, value, map(str, values)))
            parts = [part for part in parts if part.labels[name] == value]
        return Results(parts, self.versions)

    @property
    def is_benchmark(self) -> bool:
        return "suite" in self.notes

    @functools.cached_property
    def scorecard(self) -> pd.DataFrame:
        """A benchmark's row for each agent and task, and for each agent overall: 0 is random, 1 the optimum."""
        if not self.is_benchmark:
            raise ValueError("only the results of a benchmark have a scorecard")
        return scorecard({(part.labels["task"], part.labels["agent"]): part.table for part in self.parts}, self.notes)

    def figures(self) -> dict[str, "Figure"]:
        """The game's pictures by name, or a benchmark's scorecard."""
        if not self.is_benchmark and any(part.settings["id"] != self.id for part in self.parts):
            raise ValueError("these results span several games; select one task for its pictures")
        target = "experiments.pictures.scorecard:PICTURES" if self.is_benchmark else self.parts[0].game.pictures
        pictures = registry.entry_point(target)
        drawn = {draw.__name__: draw(self) for draw in pictures}
        return {name: figure for name, figure in drawn.items() if figure is not None}

    def _only_part(self, what: str) -> Part:
        if len(self.parts) != 1:
            raise ValueError(f"each setting of a sweep has its own {what}; use select(...) or parts")
        return self.parts[0]

    def _labeled(self, frames: list[pd.DataFrame]) -> pd.DataFrame:
        scores = {name for part in self.parts for name in part.table.columns}
        labeled = []
        for part, frame in zip(self.parts, frames, strict=True):
            # A swept argument may share its name with a score, as "reward" does.
            labels = {f"{name}_setting" if name in scores else name: v for name, v in part.labels.items()}
            labeled.append(pd.concat([pd.DataFrame(labels, frame.index), frame], axis=1))
        return pd.concat([frame for frame in labeled if len(frame)] or labeled or [pd.DataFrame()], ignore_index=True)


def load(folder: str | os.PathLike[str]) -> Results:
    """The results that a run, a benchmark or `lewisgym score` stored."""
    folder = Path(folder).expanduser()
    try:
        manifest = storage.read_manifest(folder)
        if not any(manifest["seeds"]):
            raise ValueError(f"the experiment in {folder} is unfinished; the same command resumes it")
        storage.check_exports(folder, manifest)
        stored = zip(manifest["settings"], manifest["seeds"], strict=True)
        parts = [_read_part(folder, record, seeds) for record, seeds in stored if seeds]
    except storage.Damaged as error:
        raise storage.Damaged(f"{error}; the command that made it mends it, and keeps the rest") from error
    return Results(parts, manifest["versions"], manifest["notes"])


def _read_part(folder: Path, record: dict[str, Any], seeds: list[int]) -> Part:
    key = storage.fingerprint(record)
    outcomes: dict[int, Outcome] = {}
    for index in {seed // record["block_size"] for seed in seeds}:
        path = storage.block_path(folder, key, index)
        if not path.is_file():
            raise storage.Damaged(f"{path} is missing")
        outcomes |= storage.read_block(path)
    return Part(record, {seed: outcomes[seed] for seed in seeds})
