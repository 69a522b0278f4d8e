"""The format of a results folder: `experiment.json`, and a file for each finished block.

These two hold everything. The tables and pictures beside them are exports, made from them.
"""

import functools
import hashlib
import importlib.metadata
import json
import logging
import platform
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lewisgym import __version__
from lewisgym.baselines.trainer import Outcome
from lewisgym.experiments.encoding import encode
from lewisgym.experiments.files import atomically

FORMAT = 1
MANIFEST = "experiment.json"
BLOCKS = "blocks"
EXPORTS = ("metrics.csv", "curves.csv", "systems.npz", "scorecard.csv")
PACKAGES = ("gymnasium", "pettingzoo", "stable-baselines3", "torch", "numpy", "scipy", "numba")


class Damaged(ValueError):
    """A file of a results folder cannot be read."""


@functools.cache
def versions() -> dict[str, str]:
    found = {name: next(iter(importlib.metadata.distributions(name=name)), None) for name in PACKAGES}
    return {"python": platform.python_version(), "lewisgym": __version__} | {
        name: it.version for name, it in found.items() if it
    }


def fingerprint(record: Mapping[str, Any]) -> str:
    """Names a setting's block files, so that they can never be taken for another's."""
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:16]


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> None:
    with atomically(folder / MANIFEST) as file:
        file.write(json.dumps({"format_version": FORMAT, **manifest}, indent=1).encode())


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["format_version"])
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(f"{folder} is not a results folder: it has no {MANIFEST}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise Damaged(f"{folder / MANIFEST} is damaged ({error})") from error
    if version > FORMAT:
        raise ValueError(f"{folder} has format version {version}, and this lewisgym reads {FORMAT}; upgrade it")
    if missing := {"versions", "notes", "exports", "settings", "seeds"} - manifest.keys():
        raise Damaged(f"{folder / MANIFEST} is damaged (it has no {missing.pop()!r})")
    return manifest


def check_exports(folder: Path, manifest: Mapping[str, Any]) -> None:
    """Warn of a table that was cut short. The blocks still hold all of it."""
    for name, size in manifest["exports"].items():
        if (path := folder / name).exists() and path.stat().st_size < size:
            logging.getLogger("lewisgym").warning("%s was cut short; the command that made it writes it anew", path)


def block_path(folder: Path, key: str, index: int | str) -> Path:
    """`key` is the setting's fingerprint, and `index` is seed // block size."""
    return folder / BLOCKS / f"{key}-{index}.npz"


def write_block(path: Path, outcomes: Mapping[int, Outcome]) -> None:
    runs = list(outcomes.values())
    header = {
        "seeds": list(outcomes),
        "scores": [run.scores for run in runs],
        "curve_lengths": [len(next(iter(run.curve.values()), ())) for run in runs],
        "versions": versions(),
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(encode(header)).encode(), np.uint8)}
    arrays |= {f"arrays/{name}": np.stack([run.arrays[name] for run in runs]) for name in runs[0].arrays}
    arrays |= {f"curve/{name}": np.concatenate([run.curve[name] for run in runs]) for name in runs[0].curve}
    path.parent.mkdir(exist_ok=True)
    with atomically(path) as file:
        np.savez(file, **arrays)


def read_block(path: Path) -> dict[int, Outcome]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            header = json.loads(stored["header"].tobytes())
            arrays, curves = (
                {name.removeprefix(group): stored[name] for name in stored if name.startswith(group)}
                for group in ("arrays/", "curve/")
            )
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise Damaged(f"{path} is damaged") from error
    ends = np.cumsum([0, *header["curve_lengths"]])
    return {
        seed: Outcome(
            header["scores"][run],
            {name: array[run] for name, array in arrays.items()},
            {name: column[ends[run] : ends[run + 1]] for name, column in curves.items()},
        )
        for run, seed in enumerate(header["seeds"])
    }
