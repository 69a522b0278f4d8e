"""Running an agent on a game for many seeds."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from lewisgym.baselines.trainer import Outcome
from lewisgym.experiments.folder import Folder, claimed
from lewisgym.experiments.results import Part, Results
from lewisgym.experiments.settings import Setting, expand
from lewisgym.experiments.workers import Job, check_workers, run_jobs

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
) -> Results:
    """Train an agent on a game once per seed, and score every run.

    Args:
        id: A game's id, such as "Color-v0", or a game from `lewisgym.game`.
        agent: A baseline's name, "sb3:PPO", a class of your own or "module:Class"; or a list of these.
        seeds: n for the seeds 0 to n - 1, or a list of seeds.
        env_kwargs: The game's arguments.
        agent_kwargs: The agent's arguments.
        device: "cpu" or "cuda".
        workers: A number of processes, by default one per core; or a Dask `Client` or scheduler's address.
            The results do not depend on it.
        out: A folder for the results. The same call resumes there, and more seeds are added.
        sweep: Values to try for arguments of the game or the agent, in every combination:
            `{"n_words": [3, 10]}`. A dict names groups of arguments instead:
            `{"condition": {"IL": {"communication": False}, "IL+C": {}}}`.
        progress: Whether to show a progress bar on a terminal.
    """
    return execute(expand(id, agent, seeds, env_kwargs, agent_kwargs, sweep, device), workers, out, progress)


def execute(
    settings: Sequence[Setting],
    workers: Any = None,
    out: Any = None,
    progress: bool = True,
    notes: Mapping[str, Any] | None = None,
    on_failure: Callable[[Setting, Exception], object] | None = None,
) -> Results:
    """Run settings. With `on_failure`, one that raises is reported and left out, and the others go on."""
    check_workers(workers)
    records = [setting.record for setting in settings]
    with contextlib.nullcontext() if out is None else claimed(out, records) as folder:
        kept = [_with_stored_seeds(setting, folder, part) for part, setting in enumerate(settings)]
        outcomes = [folder.finished(part) if folder else {} for part in range(len(settings))]
        if found := sum(map(len, outcomes)):
            log.info("Found %d finished runs in %s.", found, out)
        failed = _fill(kept, outcomes, folder, workers, progress, on_failure)

        def results_of(chosen: Sequence[Setting]) -> Results:
            parts = [
                Part(setting.record, {seed: outcomes[part][seed] for seed in setting.seeds})
                for part, setting in enumerate(chosen)
                if part not in failed
            ]
            return Results(parts, notes=notes or {})

        if folder:
            whole = results_of(kept)
            folder.complete([[] if part in failed else list(s.seeds) for part, s in enumerate(kept)], whole)
            folder.draw(whole.figures())
        return results_of(settings)


def _with_stored_seeds(setting: Setting, folder: Folder | None, part: int) -> Setting:
    stored = set(folder.stored_seeds(part) if folder else ())
    if stored.issubset(setting.seeds):
        return setting
    return dataclasses.replace(setting, seeds=tuple(sorted(stored.union(setting.seeds))))


def _fill(
    settings: Sequence[Setting],
    outcomes: list[dict[int, Outcome]],
    folder: Folder | None,
    workers: Any,
    progress: bool,
    on_failure: Callable[[Setting, Exception], object] | None,
) -> set[int]:
    """Run the blocks that `outcomes` lacks, saving each as it ends. Returns the settings that failed."""
    jobs = [Job(part, s, block) for part, s in enumerate(settings) for block in s.blocks(outcomes[part])]
    failed = set()
    with (
        _progress_bar(jobs, progress) as report,
        contextlib.closing(run_jobs(jobs, workers, report)) as ended,
    ):
        for job, result in ended:
            if not isinstance(result, Exception):
                by_seed = dict(zip(job.block.wanted, result, strict=True))
                if folder:
                    folder.save(job.part, job.block, by_seed)
                outcomes[job.part] |= by_seed
            elif on_failure is None:
                raise result
            elif job.part not in failed:
                failed.add(job.part)
                on_failure(job.setting, result)
            report(job, 1.0)
    return failed


@contextlib.contextmanager
def _progress_bar(jobs: Sequence[Job], wanted: bool) -> Iterator[Callable[[Job, float], None]]:
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    if not (wanted and jobs and console.is_terminal):
        yield lambda job, share: None
        return
    total = sum(len(job.block.wanted) for job in jobs)
    shares: dict[int, float] = {}
    with Progress(*Progress.get_default_columns(), TimeElapsedColumn(), console=console, transient=True) as bar:
        task = bar.add_task("Running", total=total)

        def report(job: Job, share: float) -> None:
            bar.advance(task, (share - shares.get(id(job), 0)) * len(job.block.wanted))
            shares[id(job)] = share

        yield report
