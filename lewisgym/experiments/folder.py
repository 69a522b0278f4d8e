"""A results folder while an experiment writes to it: locked, checked to be its own, and resumable."""

import contextlib
import errno
import json
import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from lewisgym import checks
from lewisgym.experiments import encoding, progress, storage, stored_games
from lewisgym.experiments.files import DRAFT_SUFFIX, Damaged, as_png, atomically, write_arrays, write_csv
from lewisgym.experiments.jobs import Runs
from lewisgym.experiments.results import Part, Results
from lewisgym.experiments.settings import Setting
from lewisgym.experiments.storage import StoredSetting

MAX_SYSTEMS_BYTES = 2**30
"""Beyond this the arrays are not exported, since that would be a second copy of what the blocks hold."""
log = logging.getLogger("lewisgym")


class Taken(FileExistsError, ValueError):
    """The folder is not free for this experiment: a bad argument, and a fact about the disk."""


class Folder:
    """Nothing is written before the first run ends, so a command that fails at once leaves the folder as it was."""

    def __init__(self, path: Path, settings: Sequence[Setting], notes: Mapping[str, Any]) -> None:
        self.path, self._settings, self._notes, self._begun = path, settings, notes, False
        files = storage.block_files(path)
        self.entries = [
            StoredSetting(record, encoding.fingerprint(record), [], {}, stored_games.StoredGame(path, record))
            for record in (setting.record for setting in settings)
        ]
        """What the manifest says of each setting."""
        self._adopt_manifest(files.keys())
        self._damaged: list[Path] = []
        self.stored = [self._read(files.get(entry.key, [])) for entry in self.entries]
        """For each setting, the runs in each of its files."""
        for part, (setting, entry) in enumerate(zip(settings, self.entries, strict=True)):
            # A new command never drops the seeds of an earlier one.
            earlier = {*(entry.seeds or ()), *(seed for runs in self.stored[part].values() for seed in runs.outcomes)}
            seeds = list(setting.seeds) if earlier <= {*setting.seeds} else sorted(earlier.union(setting.seeds))
            self.entries[part] = entry._replace(seeds=seeds, stamp=entry.stamp if self.stored[part] else setting.stamp)
        self._total, self._saved = sum(len(entry.seeds or ()) for entry in self.entries), 0
        self._count(sum(len(runs.outcomes) for files in self.stored for runs in files.values()))

    def _adopt_manifest(self, keys: Collection[str]) -> None:
        """Raise unless all finished work here is part of this experiment."""
        try:
            manifest = storage.read_manifest(self.path)
        except (FileNotFoundError, Damaged) as error:
            if keys and {*keys} <= {entry.key for entry in self.entries}:
                log.warning("%s; it is written anew, and the finished runs are kept", error)
            elif keys:
                raise Taken(f"out: {error}, and its runs may be another experiment's; choose another folder") from None
            elif any(not file.name.startswith(".") and file.name != stored_games.GAMES for file in self.path.iterdir()):
                raise Taken(f"out: {self.path} holds other files; choose a new or empty folder") from None
            return
        places = {_labels(setting.record): part for part, setting in enumerate(self._settings)}
        for stored in manifest.settings:
            if stored.key in keys or (manifest.finished and stored.seeds):
                part = places.get(_labels(stored.record), -1)
                if found := "its sweep differs" if part < 0 else _difference(stored, self._settings[part]):
                    raise Taken(f"out: {self.path} holds another experiment ({found}); choose another folder")
                seeds = stored.seeds if manifest.finished else []
                self.entries[part] = self.entries[part]._replace(key=stored.key, seeds=seeds, stamp=stored.stamp)

    def _read(self, paths: Sequence[Path]) -> dict[Path, Runs]:
        stored = {}
        for path in paths:
            try:
                stored[path] = storage.read_block(path)
            except Damaged as error:
                log.warning("%s; its seeds are run again", error)
                self._damaged.append(path)
        return stored

    def vouch(self, part: int) -> None:
        """Note that today's code gives a setting's stored runs."""
        self.entries[part] = self.entries[part]._replace(stamp=self._settings[part].stamp)

    def save(self, part: int, runs: Runs, replacing: Path | None = None) -> None:
        self._begin()
        written = storage.write_block(self.path, self.entries[part].key, runs)
        if replacing is None:
            self._count(len(runs.outcomes))
        elif replacing != written:
            replacing.unlink()

    def _count(self, more: int) -> None:
        self._saved += more
        if self._saved:
            progress.saved = (
                f"{self._saved:,} of {self._total:,} runs are saved in {self.path}; the same command goes on."
            )

    def _begin(self) -> None:
        if not self._begun:
            needed = stored_games.write(self.path, [setting.game for setting in self._settings])
            storage.write_manifest(self.path, self.entries, self._saved == self._total, self._notes)
            games = (self.path / stored_games.GAMES).glob("[0-9a-f]" * 16 + ".*")
            for path in {*games, *self.path.glob(f"**/.*{DRAFT_SUFFIX}"), *self._damaged} - needed:
                path.unlink()
            self._begun = True

    def complete(self, results: Results, failed: Collection[int]) -> None:
        """Write the exports. The manifest goes before the pictures, so a fault in those loses nothing."""
        self._begin()
        write_csv(self.path / "metrics.csv", results.table)
        if results.is_benchmark:
            write_csv(self.path / "scorecard.csv", results.scorecard)
        if len(results.curves):
            write_csv(self.path / "curves.csv", results.curves)
        self._export_systems(results)
        parts = iter(results.parts)
        entries = [
            entry._replace(seeds=[]) if index in failed else _with_own_landmarks(entry, next(parts))
            for index, entry in enumerate(self.entries)
        ]
        storage.write_manifest(self.path, entries, True, results.notes)
        for name, figure in results.figures().items():
            with atomically(self.path / f"{name}.png") as file:
                file.write(as_png(figure))

    def _export_systems(self, results: Results) -> None:
        systems = {
            name if len(results.parts) == 1 else f"{index}/{name}": rows
            for index, part in enumerate(results.parts)
            for name, rows in part.arrays.items()
        }
        path = self.path / "systems.npz"
        if (size := sum(np.asarray(rows[0]).nbytes * len(rows) for rows in systems.values())) > MAX_SYSTEMS_BYTES:
            log.warning(
                "%s is left out, since it would take %.1f GB; lewisgym.load gives the arrays.", path, size / 1e9
            )
            path.unlink(missing_ok=True)
        elif systems:
            write_arrays(path, systems)


