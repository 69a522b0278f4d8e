"""One self-contained HTML page about results folders."""

import base64
import os
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from lewisgym.experiments.encoding import described
from lewisgym.experiments.files import as_png, atomically
from lewisgym.experiments.results import Part, Results, load
from lewisgym.experiments.summary import benchmark_title, number, scorecard_cells, summaries

MOST_ROWS = 500
"""The page lists this many single runs. `metrics.csv` has them all."""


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
    html = environment.from_string(template).render(sections=[_section(path) for path in paths])
    page.parent.mkdir(parents=True, exist_ok=True)
    with atomically(page) as file:
        file.write(html.encode())
    return page


def _section(folder: Path) -> dict[str, Any]:
    results = load(folder)
    section: dict[str, Any] = {
        "name": folder.resolve().name,
        # A folder's own pictures need neither the survey nor the files that the run read.
        "pictures": {path.stem: path.read_bytes() for path in results.saved_pictures} or _drawn(results),
        "settings": {part.title: _settings(part) for part in results.parts},
        "versions": results.versions,
        "runs": results.table.head(MOST_ROWS).map(lambda cell: cell if isinstance(cell, str) else _cell(cell)),
        "count": len(results.table),
        "lapses": results.notes.get("lapses", []),
        "unfinished": results.unfinished,
        "tasks": {},
    }
    if results.is_benchmark and results.unfinished:
        tasks = dict.fromkeys(part.labels["task"] for part in results.parts)
        section["tables"] = {
            f"{task}: {title}": table for task in tasks for title, table in summaries(results.select(task=task)).items()
        }
    elif results.is_benchmark:
        section["tables"] = {benchmark_title(results): scorecard_cells(results).rename_axis("agent")}
        section["tasks"] = {
            name: {**rule, "id": (own := results.select(task=name)).id, "pictures": _encoded(_drawn(own))}
            for name, rule in results.notes["tasks"].items()
        }
    else:
        section["tables"] = summaries(results)
    return section | {"pictures": _encoded(section["pictures"])}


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
