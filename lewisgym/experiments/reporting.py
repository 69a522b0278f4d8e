"""One self-contained HTML page about results folders."""

import base64
import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from lewisgym.experiments import language_report
from lewisgym.experiments.comparison import SCORE, Unpaired, agent_of, agents_of
from lewisgym.experiments.encoding import described
from lewisgym.experiments.files import as_png, atomically
from lewisgym.experiments.results import Part, Results, load
from lewisgym.experiments.scorecard import BEST, entrants
from lewisgym.experiments.scorecard_text import benchmark_title, remarks, scorecard_cells
from lewisgym.experiments.summary import MOST_LANGUAGES, number, side_by_side, summaries

MOST_ROWS = 500
"""The page lists this many single runs. `metrics.csv` has them all."""
Pair = tuple[str, Results, str, Results, str]
"""A title, and two agents with the results that hold them."""


def report(*folders: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Path:
    """Write a page with the scores, pictures and settings of each folder; by default into the first."""
    if not folders:
        raise ValueError("report needs at least one folder of results")
    paths = [Path(folder).expanduser() for folder in folders]
    page = paths[0] / "report.html" if out is None else Path(out).expanduser()
    if page.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"out must be the name of an .html file, not {str(page)!r}")
    template = resources.files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    loaded = [(path.resolve().name, load(path)) for path in paths]
    sections = [_section(name, results) for name, results in loaded]
    across = _across([(name, results) for name, results in loaded if results.parts[0].unit == "seed"])
    beside = language_report.folders_side_by_side(loaded)
    html = environment.from_string(template).render(sections=sections, across=across, beside=beside)
    page.parent.mkdir(parents=True, exist_ok=True)
    with atomically(page) as file:
        file.write(html.encode())
    return page


def _section(name: str, results: Results) -> dict[str, Any]:
    section: dict[str, Any] = {
        "name": name,
        # A folder's own pictures need neither the survey nor the files that the run read.
        "pictures": {path.stem: path.read_bytes() for path in results.saved_pictures} or _drawn(results),
        "settings": {part.title: _settings(part) for part in results.parts},
        "versions": results.versions,
        "runs": results.table.head(MOST_ROWS).map(lambda cell: cell if isinstance(cell, str) else _cell(cell)),
        "count": len(results.table),
        "remarks": [],
        "differences": _differences(_within(results)),
        "unfinished": results.unfinished,
        "tasks": {},
        "explanations": {},
        "maps": None,
    }
    if results.is_benchmark and results.unfinished:
        tasks = dict.fromkeys(part.labels["task"] for part in results.parts)
        section["tables"] = {
            f"{task}: {title}": table for task in tasks for title, table in summaries(results.select(task=task)).items()
        }
    elif results.is_benchmark:
        section["tables"] = {benchmark_title(results): scorecard_cells(results)}
        section["remarks"] = remarks(results)
        section["tasks"] = {task: rule | _task(results, task) for task, rule in results.notes["tasks"].items()}
    elif language_report.has_languages(results):
        section |= _beside_languages(results, section["pictures"])
    else:
        section["tables"] = summaries(results)
    return section | {"pictures": _encoded(section["pictures"])}


def _beside_languages(results: Results, pictures: dict[str, bytes]) -> dict[str, Any]:
    """Return what differs in the section of scored languages, or of runs in a game that has attested ones."""
    tables, own = {}, {}
    if results.parts[0].unit != "seed":
        need = results.parts[0].settings["env_kwargs"].get("need")
        title = f"Languages, scored in {results.id}" + (f" with the {need} need" if isinstance(need, str) else "")
        tables[title] = language_report.languages_table(results)
        # These pictures show only the first few languages.
        pictures = {name: png for name, png in pictures.items() if name not in ("color_maps", "lexicons")}
        own = {"maps": language_report.maps(results), "pictures": pictures}
    if len(results.parts) > 1:
        title = "Conditions side by side: medians and quartiles"
        tables[title] = side_by_side({part.title: part for part in results.parts})
    elif not tables or len(results.table) > MOST_LANGUAGES:
        tables |= summaries(results)
    first = next(iter(tables.values()))
    return own | {
        "tables": {title: language_report.with_units(table) for title, table in tables.items()},
        "explanations": language_report.explanations(first.index if first.index.name == "score" else first.columns),
    }


