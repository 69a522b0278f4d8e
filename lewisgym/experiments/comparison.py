"""Differences between two agents, paired by seed: both met the same instance and the same chance."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lewisgym import checks
from lewisgym.experiments.scorecard import BEST, OVERALL, Scores, entrants
from lewisgym.experiments.statistics import mean_interval

COLUMNS = ["measure", "difference", "low", "high", "seeds"]
SCORE = "score"


class Unpaired(ValueError):
    """The two agents have no game and seed in common."""


def agent_of(part: Any) -> str:
    """Return the name by which a part's agent goes in tables and pictures."""
    return str(part.labels.get("agent", part.settings["agent"]))


def agents_of(results: Any) -> list[str]:
    """Return the agents that have runs, or in a benchmark a score."""
    named = list(_scores(results).by_agent) if _is_scored(results) else []
    return list(dict.fromkeys([*named, *(agent_of(part) for part in results.parts if part.unit == "seed")]))


def palette_order(results: Any) -> list[str]:
    """Return a benchmark's agents in the order of their colors. Random play is gray, and takes none of the first."""
    return sorted(dict.fromkeys([*entrants(results.notes), *map(agent_of, results.parts)]), key="random".__eq__)


def compare(results: Any, first: str, other: Any, second: str) -> pd.DataFrame:
    """Return the mean of `first`'s runs in `results` less `second`'s in `other`, with 95% intervals."""
    checks.one_of("agent", first, agents_of(results))
    checks.one_of("agent", second, agents_of(other))
    rows = list(_score_rows(results, first, other, second))
    for labels, own in _parts(results, first):
        for named, theirs in _parts(other, second):
            if (named, theirs.settings["game_digest"]) != (labels, own.settings["game_digest"]):
                continue
            tables = own.table.set_index("seed").align(theirs.table.set_index("seed"), join="inner")
            one, two = (table.select_dtypes(["number", "bool"]).astype(float) for table in tables)
            measures = [name for name in own.table if name in one and name in two and len(one)]
            rows += [_row(labels, name, (one[name] - two[name]).to_numpy()) for name in measures]
    if not rows:
        raise Unpaired(f"{first!r} and {second!r} have no runs with the same game, swept arguments and seeds")
    table = pd.DataFrame(rows)
    return table[[*table.columns.drop(COLUMNS), *COLUMNS]]


def _row(labels: dict[str, Any], measure: str, differences: np.ndarray) -> dict[str, Any]:
    # A swept argument may share its name with a column.
    labels = {f"{name}_setting" if name in COLUMNS else name: value for name, value in labels.items()}
    return labels | dict(zip(COLUMNS, (measure, *mean_interval(differences), len(differences)), strict=True))


def _parts(results: Any, agent: str) -> Iterator[tuple[dict[str, Any], Any]]:
    """Yield an agent's parts with their other labels. The best baseline is another agent on each task."""
    best = _scores(results).best if agent == BEST and _is_scored(results) else {}
    for part in results.parts:
        if agent_of(part) == best.get(part.labels.get("task"), agent):
            yield {name: value for name, value in part.labels.items() if name != "agent"}, part


def _score_rows(results: Any, first: str, other: Any, second: str) -> Iterator[dict[str, Any]]:
    """Yield the differences of two benchmarks' scores: overall on the tasks that neither declined, and on each."""
    if not (_is_scored(results) and _is_scored(other)):
        return
    if any(results.notes[name] != other.notes[name] for name in ("suite", "version", "split", "quick", "rounds")):
        raise Unpaired("the two benchmarks differ in their suite, version, split, size or rounds")
    one, two = _scores(results).by_agent[first], _scores(other).by_agent[second]
    if differences := {task: one[task] - two[task] for task in one if task in two}:
        for task, own in {OVERALL: np.mean([*differences.values()], axis=0), **differences}.items():
            yield _row({"task": task}, SCORE, own)


def _is_scored(results: Any) -> bool:
    return results.is_benchmark and not results.unfinished and results.notes["version"] > 1


def _scores(results: Any) -> Scores:
    return Scores({(part.labels["task"], agent_of(part)): part.table for part in results.parts}, results.notes)
