"""Checking that today's code gives the runs that a folder holds, by running them again.

A run is always replayed to its end, since an edit may show only late. How many are replayed depends on what is known
to have changed:

- The user's own code was edited: all of them, since an edit may show in only some seeds.
- Anything may have changed, since user's code can read anything, or the software is another: at least one run of each
  setting, drawn at random, and as many more as are cheap.
- Nothing has changed, since only lewisgym's code runs and its files are the same: only what is cheap.
"""

import itertools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from lewisgym.baselines.trainer import Outcome
from lewisgym.experiments import progress
from lewisgym.experiments.encoding import agree
from lewisgym.experiments.folder import Folder
from lewisgym.experiments.jobs import Runs
from lewisgym.experiments.settings import Setting
from lewisgym.experiments.workers import Workers

CHEAP_SECONDS = 2.0
"""The experiment's budget for replays beyond those that are needed, going by the time that the runs first took."""
UNCHANGED_SECONDS = 0.3
"""Likewise where nothing has changed. It finds a constant of lewisgym's that was replaced in memory."""
SAME_PROCESSOR, OTHER_PROCESSOR = 1e-9, 1e-4
"""The share of a column's largest entry by which it may differ."""
log = logging.getLogger("lewisgym")


class Replay:
    """Raises a ValueError if a stored run differs from its replay. `fail` is told of a setting whose replay raises."""

    def __init__(
        self,
        folder: Folder,
        settings: Sequence[Setting],
        workers: Workers,
        fail: Callable[[int, Exception], object],
        shown: bool,
    ) -> None:
        self._folder, self._settings, self._workers, self._fail, self._shown = folder, settings, workers, fail, shown
        self._stored = {
            part: {seed: runs for runs in files.values() for seed in runs.outcomes}
            for part, files in enumerate(folder.stored)
            if files
        }
        self._replayed: dict[int, dict[int, Outcome]] = {part: {} for part in self._stored}
        """Only those that have scores, curves or arrays which the stored runs lack."""
        self._rounded = False

    def check(self) -> None:
        self._compare(self._sample())
        # A folder's runs all have the same columns, so where there are new ones, all runs are made again.
        grown = {part: runs for part, runs in self._replayed.items() if runs}
        self._compare({part: [*self._stored[part].keys() - runs.keys()] for part, runs in grown.items()})
        for part in self._replayed:
            self._folder.vouch(part)
        for part in grown.keys() & self._replayed.keys():
            for path, runs in self._folder.stored[part].items():
                for seed in runs.outcomes.keys() & grown[part].keys():
                    runs.outcomes[seed] = _merged(runs.outcomes[seed], grown[part][seed])
                self._folder.save(part, runs, replacing=path)

    def _sample(self) -> dict[int, list[int]]:
        chosen, rng = {}, np.random.default_rng()
        for part, stored in self._stored.items():
            setting = self._settings[part]
            if self._folder.entries[part].stamp.get("code", "") != setting.stamp["code"]:
                chosen[part] = list(stored)
                continue
            batches = _in_batches(sorted(stored), setting.batch_size)
            cost = sum(runs.seconds for runs in self._folder.stored[part].values()) / len(batches)
            seconds, least = (UNCHANGED_SECONDS, 0) if self._is_unchanged(part) else (CHEAP_SECONDS, 1)
            count = max(least, int(seconds / len(self._stored) / max(cost, 1e-9)))
            chosen[part] = [seed for index in rng.permutation(len(batches))[:count] for seed in batches[index]]
        return chosen

    def _is_unchanged(self, part: int) -> bool:
        stamp = self._settings[part].stamp
        return not stamp["code"] and stamp == self._folder.entries[part].stamp

    def _compare(self, seeds: Mapping[int, Sequence[int]]) -> None:
        if found := self._first_difference(seeds):
            raise ValueError(f"out: {self._explanation(*found)}. The folder is as it was, and lewisgym.load opens it")

    def _first_difference(self, seeds: Mapping[int, Sequence[int]]) -> tuple[int, int, Runs, str] | None:
        with progress.bar("Checking stored runs", sum(map(len, seeds.values())), self._shown) as show:
            for part, runs in self._workers.run(seeds, show):
                if runs.failure:
                    self._replayed.pop(part, None)
                    self._fail(part, runs.failure.explained())
                for seed, outcome in runs.outcomes.items() if part in self._replayed else ():
                    stored = self._stored[part][seed]
                    difference = _difference(stored, runs, seed)
                    if not difference and {*_columns(outcome)} - {*_columns(stored.outcomes[seed])}:
                        self._replayed[part][seed] = outcome
                    elif difference and self._is_unchanged(part) and stored.processor != runs.processor:
                        self._warn_of_rounding(stored.processor)
                    elif difference:
                        return part, seed, runs, difference
        return None

    def _warn_of_rounding(self, processor: str) -> None:
        if not self._rounded:
            self._rounded = True
            log.warning(
                "The runs in %s were made by this same code on another processor (%s). Training magnifies its "
                "rounding, so their seeds give other numbers here. They are as valid as new ones, and are kept.",
                *(self._folder.path, processor),
            )

    def _explanation(self, part: int, seed: int, runs: Runs, difference: str) -> str:
        setting, stamp = self._settings[part], self._folder.entries[part].stamp
        labels = "".join(f", {name}={value}" for name, value in setting.record["labels"].items())
        which = f"seed {seed} of {setting.record['agent']}{labels}"
        for _, again in self._workers.run({part: [seed]}, float):
            if again.outcomes and (unstable := _difference(runs, again, seed)):
                return (
                    f"{which} is not reproducible (run twice, {unstable}), so the runs in {self._folder.path} cannot "
                    "be checked; draw all chance from the seed, or put further seeds in another folder"
                )
        changed = {
            "your code was edited": stamp.get("code", setting.stamp["code"]) != setting.stamp["code"],
            "lewisgym or a library has changed": stamp.get("software") != setting.stamp["software"],
            "this is another processor, and training can magnify rounding": self._stored[part][seed].processor
            not in ("", runs.processor),
        }
        cause = ", and ".join(name for name in changed if changed[name]) or "something that the run reads has changed"
        return (
            f"{self._folder.path} holds results that differ from today's: in {which}, {difference} ({cause}); "
            "choose another folder"
        )


