"""From a benchmark's runs to its scores: 0 for random play, 1 for the optimum, and -1 for a failure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lewisgym.experiments.statistics import bootstrap, mean_interval

OVERALL = "overall"
BEST = "best baseline"
FAILURE = -1.0
COLUMNS = ["agent", "task", "score", "low", "high", "status", "reason", "measure", "value", "n_tasks"]
Tables = Mapping[tuple[str, str], pd.DataFrame]
"""The runs of each task and agent."""


def seed_scores(values: np.ndarray, chance: np.ndarray, optimum: np.ndarray | float) -> np.ndarray:
    """Return each seed's (seeds,) part in a task's score, from the agent's measure and random play's on that seed.

    Their mean is the score, and their spread is that of its first-order expansion (the delta method). So a seed
    whose instance is hard for random play too does not widen the interval.
    """
    shortfall, room = optimum - values, optimum - chance
    ratio = shortfall.mean() / room.mean()
    deviations = (ratio * room - shortfall) / room.mean()
    # Below random play the score is 1 / ratio - 1, which nears -1 and never gets there.
    return 1 - ratio + deviations if ratio <= 1 else 1 / ratio - 1 + deviations / ratio**2


class Scores:
    """A benchmark's (seeds,) scores: `by_agent[agent][task]`, for every task that the agent did not decline."""

    def __init__(self, tables: Tables, notes: Mapping[str, Any]) -> None:
        self.by_agent: dict[str, dict[str, np.ndarray]] = {agent: {} for agent in (*notes["agents"], BEST)}
        self.best: dict[str, str] = {}
        """For each task, the best of the baselines that know no more than any learner."""
        self.lapses = {(each["task"], each["agent"]): (each["status"], each["reason"]) for each in notes["lapses"]}
        for task, rule in notes["tasks"].items():
            measure, random = rule["measure"], tables[task, "random"]
            optimum = random[rule["optimum"]].to_numpy() if isinstance(rule["optimum"], str) else rule["optimum"]
            for agent in dict.fromkeys([*notes["agents"], *(agent for name, agent in tables if name == task)]):
                if (task, agent) not in self.lapses:
                    values = pd.to_numeric(tables[task, agent].reindex(columns=[measure])[measure], errors="coerce")
                    if np.isfinite(values).all():
                        scores = seed_scores(values.to_numpy(float), random[measure].to_numpy(float), optimum)
                        self.by_agent.setdefault(agent, {})[task] = scores
                    else:
                        self.lapses[task, agent] = "failed", f"a run has no finite {measure}"
                if self.lapses.get((task, agent), ("",))[0] == "failed":
                    self.by_agent.setdefault(agent, {})[task] = np.full(len(random), FAILURE)
            self.best[task] = max(rule["rivals"] or ["random"], key=lambda rival: self.by_agent[rival][task].mean())
            self.by_agent[BEST][task] = self.by_agent[self.best[task]][task]

    def overall(self, agent: str, tasks: Sequence[str]) -> np.ndarray:
        """Return an agent's (seeds,) mean over these tasks."""
        return np.mean([self.by_agent[agent][task] for task in tasks], axis=0)


def scorecard(tables: Tables, notes: Mapping[str, Any]) -> pd.DataFrame:
    """Return a row for each agent and task, and for each agent overall. `notes` says how to score the runs.

    An agent that declines tasks has its overall score on the others, beside the best baseline's on just those.
    """
    if notes["version"] == 1:
        return _first_version(tables, notes)
    scores, rows, every = Scores(tables, notes), [], list(notes["tasks"])
    played = {agent: list(scores.by_agent[agent]) for agent in notes["agents"]}
    compared = [task for task in every if any(task in own for own in played.values())] or every

    def add(row: str, task: str, by_seed: np.ndarray, reason: str, *rest: Any) -> None:
        rows.append((row, task, *np.maximum(mean_interval(by_seed), FAILURE), "done", reason, *rest))

    def add_overall(row: str, agent: str, tasks: list[str]) -> None:
        reason = f"on {len(tasks)} of {len(every)} tasks: {', '.join(tasks)}" if tasks != every else ""
        add(row, OVERALL, scores.overall(agent, tasks), reason, "", np.nan, len(tasks))

    for agent in sorted(scores.by_agent, key=lambda name: name == "random" and name not in played):
        own = scores.by_agent[agent]
        if (tasks := played.get(agent, compared)) and all(task in own for task in tasks):
            add_overall(agent, agent, tasks)
        for task, rule in notes["tasks"].items():
            if lapse := scores.lapses.get((task, agent)):
                score = FAILURE if lapse[0] == "failed" else np.nan
                rows.append((agent, task, score, score, score, *lapse, rule["measure"], np.nan, 1))
            elif task in own:
                player, reason = (scores.best[task],) * 2 if agent == BEST else (agent, "")
                add(agent, task, own[task], reason, rule["measure"], tables[task, player][rule["measure"]].mean(), 1)
        for other, tasks in played.items() if agent == BEST else ():
            if tasks and tasks != compared:
                add_overall(f"{BEST} on the tasks of {other}", BEST, tasks)
    return pd.DataFrame(rows, columns=COLUMNS)


def _first_version(tables: Tables, notes: Mapping[str, Any]) -> pd.DataFrame:
    """Score a stored benchmark of version 1 by its own rules: no floor, 0 for a failure, and the middle tasks."""
    scores: dict[str, dict[str, np.ndarray]] = {notes["agent"]: {}, BEST: {}}
    for (task, agent), table in tables.items():
        rule = notes["tasks"][task]
        chance = tables[task, "random"][rule["measure"]].mean()
        own = (table[rule["measure"]].to_numpy(float) - chance) / (rule["optimum"] - chance)
        scores.setdefault(agent, {})[task] = own
        if agent in rule["rivals"] and (task not in scores[BEST] or own.mean() > scores[BEST][task].mean()):
            scores[BEST][task] = own

    failed = {lapse["task"]: np.zeros(1) for lapse in notes["lapses"] if lapse["status"] == "failed"}
    played = [task for task in notes["tasks"] if task in scores[notes["agent"]] or task in failed]
    rows = []
    for agent, by_task in scores.items():
        lapses = notes["lapses"] if agent == notes["agent"] else []
        counted = by_task | failed if agent == notes["agent"] else by_task
        if by_task and all(task in counted for task in played):
            overall = bootstrap(*(counted[task] for task in played), statistic=interquartile_mean)
            rows.append((agent, OVERALL, *overall, "done", ""))
        rows += [(agent, task, *bootstrap(own), "done", "") for task, own in by_task.items()]
        rows += [(agent, each["task"], np.nan, np.nan, np.nan, each["status"], each["reason"]) for each in lapses]
    return pd.DataFrame(rows, columns=COLUMNS[:7])


def interquartile_mean(*tasks: np.ndarray) -> np.ndarray:
    """Return the mean of the middle half of the tasks' scores, from each task's (..., runs)."""
    scores = np.sort(np.stack([task.mean(-1) for task in tasks], axis=-1))
    # A task that straddles a quartile counts in part.
    return scores @ (2 * np.diff(np.linspace(0, 1, len(tasks) + 1).clip(0.25, 0.75)))


def entrants(notes: Mapping[str, Any]) -> list[str]:
    """Return the agents that a benchmark was asked to score."""
    return [notes["agent"]] if notes["version"] == 1 else notes["agents"]
