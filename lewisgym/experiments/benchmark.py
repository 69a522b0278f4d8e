"""Scoring agents on a suite of tasks, beside the baselines."""

import contextlib
import os
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

from lewisgym import checks
from lewisgym.baselines.trainer import Trainer, Unsuited
from lewisgym.envs.views import episode_of
from lewisgym.experiments import agents as agent_kinds
from lewisgym.experiments.agents import AgentSpec, find_agent
from lewisgym.experiments.cache import RunCache
from lewisgym.experiments.results import Results
from lewisgym.experiments.runner import execute
from lewisgym.experiments.scorecard import BEST
from lewisgym.experiments.settings import Setting, make_setting
from lewisgym.experiments.suites import FIRST_SEEDS, SUITES, BenchmarkTask, tuned


def bench(
    agent: Any,
    suite: str,
    quick: bool = False,
    agent_kwargs: Mapping[str, Any] | None = None,
    workers: Any = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    split: str = "test",
    tasks: Sequence[str] | None = None,
    rounds: int | None = None,
) -> Results:
    """Play a suite's tasks with some agents and with the tuned baselines, under the same budgets and seeds.

    The results' `scorecard` has the scores. A task that an agent declines is listed there as skipped, and one where
    it raises as failed. The arguments that are not described here are as in `run`.

    Args:
        agent: Anything that `run` takes. A baseline's bare name stands for it as the suite has tuned it.
        suite: "signaling", "naming", "bandits" or "exploration".
        quick: Whether to play smaller tasks with fewer seeds, for trying things out.
        split: "test", or "tuning" for other seeds and instances on which to choose an agent's settings.
        tasks: The names of the tasks to play; by default all.
        rounds: One budget in place of each task's own.
    """
    chosen = SUITES[checks.one_of("suite", suite, SUITES)]
    quick, first = checks.flag("quick", quick), FIRST_SEEDS[checks.one_of("split", split, FIRST_SEEDS)]
    rounds = None if rounds is None else checks.whole("rounds", rounds)
    every = {task.name: task for task in chosen.tasks(quick, split == "tuning")}
    seeds = tuple(range(first, first + (chosen.quick_seeds if quick else chosen.seeds)))
    plans = [TaskPlan(suite, task, seeds, rounds) for task in _selected(every, tasks)]
    entrants = _entrants(agent, checks.mapping("agent_kwargs", agent_kwargs))
    settings, lapses = [], []

    for plan in plans:
        for title, entrant in entrants.items():
            try:
                settings.append(plan.baselines.get(title) or plan.setting(entrant, title))
            except Unsuited as error:
                lapses.append(_lapse(plan.task.name, title, error))
        settings += [setting for name, setting in plan.baselines.items() if name not in entrants]
    for title in entrants:
        if len(own := [lapse for lapse in lapses if lapse["agent"] == title]) == len(plans):
            raise ValueError(f"no task of the suite {suite!r} suits the agent {title!r}: {own[0]['reason']}")
    baselines = [setting for plan in plans for setting in plan.baselines.values()]

    def on_failure(setting: Setting, error: Exception) -> None:
        if any(setting is baseline for baseline in baselines):
            raise error
        lapses.append(_lapse(setting.record["labels"]["task"], setting.record["labels"]["agent"], error))

    notes = {"suite": suite, "version": chosen.version, "quick": quick, "split": split, "rounds": rounds}
    notes |= {"agents": list(entrants), "exempt": _exemptions(settings), "lapses": lapses, "n_tasks": len(every)}
    notes["tasks"] = {plan.task.name: plan.rules() for plan in plans}
    return execute(settings, workers, out, progress, notes, on_failure, RunCache(baselines))