def _in_batches(seeds: Sequence[int], size: int) -> list[list[int]]:
    return [list(batch) for _, batch in itertools.groupby(seeds, lambda seed: seed // size)]


def _columns(outcome: Outcome) -> Iterator[tuple[str, str]]:
    return ((group, name) for group in ("scores", "curve", "arrays") for name in getattr(outcome, group))


def _difference(first: Runs, second: Runs, seed: int) -> str | None:
    """Return the first score, curve or array in which two runs of a seed differ."""
    rounded = first.processor != second.processor
    before, after = first.outcomes[seed], second.outcomes[seed]
    if not (shared := [column for column in _columns(before) if column[1] in getattr(after, column[0])]):
        return "it has other scores" if any(_columns(before)) else None
    for group, name in shared:
        old, new = getattr(before, group)[name], getattr(after, group)[name]
        if old is new or agree(old, new, OTHER_PROCESSOR if rounded else SAME_PROCESSOR):
            continue
        # What is zero in theory has no size to go by.
        if rounded and np.asarray(old).dtype.kind == "f" and agree(np.append(old, 0.01), np.append(new, 0.01), 1e-4):
            continue
        if group == "scores":
            return f"its {name} was {old} and then {new}"
        return f"its {'curve of ' * (group == 'curve')}{name} differs"
    return None


def _merged(stored: Outcome, replayed: Outcome) -> Outcome:
    return Outcome(*({**getattr(replayed, name), **getattr(stored, name)} for name in ("scores", "arrays", "curve")))
