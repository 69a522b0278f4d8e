"""Tune every baseline for each benchmark suite on its tuning split, and write lewisgym/experiments/tuned.json.

    python scripts/tune.py [SUITE ...] [--only BASELINE ...] [--workers N]

From a baseline's defaults, each argument in turn takes the best of its values below. The measure is the mean score
on the tasks that the baseline plays, at their full budgets. Baselines that are not listed have nothing to tune.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from lewisgym.experiments import suites
from lewisgym.experiments.agents import AgentSpec
from lewisgym.experiments.benchmark import TaskPlan
from lewisgym.experiments.runner import execute
from lewisgym.experiments.scorecard import Scores

FILE = Path(suites.__file__).with_name("tuned.json")
BONUS = {"exploration": [0.05, 0.1, 0.2, 0.35, 0.5, 0.7]}
Q_LEARNING = {"learning_rate": [0.03, 0.3, 0.6], "optimism": [0.3, 0.6]}
SMALL_BATCHES = {"batch_size": [10], "learning_rate": [0.01, 0.03, 0.1]}
FORCED = {"exploration": [0.3, 3]}
FLAG = [True, False]
# For each baseline: the number of seeds, and the values to try. "name on task" is tuned for that task alone.
SEARCHES = {
    "signaling": {
        "q-learning": (1, Q_LEARNING),
        "smoothing": (2, {"bandwidth": [0.35, 0.5], "exploration": [0.1, 0.6], "recency": [4]}),
        "k-means": (2, {"exploration": [0.1, 0.6]}),
        "roth-erev": (4, {"initial_weight": [0.1, 0.01, 0.001], "forgetting": [0.01, 0.1], "punishment": [0.1, 1]}),
        "reinforce": (3, SMALL_BATCHES | {"entropy": [0.03, 0.1], "feature_spread": [3]}),
        "gumbel": (16, {"learning_rate": [0.03]}),
        "dropout-thompson": (2, SMALL_BATCHES | {"dropout": [0.1]}),
        "pragmatic": (4, SMALL_BATCHES | {"depth": [0, 2]}),
        "tabular-reinforce": (8, {"speaker_rate": [0.3, 1, 3], "listener_rate": [1, 3, 10], "entropy": [0, 0.03]}),
    },
    "naming": {
        "exemplar": (
            32,
            {"choice": ["wta"], "production": ["obverter"], "inhibit_homonyms": FLAG, "inhibit_synonyms": [True]}
            | {"inhibition": ["maximal"], "memory": [15, 30, 60]},
        ),
        "q-learning": (2, Q_LEARNING),
        "inhibition": (6, {"punishment": [0.2, 0.4], "inhibition": [0.03, 0.2], "learning_rate": [0.05, 0.2]}),
        "majority": (32, {"recency": [0.5, 2, 3]}),
    },
    "bandits": {
        "ts on gaussian": (64, BONUS),
        **dict.fromkeys(["ucb1", "kl-ucb", "ucbc", "uct"], (32, BONUS)),
        "horizon-ucb": (12, {"exploration": [0.5, 0.7]}),
        **dict.fromkeys(["lints", "lintsc", "linucb", "linucbc"], (32, {"exploration": [0.3, 0.5, 0.7, 1.5, 2]})),
    },
    "exploration": {
        **dict.fromkeys(["ctns", "cge", "ptns"], (16, FORCED)),
        **dict.fromkeys(["guro", "guro-hybrid", "colstim"], (16, {"refit": [1, 50]})),
        **dict.fromkeys(["bayes-guro", "bald"], (8, {"refit": [3]})),
    },
}


def score(plans, name, arguments, workers):
    """Return a baseline's mean score with these arguments."""
    settings = [plan.setting(AgentSpec(name, None, arguments), name) for plan in plans]
    results = execute([*settings, *(plan.baselines["random"] for plan in plans)], workers, shown=False)
    tables = {(part.labels["task"], part.labels["agent"]): part.table for part in results.parts}
    rules = {plan.task.name: plan.rules() | {"rivals": []} for plan in plans}
    return np.mean(Scores(tables, {"agents": [name], "lapses": [], "tasks": rules}).overall(name, list(rules)))


def tune(suite, key, workers):
    (name, _, only), (n_seeds, values), first = (
        key.partition(" on "),
        SEARCHES[suite][key],
        suites.FIRST_SEEDS["tuning"],
    )
    tasks = [task for task in suites.SUITES[suite].tasks(False, True) if only in ("", task.name)]
    plans = [TaskPlan(suite, task, tuple(range(first, first + n_seeds))) for task in tasks]
    plans = [plan for plan in plans if name in plan.baselines]
    best, highest = {}, score(plans, name, {}, workers)
    print(f"{suite}, {key}: {highest:.3f} by default", end="", flush=True)
    for argument, options in values.items():
        for arguments in [best | {argument: value} for value in options]:
            if (found := score(plans, name, arguments, workers)) > highest:
                best, highest = arguments, found
    print(f", and {highest:.3f} with {best}", flush=True)
    return best


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suites", nargs="*", default=list(SEARCHES))
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--workers", type=int)
    options, tuned = parser.parse_args(), json.loads(FILE.read_text())
    for suite in options.suites:
        for key in SEARCHES[suite]:
            if key in (options.only or [key]):
                tuned.setdefault(suite, {})[key] = tune(suite, key, options.workers)
                FILE.write_text(json.dumps(tuned, indent=2) + "\n")