def _task(results: Results, task: str) -> dict[str, Any]:
    """Return a task's game and pictures, whose legends name only the agents."""
    parts = results.select(task=task).parts
    own = Results([replace(part, settings=part.settings | {"labels": {"agent": agent_of(part)}}) for part in parts])
    pictures = list(_encoded(_drawn(own)).items())
    return {"id": own.id, "picture": dict(pictures[:1]), "pictures": dict(pictures[1:])}


def _compared(results: Results) -> list[str]:
    return entrants(results.notes) if results.is_benchmark else agents_of(results)


def _within(results: Results) -> Iterator[Pair]:
    """Pair the first agent with each other one, and in a benchmark each with the best baseline."""
    agents = _compared(results)
    pairs = [(agents[0], agent) for agent in agents[1:]] + [(agent, BEST) for agent in agents]
    return ((f"{first} − {second}", results, first, results, second) for first, second in pairs)


def _across(loaded: list[tuple[str, Results]]) -> dict[str, pd.DataFrame]:
    """Pair the first agent of each folder with the agents of each later one."""
    return _differences(
        (f"{first} in {name} − {second} in {other_name}", results, first, other, second)
        for (name, results), (other_name, other) in itertools.combinations(loaded, 2)
        for first in _compared(results)[:1]
        for second in _compared(other)
    )


def _differences(pairs: Iterable[Pair]) -> dict[str, pd.DataFrame]:
    """Return tables of text with a row for each pair that shares runs: of benchmarks' scores, and of runs' measures."""
    rows: dict[str, dict[str, dict[str, str]]] = {}
    for title, results, first, other, second in pairs:
        if first in agents_of(results) and second in agents_of(other):
            with contextlib.suppress(Unpaired):
                table = results.compare(first, second, other).dropna(subset="difference")
                scored = "task" in table and SCORE in {*table.measure}
                labels = table.columns[: table.columns.get_loc("measure")].drop(["task"] * scored)
                for _, row in (table[table.measure == SCORE] if scored else table).iterrows():
                    name = ", ".join([title, *(f"{label}={row[label]}" for label in labels)])
                    cells = rows.setdefault("Scores" if scored else "Measures", {}).setdefault(name, {})
                    cells[row.task if scored else row.measure] = _difference(row)
    return {title: _as_table(own) for title, own in rows.items()}


def _as_table(rows: dict[str, dict[str, str]]) -> pd.DataFrame:
    """The fullest row decides the order of the columns."""
    columns = dict.fromkeys(name for row in sorted(rows.values(), key=len, reverse=True) for name in row)
    return pd.DataFrame([*rows.values()], [*rows], [*columns]).fillna("").head(MOST_ROWS)


def _difference(row: pd.Series) -> str:
    clear = " *" * bool(row.low > 0 or row.high < 0)
    return f"{number(row.difference)}{clear}\n[{number(row.low)}, {number(row.high)}]"


def _cell(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return str(value)
    return "" if pd.isna(value) else number(value)


def _settings(part: Part) -> dict[str, str]:
    record = part.settings
    shown = {"game": record["id"], **{f"game: {name}": value for name, value in record["env_kwargs"].items()}}
    shown |= {"agent": record["agent"], **{f"agent: {name}": value for name, value in record["agent_kwargs"].items()}}
    shown |= {"runs": len(part.outcomes), "device": record["device"], "block size": record["block_size"]}
    return {name: value if isinstance(value, str) else described(value) for name, value in shown.items()}


def _drawn(results: Results) -> dict[str, bytes]:
    return {name: as_png(figure) for name, figure in results.figures().items()}


def _encoded(pictures: dict[str, bytes]) -> dict[str, str]:
    return {name.replace("_", " "): base64.b64encode(png).decode() for name, png in pictures.items()}
