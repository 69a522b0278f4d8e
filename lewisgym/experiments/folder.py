"""A results folder while an experiment writes to it: locked, checked to be its own, and resumable."""

import contextlib
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock
import numpy as np

from lewisgym import checks
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.experiments import storage
from lewisgym.experiments.files import DRAFT_SUFFIX, as_png, atomically, write_csv
from lewisgym.experiments.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOCK = ".lock"
log = logging.getLogger("lewisgym")


class Taken(FileExistsError, ValueError):
    """The folder is not free for this experiment: a bad argument, and a fact about the disk."""


class Folder:
    def __init__(self, path: Path, records: Sequence[dict[str, Any]]) -> None:
        self.path, self._records = path, list(records)
        self._keys = [storage.fingerprint(record) for record in records]
        self._listed = False
        self._notes: dict[str, Any] = {}
        self._stored_seeds = self._check_ownership()
        for draft in [*path.glob(f".*{DRAFT_SUFFIX}"), *path.glob(f"{storage.BLOCKS}/.*{DRAFT_SUFFIX}")]:
            draft.unlink()

    def _check_ownership(self) -> dict[str, list[int]]:
        """Raise unless all finished work here is part of this experiment. Returns its seeds, by fingerprint."""
        keys = {file.name.partition("-")[0] for file in (self.path / storage.BLOCKS).glob("*.npz")}
        try:
            manifest = storage.read_manifest(self.path)
        except (FileNotFoundError, storage.Damaged) as error:
            if keys and keys <= set(self._keys):
                log.warning("%s; it is written anew, and the finished blocks are kept", error)
            elif any(not file.name.startswith(".") for file in self.path.iterdir()):
                raise Taken(f"out: {self.path} holds other files; choose a new or empty folder") from None
            return {}
        stored = {storage.fingerprint(record): record for record in manifest["settings"]}
        seeds = dict(zip(stored, manifest["seeds"], strict=True))
        for key, record in stored.items():
            if key not in self._keys and (key in keys or seeds[key]):
                alike = next((each for each in self._records if each["labels"] == record["labels"]), None)
                difference = _difference(record, alike) if alike else "its sweep differs"
                raise Taken(f"out: {self.path} holds another experiment ({difference}); choose another folder")
        self._notes = manifest["notes"]
        storage.check_exports(self.path, manifest)
        return seeds

    def finished(self, part: int) -> dict[int, Outcome]:
        """The outcomes of a setting that are already stored, by seed."""
        outcomes: dict[int, Outcome] = {}
        for path in sorted((self.path / storage.BLOCKS).glob(f"{self._keys[part]}-*.npz")):
            try:
                outcomes |= storage.read_block(path)
            except storage.Damaged as error:
                log.warning("%s; its seeds are run again", error)
        return outcomes

    def stored_seeds(self, part: int) -> list[int]:
        """Those of the last command that ended; a new one never drops them."""
        return self._stored_seeds.get(self._keys[part], [])

    def save(self, part: int, block: Block, outcomes: Mapping[int, Outcome]) -> None:
        # Not written sooner, so that a run which fails at once leaves the folder as it was.
        if not self._listed:
            seeds = [self.stored_seeds(each) for each in range(len(self._records))]
            self._write_manifest(seeds, self._notes)
            self._listed = True
        storage.write_block(
            storage.block_path(self.path, self._keys[part], block.seeds.start // len(block.seeds)), outcomes
        )

    def complete(self, seeds: list[list[int]], results: Results) -> None:
        """Write the exports. The manifest goes before the pictures, so a fault in those loses nothing."""
        write_csv(self.path / "metrics.csv", results.table)
        if results.is_benchmark:
            write_csv(self.path / "scorecard.csv", results.scorecard)
        if len(results.curves):
            write_csv(self.path / "curves.csv", results.curves)
        systems: dict[str, Any] = {
            name if len(results.parts) == 1 else f"{index}/{name}": array
            for index, part in enumerate(results.parts)
            for name, array in part.systems.items()
        }
        if systems:
            with atomically(self.path / "systems.npz") as file:
                np.savez(file, **systems)
        self._write_manifest(seeds, results.notes)

    def draw(self, figures: Mapping[str, "Figure"]) -> None:
        for name, figure in figures.items():
            with atomically(self.path / f"{name}.png") as file:
                file.write(as_png(figure))

    def _write_manifest(self, seeds: list[list[int]], notes: Mapping[str, Any]) -> None:
        sizes = {name: (self.path / name).stat().st_size for name in storage.EXPORTS if (self.path / name).exists()}
        about = {"versions": storage.versions(), "notes": notes, "exports": sizes}
        storage.write_manifest(self.path, {**about, "settings": self._records, "seeds": seeds})


@contextlib.contextmanager
def claimed(out: Any, records: Sequence[dict[str, Any]]) -> Iterator[Folder]:
    """The folder `out`, held against other processes until the block ends or this process dies."""
    if not isinstance(out, str | os.PathLike):
        raise TypeError(f"out must be a folder's path, not {checks.shown(out)}")
    path = Path(out).expanduser()
    if path.is_file():
        raise Taken(f"out: {path} is a file; choose a new or empty folder")
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise Taken(f"out: another process is writing to {path}; wait, or choose another folder") from None
    try:
        yield Folder(path, records)
    finally:
        if not (path / storage.MANIFEST).exists():
            with contextlib.suppress(OSError):
                (path / LOCK).unlink()
                if is_new:
                    path.rmdir()
        lock.release()


def _difference(stored: Any, wanted: Any, name: str = "") -> str:
    """The first thing that tells two settings apart."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in stored | wanted:
            if repr(stored.get(key)) != repr(wanted.get(key)):
                return _difference(stored.get(key), wanted.get(key), key)
    plain = {"digest": "the agent's code", "game_digest": "the game's data", "responses": "the data"}
    if name in plain:
        return f"{plain[name]} differs"
    there, here = ("unset" if value is None else checks.shown(value) for value in (stored, wanted))
    return f"its {name} is {there}, not {here}"
