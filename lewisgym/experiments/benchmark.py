"""Scoring an agent on a suite of tasks, beside the baselines."""

import contextlib
import os
import traceback
from collections.abc import Mapping
from typing import Any

from lewisgym import checks, registry
from lewisgym.baselines.trainer import Unsuited
from lewisgym.experiments.agents import find_agent
from lewisgym.experiments.results import Results
from lewisgym.experiments.runner import execute
from lewisgym.experiments.scorecard import BEST
from lewisgym.experiments.settings import Setting, make_setting
from lewisgym.experiments.suites import SUITES, Task


def bench(
    agent: Any,
    suite: str,
    quick: bool = False,
    agent_kwargs: Mapping[str, Any] | None = None,
    workers: Any = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Results:
    """Play a suite's tasks with an agent and with the baselines, under the same budgets and seeds.

    The results' `scorecard` has the scores. A task that does not suit the agent is listed there as skipped,
    and one where it raises as failed. The other arguments are as in `run`.
    """
    chosen = SUITES[checks.one_of("suite", suite, SUITES)]
    tasks = chosen.tasks(checks.flag("quick", quick))
    arguments = checks.mapping("agent_kwargs", agent_kwargs)
    title = _title(agent, arguments, tasks)
    settings, lapses, rules = [], [], {}

    for task in tasks:
        game = registry.game(task.id, **task.arguments)
        try:
            settings.append(_setting(task, game, agent, title, arguments))
        except Unsuited as error:
            lapses.append(_lapse(task.name, error))
        settings += [_setting(task, game, name, name, {}) for name in (*task.baselines, "random") if name != title]
        entries = game.family.agents
        rules[task.name] = {
            "measure": task.measure,
            "optimum": task.optimum(game) if callable(task.optimum) else task.optimum,
            "optimum_is": task.optimum_is,
            "rivals": [name for name in task.baselines if not (name in entries and _is_privileged(entries[name]))],
        }
    if len(lapses) == len(tasks):
        raise ValueError(f"no task of the suite {suite!r} suits the agent: {lapses[0]['reason']}")

    def on_failure(setting: Setting, error: Exception) -> None:
        labels = setting.record["labels"]
        if labels["agent"] != title or title == "random":
            raise error
        lapses.append(_lapse(labels["task"], error))

    notes = {
        "suite": suite,
        "version": chosen.version,
        "quick": quick,
        "agent": title,
        "tasks": rules,
        "lapses": lapses,
    }
    return execute(settings, workers, out, progress, notes, on_failure)


def _lapse(task: str, error: Exception) -> dict[str, str]:
    if isinstance(error, Unsuited):
        return {"task": task, "status": "skipped", "reason": str(error)}
    return {"task": task, "status": "failed", "reason": "".join(traceback.format_exception_only(error)).rstrip()}


def _title(agent: Any, arguments: Mapping[str, Any], tasks: list[Task]) -> str:
    """The agent's row in the scorecard, which must not pass for a baseline's unless it is that baseline."""
    name = agent
    with contextlib.suppress(Unsuited):
        name = find_agent(agent, registry.game(tasks[0].id, **tasks[0].arguments)).name
    taken = {BEST, "random", *(baseline for task in tasks for baseline in task.baselines)}
    return f"{name} (yours)" if name in taken and (arguments or name != agent) else str(name)


def _setting(task: Task, game: Any, agent: Any, title: str, arguments: Mapping[str, Any]) -> Setting:
    kind = find_agent(agent, game)
    budget = {} if task.rounds is None else kind.build(arguments).spending(task.rounds)
    for name in budget.keys() & arguments.keys():
        raise ValueError(f"the suite fixes each task's budget, so the agent's {name!r} cannot be given")
    labels = {"task": task.name, "agent": title}
    return make_setting(game, kind, {**arguments, **budget}, tuple(range(task.seeds)), labels=labels)


def _is_privileged(entry: registry.AgentEntry) -> bool:
    """Whether a baseline reads what a learner may not know. Benchmarks mark it, and never rank against it."""
    return getattr(registry.entry_point(entry.build), "privileged", False)
