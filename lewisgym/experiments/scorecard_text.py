"""A scorecard in words, for the terminal, the report and the docs."""

from typing import Any, NamedTuple

import pandas as pd

from lewisgym.experiments.results import Results
from lewisgym.experiments.scorecard import BEST, OVERALL, entrants


class Remark(NamedTuple):
    """What a reader must know of some rows. `traceback` is empty unless an agent failed."""

    text: str
    traceback: str = ""


def benchmark_title(results: Results) -> str:
    """Name the suite, and everything in which this benchmark departs from it."""
    notes = results.notes
    departures = {
        "quick size": notes["quick"],
        "tuning split": notes.get("split") == "tuning",
        f"{notes.get('rounds') or 0:,} rounds a task": notes.get("rounds"),
        f"{len(notes['tasks'])} of its {notes.get('n_tasks')} tasks": notes.get("n_tasks", 0) > len(notes["tasks"]),
    }
    suite = ", ".join([f"Suite {notes['suite']} v{notes['version']}", *filter(departures.get, departures)])
    mean = "interquartile mean" if notes["version"] == 1 else "mean"
    return f"{suite}: 0 is random play, 1 the optimum; overall is the {mean}; 95% intervals"


def scorecard_cells(results: Results, brief: bool = False) -> pd.DataFrame:
    """Return a row per agent and a column per task. A cell's lines are the score, its interval and the raw measure.

    A `brief` table has the intervals only of the benchmarked agents and of the best baseline.
    """
    card, notes = results.scorecard, results.notes

    def text(row: Any) -> str:
        if row.status != "done":
            return row.status
        lines = [f"{row.score:z.2f}"]
        if not brief or row.agent in entrants(notes) or row.agent.startswith(BEST):
            lines.append(f"[{row.low:z.2f}, {row.high:z.2f}]")
        if measure := getattr(row, "measure", ""):
            lines.append(f"{measure.rpartition('_')[2]} {raw_measure(row.value)}")
        return "\n".join([*lines, *filter(None, [row.reason.partition(":")[0]])])

    cells = card.assign(text=[*map(text, card.itertuples())]).pivot(index="agent", columns="task", values="text")
    cells = cells.reindex(index=card.agent.unique(), columns=[OVERALL, *notes["tasks"]]).fillna("")
    return cells.rename(index=lambda agent: marked(agent, results)).rename_axis("agent")


def raw_measure(value: float) -> str:
    """Return a mean to three digits, which is all that some dozens of seeds can tell."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def marked(agent: str, results: Results) -> str:
    """Return an agent's name, with a dagger if the benchmark could not hold it to the rules."""
    return agent + " †" * (agent in results.notes.get("exempt", ()))


def remarks(results: Results) -> list[Remark]:
    """Return what was declined, what failed, and who was exempt from which rule."""
    found, penalty = [], 0 if results.notes["version"] == 1 else -1
    lapses = results.scorecard.query("status != 'done'").groupby(["agent", "status", "reason"], sort=False).task
    for (agent, status, reason), tasks in lapses:
        said = f"{agent} on {', '.join(tasks)}: {status}."
        failed = status == "failed"
        found.append(
            Remark(f"{said} A failed task scores {penalty}.", reason) if failed else Remark(f"{said} {reason}")
        )
    return found + [Remark(f"† {agent} {why}.") for agent, why in results.notes.get("exempt", {}).items()]