@contextlib.contextmanager
def claimed(out: Any, settings: Sequence[Setting], notes: Mapping[str, Any]) -> Iterator[Folder]:
    """Hold the folder `out` against other processes, until the block ends or this process dies."""
    if not isinstance(out, str | os.PathLike):
        raise TypeError(f"out must be a folder's path, not {checks.shown(out)}")
    path = Path(out).expanduser()
    if path.is_file():
        raise Taken(f"out: {path} is a file; choose a new or empty folder")
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / storage.LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise Taken(f"out: another process is writing to {path}; wait, or choose another folder") from None
    except (OSError, NotImplementedError) as error:
        if getattr(error, "errno", errno.ENOSYS) not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        log.warning("The file system of %s has no locks, so let only one process at a time write there.", path)
    try:
        yield Folder(path, settings, notes)
    finally:
        if not (path / storage.MANIFEST).exists():
            with contextlib.suppress(OSError):
                (path / storage.LOCK).unlink(missing_ok=True)
                if is_new:
                    path.rmdir()
        lock.release()


def _with_own_landmarks(entry: StoredSetting, part: Part) -> StoredSetting:
    """Write down the landmarks that a function of the user's gives, since `load` cannot call it."""
    if not callable(part.game.landmarks):
        return entry
    known = {title: {k: np.asarray(v).tolist() for k, v in scores.items()} for title, scores in part.landmarks.items()}
    return entry._replace(record=entry.record | {"landmarks": known})


def _labels(record: Mapping[str, Any]) -> str:
    return json.dumps(record["labels"], sort_keys=True)


def _difference(stored: StoredSetting, setting: Setting) -> str | None:
    """Return the first thing that tells a stored setting from this one. What neither can show is left to the replay."""
    there, here = stored.record, setting.record
    pairs = [(there[name], here[name], name) for name in ("id", "agent", "device")]
    for group in ("env_kwargs", "agent_kwargs"):
        # An argument that nobody gave may have come or gone with a release.
        given = {*there.get("given", ()), *here["given"]}
        names = [
            n for n in there[group] | here[group] if n in given or None not in (there[group].get(n), here[group].get(n))
        ]
        pairs += [(there[group].get(name), here[group].get(name), name) for name in names]
    found = next(filter(None, (encoding.difference(*pair) for pair in pairs)), None)
    if found or there["game_digest"] == here["game_digest"]:
        return found
    try:
        found = encoding.difference(stored.game.description(), stored_games.describe(setting.game), "game")
    except stored_games.MissingCode as error:
        return str(error)
    except Damaged:
        return None
    return found and f"the game's data differs: {found}"
