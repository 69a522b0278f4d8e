"""Results in a few numbers, for the terminal and the report."""

import numpy as np
import pandas as pd

from lewisgym import registry
from lewisgym.experiments.results import Part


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
    if landmarks := registry.GAMES[part.settings["id"]].landmarks:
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
