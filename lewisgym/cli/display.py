"""Tables for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from lewisgym.experiments.results import Results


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
    from lewisgym.experiments.summary import summaries

    for title, table in summaries(results).items():
        show_table(title, [table.index.name, *table.columns], table.itertuples())


def show_scorecard(results: "Results") -> None:
    from lewisgym.experiments.scorecard_text import benchmark_title, remarks, scorecard_cells

    cells = scorecard_cells(results, brief=True)
    show_table(benchmark_title(results), ["agent", *cells.columns], cells.itertuples())
    for remark in remarks(results):
        say(" ".join(remark).strip())
