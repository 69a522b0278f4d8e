"""Telling the user how far a run has come, on a terminal or in a notebook."""

import contextlib
import time
from collections.abc import Callable, Iterator

NOTHING_SAVED = "Nothing was saved."
saved = NOTHING_SAVED
"""A sentence on what the latest run has on the disk, for when it is stopped."""
SECONDS_BETWEEN_DISPLAYS = 0.3


@contextlib.contextmanager
def telling_what_is_saved() -> Iterator[None]:
    global saved
    saved = NOTHING_SAVED
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(saved)
        raise


@contextlib.contextmanager
def bar(title: str, total: int, wanted: bool) -> Iterator[Callable[[float], object]]:
    """Show a bar, and give a function that takes the number of runs that are done."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    if not (wanted and total and (console.is_terminal or console.is_jupyter)):
        yield float
    elif console.is_jupyter:
        yield from _in_notebook(title, total)
    else:
        with Progress(*Progress.get_default_columns(), TimeElapsedColumn(), console=console, transient=True) as shown:
            task = shown.add_task(title, total=total)
            yield lambda done: shown.update(task, completed=done)


def _in_notebook(title: str, total: int) -> Iterator[Callable[[float], object]]:
    """Rich's own bar would need the widgets extension, which many notebooks lack."""
    from IPython.display import HTML, display

    place, began = display(HTML(""), display_id=True), time.monotonic()
    due = began

    def show(done: float) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + SECONDS_BETWEEN_DISPLAYS
            meter = f'<progress value="{done:.3f}" max="{total}"></progress>'
            place.update(HTML(f"{title} {meter} {done / total:.0%} of {total:,} runs, {now - began:.0f} s"))

    try:
        yield show
    finally:
        place.update(HTML(""))
