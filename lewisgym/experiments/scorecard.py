"""From a benchmark's runs to its scores: 0 for random play, 1 for the optimum."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lewisgym.experiments.statistics import bootstrap

OVERALL = "overall"
BEST = "best baseline"
COLUMNS = ["agent", "task", "score", "low", "high", "status", "reason"]


def scorecard(tables: Mapping[tuple[str, str], pd.DataFrame], notes: Mapping[str, Any]) -> pd.DataFrame:
    """`tables` has the runs of each task and agent, and `notes` says how to score them.

    "best baseline" takes, on each task, the best of the baselines that know no more than any learner.
    Overall scores are over the tasks that the benchmarked agent played, for those who played them all.
    """
    scores: dict[str, dict[str, np.ndarray]] = {notes["agent"]: {}, BEST: {}}
    for (task, agent), table in tables.items():
        rule = notes["tasks"][task]
        chance = tables[task, "random"][rule["measure"]].mean()
        own = (table[rule["measure"]].to_numpy(float) - chance) / (rule["optimum"] - chance)
        scores.setdefault(agent, {})[task] = own
        if agent in rule["rivals"] and (task not in scores[BEST] or own.mean() > scores[BEST][task].mean()):
            scores[BEST][task] = own

    # A failure counts as random play, or crashing on the hard tasks would raise the overall score.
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
    return pd.DataFrame(rows, columns=COLUMNS)


def interquartile_mean(*tasks: np.ndarray) -> np.ndarray:
    """The mean of the middle half of the tasks' scores, from each task's (..., runs)."""
    scores = np.sort(np.stack([task.mean(-1) for task in tasks], axis=-1))
    # A task that straddles a quartile counts in part.
    return scores @ (2 * np.diff(np.linspace(0, 1, len(tasks) + 1).clip(0.25, 0.75)))
