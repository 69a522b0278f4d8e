"""Results in a few numbers, for the terminal and the report."""

from typing import Any

import numpy as np
import pandas as pd

from lewisgym.experiments.results import Part, Results
from lewisgym.metrics.scoring import EFFICIENCY_SCORES, SILENT

MOST_FULL_SUMMARIES, MOST_LANGUAGES = 3, 6
LEFT_OUT = "silent, left out"


def summaries(results: Results) -> dict[str, pd.DataFrame]:
    """Tables of text by title: one for each of a few settings, or the medians of many."""
    first = results.parts[0]
    if first.unit != "seed" and len(results.table) <= MOST_LANGUAGES:
        return {_title(part): _each_language(part) for part in results.parts}
    if len(results.parts) > MOST_FULL_SUMMARIES:
        tables = [summarize(part) for part in results.parts]
        table = pd.DataFrame(map(_medians, tables), [part.title for part in results.parts])
        for title, known in _shared_landmarks(list(results.parts), tables).items():
            table.loc[title] = known
        return {f"{results.id}: medians": table.fillna("").rename_axis("setting")}
    return {_title(part): summarize(part).rename_axis("score") for part in results.parts}


def _each_language(part: Part) -> pd.DataFrame:
    scores, known = _scores(part)
    cells = scores.map(number)
    cells.loc[_silent(scores), cells.columns.intersection(EFFICIENCY_SCORES)] = "silent"
    return _beside(cells.set_axis(part.table[part.unit]).T, known).rename_axis("score")


def _title(part: Part) -> str:
    need = part.settings["env_kwargs"].get("need")
    runs = f"{len(part.table):,} {part.unit}{'s' * (len(part.table) != 1)}"
    return f"{part.settings['id']}, {part.title}: {runs}" + (f", {need} need" if isinstance(need, str) else "")


def summarize(part: Part) -> pd.DataFrame:
    """A row per score, as text: its mean and quartiles over the runs, and the game's landmarks.

    A run with no value, such as one that never converged, is counted, ranks last, and leaves no mean. Saying nothing
    is perfectly efficient, so silent runs are counted apart from the efficiency scores.
    """
    scores, known = _scores(part)
    silent, rows = _silent(scores), {}
    for name, every in scores.drop(columns=interval_ends(part)).items():
        values = every[~silent] if name in EFFICIENCY_SCORES else every
        missing = int(values.isna().sum())
        method = "higher" if missing or np.isinf(values).any() else "linear"
        ranked = values.fillna(np.inf) if len(values) else [np.nan]
        low, median, high = np.quantile(ranked, [0.25, 0.5, 0.75], method=method)  # type: ignore[call-overload]
        rows[name] = {
            "median": number(median),
            "quartiles": f"{number(low)} to {number(high)}" if len(values) else "n/a",
            "mean": number(values.mean(skipna=False)),
            "no value": f"{missing} of {len(values)}" if missing else "",
            LEFT_OUT: f"{silent.sum()} of {len(every)}" if len(values) < len(every) else "",
        }
    always, sometimes = ["median", "quartiles", "mean"], ["no value", LEFT_OUT]
    summary = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=always + sometimes).astype(object)
    return _beside(summary.drop(columns=[name for name in sometimes if not summary[name].any()]), known)


def _scores(part: Part) -> tuple[pd.DataFrame, dict[str, dict[str, float]]]:
    """The runs' scores, and the game's landmarks by title. A title of "" holds more scores of the runs themselves."""
    scores = part.table.drop(columns=part.unit).select_dtypes(["number", "bool"]).astype(float)
    known = part.landmarks
    for name, values in known.pop("", {}).items():
        scores.insert(1, name, values)
    return scores, known


def interval_ends(part: Part) -> list[str]:
    """The columns that hold the ends of each language's intervals, which mean nothing as averages."""
    return [name for name in part.table.columns if part.unit != "seed" and name.endswith(("_low", "_high"))]


def side_by_side(parts: dict[str, Part]) -> pd.DataFrame:
    """A column of medians and quartiles for each of these titled parts, and then the landmarks that they share."""
    own = {title: summarize(part) for title, part in parts.items()}
    columns = {
        f"{title} ({len(parts[title].table):,})": each["median"] + "\n" + each["quartiles"]
        for title, each in own.items()
    }
    columns |= _shared_landmarks(list(parts.values()), list(own.values()))
    return pd.concat(columns, axis=1, sort=False).fillna("").rename_axis("score")


def _shared_landmarks(parts: list[Part], tables: list[pd.DataFrame]) -> dict[str, pd.Series]:
    """The landmarks' columns of these summaries, but for one whose values depend on the part."""
    shared = {}
    for title in dict.fromkeys(title for part in parts for title in part.landmarks if title):
        cells = pd.concat([table[title][table[title] != ""] for table in tables if title in table])
        if (cells.groupby(level=0).nunique() == 1).all():
            shared[title] = cells.groupby(level=0, sort=False).first()
    return shared


def _silent(scores: pd.DataFrame) -> pd.Series:
    return scores["complexity"] < SILENT if "complexity" in scores else pd.Series(False, scores.index)


def _medians(summary: pd.DataFrame) -> dict[Any, str]:
    left_out = {LEFT_OUT: summary[LEFT_OUT].max()} if LEFT_OUT in summary else {}
    return summary["median"].to_dict() | left_out


def _beside(summary: pd.DataFrame, landmarks: dict[str, dict[str, float]]) -> pd.DataFrame:
    for title, known in landmarks.items():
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
