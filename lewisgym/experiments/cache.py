"""The user's cache of baselines' runs, so that a second benchmark costs only the new agent's time.

A run is filed under all that decides it: the game's tables, the agent's arguments, lewisgym's sources, the libraries'
versions and the processor. Files appear whole or not at all, so benchmarks that run side by side need no lock.
"""

import contextlib
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence

from lewisgym.experiments import jobs, storage
from lewisgym.experiments.encoding import fingerprint
from lewisgym.experiments.files import Damaged
from lewisgym.experiments.jobs import Runs
from lewisgym.experiments.settings import Setting
from lewisgym.metrics.cache import cache_folder

MOST_INSTALLATIONS = 4
"""The runs of this many versions of the software are kept."""


class RunCache:
    """Keeps the runs of these settings, but not of one whose class has been patched. A fault only costs time."""

    def __init__(self, settings: Sequence[Setting] = ()) -> None:
        self._keys = {id(each): _key(each) for each in settings if not each.outside}
        if self._keys:
            software = fingerprint([settings[0].stamp["software"], jobs.processor("cpu")])
            self._folder = cache_folder() / "baselines" / software
            self._files = {}
            with contextlib.suppress(OSError):
                self._files = storage.block_files(self._folder)

    def read(self, setting: Setting, seeds: Collection[int]) -> Iterator[Runs]:
        """Yield what is kept of these seeds, each at most once."""
        missing = set(seeds)
        for path in self._files.get(self._keys[id(setting)], []) if missing and id(setting) in self._keys else ():
            try:
                runs = storage.read_block(path)
            except (Damaged, OSError):
                continue
            if found := {seed: run for seed, run in runs.outcomes.items() if seed in missing}:
                missing -= found.keys()
                yield runs._replace(outcomes=found, seconds=runs.seconds * len(found) / len(runs.outcomes))

    def write(self, setting: Setting, runs: Runs) -> None:
        # Runs from a cluster's other processors would be rounded differently.
        if id(setting) in self._keys and runs.processor == jobs.processor("cpu"):
            with contextlib.suppress(OSError):
                if not self._folder.exists():
                    earlier = sorted(self._folder.parent.glob("[0-9a-f]" * 16), key=lambda path: -path.stat().st_mtime)
                    for folder in earlier[MOST_INSTALLATIONS - 1 :]:
                        shutil.rmtree(folder, ignore_errors=True)
                    self._folder.mkdir(parents=True, exist_ok=True)
                storage.write_block(self._folder, self._keys[id(setting)], runs)


def _key(setting: Setting) -> str:
    # The sources do not show a constant that someone has replaced in memory.
    agent = getattr(setting.trainer, "agent", None)
    classes = [*type(setting.trainer).__mro__, *getattr(agent, "__mro__", ())]
    members = [item for each in classes for item in vars(sys.modules[each.__module__]).items()]
    constants = [repr(value) for name, value in members if name.isupper() and isinstance(value, int | float)]
    return fingerprint([{**setting.record, "labels": None}, constants])