class TaskPlan:
    """A task's game with its budget and seeds, and the settings of the baselines that play it."""

    def __init__(self, suite: str, task: BenchmarkTask, seeds: tuple[int, ...], rounds: int | None = None) -> None:
        self.task, self.seeds, self.rounds = task, seeds, rounds or task.rounds
        self.game, self._has_horizon = task.game(self.rounds)
        self.baselines: dict[str, Setting] = {}
        for name in sorted(self.game.family.agents, key="random".__eq__):
            if ":" not in name and name not in task.without:
                with contextlib.suppress(Unsuited):
                    self.baselines[name] = self.setting(AgentSpec(name, None, tuned(suite, task.name, name)), name)

    def setting(self, agent: AgentSpec, title: str) -> Setting:
        """Hold an agent to the task's budget and relabel its words, or raise `Unsuited`."""
        kind = find_agent(agent, self.game)
        # The arguments of a class's trainer, such as `wrappers`, would change the task itself.
        for name in kind.arguments.keys() & (kind.keywords if "agent" in kind.fixed else ["relabeled"]):
            raise ValueError(f"the suite sets how each task is played, so the agent's {name!r} cannot be given")
        arguments = (_has_words(self.game) and kind.build(kind.arguments).relabeling()) or {}
        arguments |= {"n_runs": len(self.seeds)} if "n_runs" in kind.keywords else {}
        labels, rounds = {"task": self.task.name, "agent": title}, None if self._has_horizon else self.rounds
        return make_setting(self.game, kind, arguments, self.seeds, labels=labels, rounds=rounds)

    def rules(self) -> dict[str, Any]:
        """Return all that scoring needs to know of the task, as JSON."""
        task = self.task
        return {
            "measure": task.measure,
            "optimum": task.optimum(self.game) if callable(task.optimum) else task.optimum,
            "optimum_is": task.optimum_is,
            "rounds": self.rounds,
            "rivals": [name for name, own in self.baselines.items() if name != "random" and not _exemption(own)],
        }


def _selected(every: Mapping[str, BenchmarkTask], names: Any) -> list[BenchmarkTask]:
    if names is None:
        return list(every.values())
    if not isinstance(names, list | tuple) or not names:
        raise TypeError(f"tasks must list at least one of {', '.join(every)}, and not be {checks.shown(names)}")
    wanted = {checks.one_of("task", name, every) for name in names}
    return [task for name, task in every.items() if name in wanted]


def _entrants(agents: Any, shared: Mapping[str, Any]) -> dict[str, AgentSpec]:
    """Return the agents by their rows in the scorecard, none of which passes for a baseline's unless it is that."""
    entrants = []
    for agent in agent_kinds.listed(agents):
        name, arguments = agent.title, {**shared, **agent.arguments}
        taken = name in agent_kinds.baseline_names() or name.startswith(BEST)
        title = f"{name} (yours)" if taken and (arguments or name != agent.definition) else name
        entrants.append(AgentSpec(agent.definition, title, arguments))
    return {agent.title: agent for agent in agent_kinds.listed(entrants)}


def _has_words(game: Any) -> bool:
    episode = episode_of(game)
    return any(map(episode.vocabularies, episode.agents))


def _exemptions(settings: Sequence[Setting]) -> dict[str, str]:
    """Return, for each agent that the benchmark cannot hold to a rule, why not and on which tasks."""
    tasks: dict[tuple[str, str], list[str]] = {}
    for setting in settings:
        if why := _exemption(setting):
            tasks.setdefault((setting.record["labels"]["agent"], why), []).append(setting.record["labels"]["task"])
    return {agent: f"{why} (on {', '.join(own)})" for (agent, why), own in tasks.items()}


def _exemption(setting: Setting) -> str:
    """Say which rule the benchmark cannot hold an agent to, if there is one."""
    trainer: Trainer = setting.trainer
    if getattr(getattr(trainer, "agent", trainer), "privileged", False):
        return "reads what a learner may not know, such as the true means or the target"
    if not type(trainer).__module__.startswith("lewisgym."):
        return "is a Trainer: it has the whole game and reports its own scores, which the benchmark takes on trust"
    if setting.outside and _has_words(setting.game) and trainer.relabeling() is None:
        return "trains its players together with code of its own, so its words are not relabeled"
    return ""


def _lapse(task: str, agent: str, error: Exception) -> dict[str, str]:
    declined = isinstance(error, Unsuited)
    reason = str(error) if declined else "".join(traceback.format_exception_only(error)).rstrip()
    return {"task": task, "agent": agent, "status": "skipped" if declined else "failed", "reason": reason}
