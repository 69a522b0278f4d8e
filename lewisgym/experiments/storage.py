"""The format of a results folder: `experiment.json`, the games, and a file for each finished job.

These hold everything. The tables and pictures beside them are exports, made from them.
"""

import functools
import importlib.metadata
import json
import logging
import math
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lewisgym import __version__
from lewisgym.baselines.trainer import Outcome
from lewisgym.experiments import format1
from lewisgym.experiments.encoding import encode
from lewisgym.experiments.files import atomically, read_arrays, reading, write_arrays
from lewisgym.experiments.jobs import Runs
from lewisgym.experiments.stored_games import StoredGame

FORMAT = 2
MANIFEST, BLOCKS, LOCK = "experiment.json", "blocks", ".lock"
EXPORTS = ("metrics.csv", "curves.csv", "systems.npz", "scorecard.csv")
PACKAGES = ("gymnasium", "pettingzoo", "stable-baselines3", "torch", "numpy", "scipy", "numba")
_RECORD = {"id", "agent", "labels", "env_kwargs", "agent_kwargs", "unit", "device", "block_size", "game_digest"}


class StoredSetting(NamedTuple):
    record: dict[str, Any]
    key: str
    """What the names of its blocks begin with."""
    seeds: list[int] | None
    """Those that were asked for, if the manifest says."""
    stamp: dict[str, str]
    """The code and the software that last gave its stored runs."""
    game: StoredGame | format1.GameByArguments


class Manifest(NamedTuple):
    settings: list[StoredSetting]
    finished: bool
    versions: dict[str, str]
    notes: dict[str, Any]


@functools.cache
def versions() -> dict[str, str]:
    found = {name: next(iter(importlib.metadata.distributions(name=name)), None) for name in PACKAGES}
    return {"python": platform.python_version(), "lewisgym": __version__} | {
        name: it.version for name, it in found.items() if it
    }


def write_manifest(folder: Path, settings: Sequence[StoredSetting], finished: bool, notes: Mapping[str, Any]) -> None:
    sizes = {name: (folder / name).stat().st_size for name in EXPORTS if (folder / name).exists()}
    manifest = {
        "format_version": FORMAT,
        "versions": versions(),
        "finished": finished,
        "notes": notes,
        "exports": sizes,
    }
    columns = zip(("settings", "keys", "seeds", "stamps"), zip(*settings, strict=True), strict=False)
    # A line for each entry and for each setting, however many seeds there are.
    lines = [f'"{name}": {json.dumps(value)}' for name, value in manifest.items()]
    lines += [f'"{name}": [\n  ' + ",\n  ".join(map(json.dumps, column)) + "\n ]" for name, column in columns]
    with atomically(folder / MANIFEST) as file:
        file.write(("{\n " + ",\n ".join(lines) + "\n}\n").encode())


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest of any format up to this one, and warn of an export that was cut short."""
    if not (path := folder / MANIFEST).is_file():
        raise FileNotFoundError(f"{folder} is not a results folder: it has no {MANIFEST}")
    with reading(path):
        version = int((stored := json.loads(path.read_bytes()))["format_version"])
    if version > FORMAT:
        raise ValueError(f"{folder} has format version {version}, and this lewisgym reads {FORMAT}; upgrade it")
    with reading(path):
        if version == 1:
            games: list[Any] = [format1.GameByArguments(path, record) for record in stored["settings"]]
            stored = format1.upgraded(stored)
        else:
            games = [StoredGame(folder, record) for record in stored["settings"]]
        settings = [
            StoredSetting(record | {name: record[name] for name in _RECORD}, key, seeds, dict(stamp), game)
            for record, key, seeds, stamp, game in zip(
                stored["settings"], stored["keys"], stored["seeds"], stored["stamps"], games, strict=True
            )
        ]
        for name in EXPORTS:
            if (export := folder / name).exists() and export.stat().st_size < stored["exports"].get(name, 0):
                logging.getLogger("lewisgym").warning(
                    "%s was cut short; the command that made it writes it anew", export
                )
        return Manifest(settings, stored["finished"], stored["versions"], stored["notes"])


def block_files(folder: Path) -> dict[str, list[Path]]:
    """Return the files of finished runs, by their setting's key."""
    files: dict[str, list[Path]] = {}
    for path in sorted((folder / BLOCKS).glob("[!.]*.npz")):
        files.setdefault(path.name.partition("-")[0], []).append(path)
    return files


def write_block(folder: Path, key: str, runs: Runs) -> Path:
    outcomes = list(runs.outcomes.values())
    arrays: dict[str, Any] = {}
    for name in outcomes[0].arrays:
        own = [run.arrays.get(name) for run in outcomes]
        # Random play has one table for all seeds.
        arrays[f"arrays/{name}"] = own[:1] if all(each is own[0] for each in own) else own
    arrays |= {f"curve/{name}": np.concatenate([run.curve[name] for run in outcomes]) for name in outcomes[0].curve}
    header = {
        "seeds": list(runs.outcomes),
        "scores": [run.scores for run in outcomes],
        "curve_lengths": [len(next(iter(run.curve.values()), ())) for run in outcomes],
        "seconds": f"{runs.seconds:.3e}",
        "processor": runs.processor,
        "versions": versions(),
    }
    arrays["header"] = np.frombuffer(json.dumps(header, default=_plain).encode(), np.uint8)
    (folder / BLOCKS).mkdir(exist_ok=True)
    write_arrays(path := folder / BLOCKS / f"{key}-from-{min(runs.outcomes)}.npz", arrays)
    return path


def _plain(score: Any) -> Any:
    return score.tolist() if hasattr(score, "tolist") else encode(score)


def read_block(path: Path) -> Runs:
    stored = read_arrays(path)
    with reading(path):
        header = json.loads(stored["header"].tobytes())
        seeds, ends = header["seeds"], np.cumsum([0, *header["curve_lengths"]]).tolist()
        arrays, curves = (
            {name.removeprefix(group): array for name, array in stored.items() if name.startswith(group)}
            for group in ("arrays/", "curve/")
        )
        rows = {name: list(array) * (len(seeds) if len(array) == 1 else 1) for name, array in arrays.items()}
        if any(len(column) != ends[-1] for column in curves.values()):
            raise ValueError("its curves do not have the lengths that it says")
        outcomes = {
            int(seed): Outcome(
                dict(header["scores"][run]),
                {name: own[run] for name, own in rows.items()},
                {name: column[ends[run] : ends[run + 1]] for name, column in curves.items()},
            )
            for run, seed in enumerate(seeds)
        }
        return Runs(outcomes, float(header.get("seconds", math.inf)), header.get("processor", ""))
