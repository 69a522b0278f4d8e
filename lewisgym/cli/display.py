"""Tables for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from lewisgym.experiments.results import Results

MOST_FULL_SUMMARIES = 3


def say(*things: Any) -> None:
    """Print, with users' text kept as text."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(*things)


def show_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]], numeric: bool = True) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index and numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    say(title, table, "")


def show_summary(results: "Results") -> None:
    import pandas as pd

    from lewisgym.experiments.summary import summarize

    if len(results.parts) > MOST_FULL_SUMMARIES:
        medians = pd.DataFrame([summarize(part)["median"] for part in results.parts], [p.title for p in results.parts])
        show_table("Medians", ["setting", *medians.columns], medians.fillna("").itertuples())
        return
    for part in results.parts:
        summary = summarize(part)
        unit = "seeds" if "seed" in part.table else "languages"
        title = f"{part.settings['id']}, {part.title}; {unit}: {len(part.table)}"
        show_table(title, ["score", *summary.columns], summary.itertuples())
