"""Running an agent on a game for many seeds."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from lewisgym.baselines.trainer import Outcome
from lewisgym.experiments import progress
from lewisgym.experiments.cache import RunCache
from lewisgym.experiments.folder import Folder, claimed
from lewisgym.experiments.jobs import Runs
from lewisgym.experiments.replay import Replay
from lewisgym.experiments.results import Part, Results
from lewisgym.experiments.settings import Setting, expand
from lewisgym.experiments.workers import Workers

log = logging.getLogger("lewisgym")


def run(
    id: Any,
    agent: Any,
    seeds: int | Iterable[int] = 1,
    env_kwargs: Mapping[str, Any] | None = None,
    agent_kwargs: Mapping[str, Any] | None = None,
    device: str = "cpu",
    workers: Any = None,
    out: str | os.PathLike[str] | None = None,
    sweep: Mapping[str, Any] | None = None,
    progress: bool = True,
    wrappers: Sequence[Callable[[Any], Any]] | None = None,
    rounds: int | None = None,
) -> Results:
    """Train an agent on a game once per seed, and score every run.

    Args:
        id: A game's id, such as "Color-v0", or any game object.
        agent: A baseline's name, "sb3:PPO", a class of your own or "module:Class"; or a list of these.
            `lewisgym.agent` gives one a label and arguments of its own.
        seeds: n for the seeds 0 to n - 1, or a list of seeds.
        env_kwargs: The game's arguments.
        agent_kwargs: The agent's arguments.
        device: "cpu" or "cuda".
        workers: A number of processes, by default one per core; or a Dask `Client` or scheduler's address.
            The results do not depend on it.
        out: A folder for the results. The same call resumes there, once a replay has confirmed the stored runs.
        sweep: Values to try for arguments of the game or the agent, in every combination:
            `{"n_words": [3, 10]}`. A dict names groups of arguments instead:
            `{"condition": {"IL": {"communication": False}, "IL+C": {}}}`.
        progress: Whether to show a progress bar on a terminal or in a notebook.
        wrappers: Functions that each wrap an environment, innermost first, for agents that play step by step.
        rounds: One budget for all the agents. In a game that has a `horizon`, it sets that.
    """
    settings = expand(id, agent, seeds, env_kwargs, agent_kwargs, sweep, device, wrappers, rounds)
    return execute(settings, workers, out, progress)


def execute(
    settings: Sequence[Setting],
    workers: Any = None,
    out: Any = None,
    shown: bool = True,
    notes: Mapping[str, Any] | None = None,
    on_failure: Callable[[Setting, Exception], object] | None = None,
    cache: RunCache | None = None,
) -> Results:
    """Run settings. With `on_failure`, one that raises is reported and left out, and the others go on."""
    notes, cache = {} if notes is None else notes, cache or RunCache()
    outcomes: list[dict[int, Outcome]] = [{} for _ in settings]
    failed: set[int] = set()

    def fail(part: int, error: Exception) -> None:
        if on_failure is None:
            raise error
        if part not in failed:
            failed.add(part)
            on_failure(settings[part], error)

    def keep(part: int, runs: Runs) -> None:
        if folder:
            folder.save(part, runs)
        outcomes[part] |= runs.outcomes

    def results_of(seeds: Sequence[Any]) -> Results:
        parts = [
            Part(
                setting.record,
                {seed: outcomes[part][seed] for seed in seeds[part]},
                setting.game,
                build_networks=getattr(setting.trainer, "networks", None),
            )
            for part, setting in enumerate(settings)
            if part not in failed
        ]
        return Results(parts, notes=notes)

    seeds: list[Any] = [setting.seeds for setting in settings]
    with contextlib.ExitStack() as held, progress.telling_what_is_saved():
        with Workers(settings, workers) as pool:
            folder: Folder | None = None if out is None else held.enter_context(claimed(out, settings, notes))
            if folder:
                if found := sum(len(runs.outcomes) for files in folder.stored for runs in files.values()):
                    log.info("Found %d finished runs in %s.", found, out)
                    Replay(folder, settings, pool, fail, shown).check()
                for own, files in zip(outcomes, folder.stored, strict=True):
                    own.update(item for runs in files.values() for item in runs.outcomes.items())
                seeds = [entry.seeds for entry in folder.entries]
            for part, setting in enumerate(settings):
                for runs in cache.read(setting, {*seeds[part]} - outcomes[part].keys()):
                    keep(part, runs)
            missing = {part: [*{*own} - outcomes[part].keys()] for part, own in enumerate(seeds) if part not in failed}
            with progress.bar("Running", sum(map(len, missing.values())), shown) as show:
                for part, runs in pool.run(missing, show):
                    if runs.outcomes:
                        keep(part, runs)
                        cache.write(settings[part], runs)
                    if runs.failure:
                        fail(part, runs.failure.explained())
        if folder:
            folder.complete(results_of(seeds), failed)
    return results_of([setting.seeds for setting in settings])
