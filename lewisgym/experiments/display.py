"""How `Results` show themselves in a terminal and in a notebook."""

import html
import itertools
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from rich.cells import cell_len

from lewisgym.experiments.results import Results
from lewisgym.experiments.scorecard_text import Remark, benchmark_title, remarks, scorecard_cells
from lewisgym.experiments.summary import summaries

MOST_SETTINGS = 24
"""Only this many settings are summarized unless all are asked for, so that a large sweep shows at once."""
GAP, WIDTH_IN_A_FILE = "   ", 200


def overview(results: Results, whole: bool = False) -> tuple[dict[str, pd.DataFrame], list[Remark]]:
    """Return tables of text by title, and what a reader must know of them."""
    if results.is_benchmark and not results.unfinished:
        return {benchmark_title(results): scorecard_cells(results, brief=True)}, remarks(results)
    shown, said = results.parts[: None if whole else MOST_SETTINGS], []
    tables: dict[str, pd.DataFrame] = {}
    for id in dict.fromkeys(part.settings["id"] for part in shown):
        tables |= summaries(replace(results, parts=[part for part in shown if part.settings["id"] == id]))
    if len(shown) < len(results.parts):
        said.append(f"These are the first {len(shown)} of {len(results.parts):,} settings; `table` has all the runs.")
    if results.unfinished:
        count = sum(len(part.outcomes) for part in results.parts)
        said.append(f"The experiment is unfinished, with {count:,} runs so far; the same command goes on.")
    return tables, [*map(Remark, said)]


def as_text(results: Results, whole: bool = False) -> str:
    """Return the summary, or a benchmark's scorecard, laid out for the terminal's width."""
    tables, said = overview(results, whole)
    width = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else WIDTH_IN_A_FILE
    paragraphs = [f"{title}\n" + "\n\n".join(_blocks(table, width)) for title, table in tables.items()]
    return "\n\n".join([*paragraphs, *(" ".join(remark).strip() for remark in said)])


def _blocks(table: pd.DataFrame, width: int) -> Iterator[str]:
    """Yield the table in as many blocks of columns as it takes to fit. Each repeats the rows' names."""
    rows = [[str(cell).split("\n") for cell in row] for row in [(table.index.name, *table), *table.itertuples()]]
    sizes = [max(cell_len(line) for cell in column for line in cell) for column in zip(*rows, strict=True)]
    blocks = [[0]]
    for column in range(1, len(sizes)):
        if len(blocks[-1]) > 1 and sum(sizes[each] + len(GAP) for each in blocks[-1]) + sizes[column] > width:
            blocks.append([0])
        blocks[-1].append(column)

    def padded(text: str, column: int) -> str:
        padding = " " * (sizes[column] - cell_len(text))
        return padding + text if column else text + padding

    for block in blocks:
        lines = [
            GAP.join(map(padded, line, block))
            for row in rows
            for line in itertools.zip_longest(*(row[column] for column in block), fillvalue="")
        ]
        yield "\n".join(map(str.rstrip, [lines[0], "-" * cell_len(lines[0]), *lines[1:]]))


def as_html(results: Results) -> str:
    """Return the same for a notebook. Users' labels stay text, to the browser and to its typesetting of formulas."""
    tables, said = overview(results)

    def element(tag: str, text: object) -> str:
        return f"<{tag}>{'<br>'.join(html.escape(str(text)).splitlines())}</{tag}>"

    page = []
    for title, table in tables.items():
        header = "".join(element("th", name) for name in (table.index.name, *table))
        rows = [element("th", name) + "".join(element("td", cell) for cell in row) for name, *row in table.itertuples()]
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        page += [element("h4", title), f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"]
    for text, traceback in said:
        page += [element("p", text), element("pre", traceback) if traceback else ""]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(page)}</div>'
