"""Results in a few numbers, for the terminal and the report."""

from typing import Any

import numpy as np
import pandas as pd

from lewisgym import registry
from lewisgym.experiments.results import Part, Results
from lewisgym.experiments.scorecard import BEST, OVERALL

MOST_FULL_SUMMARIES, MOST_LANGUAGES = 3, 6


def summaries(results: Results) -> dict[str, pd.DataFrame]:
    """Tables of text by title: one for each of a few settings, or the medians of many."""
    if "language" in results.table and len(results.table) <= MOST_LANGUAGES:
        scores = results.table.set_index("language").select_dtypes("number").map(number).T
        return {_title(results.parts[0]): _with_landmarks(scores, results.parts[0]).rename_axis("score")}
    if len(results.parts) > MOST_FULL_SUMMARIES:
        medians = pd.DataFrame([summarize(part)["median"] for part in results.parts], [p.title for p in results.parts])
        return {f"{results.id}: medians": medians.fillna("").rename_axis("setting")}
    return {_title(part): summarize(part).rename_axis("score") for part in results.parts}


def _title(part: Part) -> str:
    unit = "seed" if "seed" in part.table else "language"
    return f"{part.settings['id']}, {part.title}: {len(part.table):,} {unit}{'s' * (len(part.table) != 1)}"


def summarize(part: Part) -> pd.DataFrame:
    """A row per score, as text: its mean and quartiles over the runs, and the game's landmarks.

    A run with no value, such as one that never converged, is counted, ranks last, and leaves no mean.
    """
    scores = part.table.drop(columns="seed", errors="ignore").select_dtypes(["number", "bool"]).astype(float)
    rows = {}
    for name, values in scores.items():
        missing = int(values.isna().sum())
        method = "higher" if missing or np.isinf(values).any() else "linear"
        low, median, high = np.quantile(values.fillna(np.inf), [0.25, 0.5, 0.75], method=method)  # type: ignore[call-overload]
        rows[name] = {
            "median": number(median),
            "quartiles": f"{number(low)} to {number(high)}",
            "mean": number(values.mean(skipna=False)),
            "no value": f"{missing} of {len(values)}" if missing else "",
        }
    summary = pd.DataFrame.from_dict(rows, orient="index")
    if not summary["no value"].any():
        del summary["no value"]
    return _with_landmarks(summary, part)


def _with_landmarks(summary: pd.DataFrame, part: Part) -> pd.DataFrame:
    if landmarks := part.game.landmarks:
        for title, known in registry.entry_point(landmarks)(part).items():
            summary[title] = [number(known[name]) if name in known else "" for name in summary.index]
    return summary


def number(value: float) -> str:
    if not np.isfinite(value):
        return "n/a"
    return (
        f"{value:,.0f}"
        if abs(value) >= 1000 or value == round(value)
        else f"{value:z.{1 if abs(value) >= 100 else 3}f}"
    )


def benchmark_title(results: Results) -> str:
    notes = results.notes
    size = ", quick size" if notes["quick"] else ""
    scale = "0 is random play, 1 the optimum; overall is the interquartile mean; 95% intervals"
    return f"Suite {notes['suite']} v{notes['version']}{size}: {scale}"


def scorecard_cells(results: Results, brief: bool = False) -> pd.DataFrame:
    """The scorecard as text, with a row per agent, a column per task, and each interval on a second line.

    A `brief` one has the intervals of the benchmarked agent and of the best baseline only.
    """
    card = results.scorecard

    def text(row: Any) -> str:
        if row.status != "done":
            return row.status
        bare = brief and row.agent not in (results.notes["agent"], BEST)
        return f"{row.score:z.2f}" + ("" if bare else f"\n[{row.low:z.2f}, {row.high:z.2f}]")

    cells = card.assign(text=[text(row) for row in card.itertuples()]).pivot(
        index="agent", columns="task", values="text"
    )
    return cells.reindex(index=card.agent.unique(), columns=[OVERALL, *results.notes["tasks"]]).fillna("")
