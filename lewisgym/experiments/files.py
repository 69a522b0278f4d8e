"""Writing files that are whole or absent, and tables that a spreadsheet shows as they are."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd

DRAFT_SUFFIX = ".draft"


@contextlib.contextmanager
def atomically(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only once everything is on the disk."""
    draft = path.with_name(f".{path.name}.{os.getpid()}{DRAFT_SUFFIX}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"could not write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    safe = table.rename(columns=_as_text)
    for name in safe.columns[[not pd.api.types.is_numeric_dtype(kind) for kind in safe.dtypes]]:
        safe[name] = safe[name].map(_as_text)
    with atomically(path) as file:
        safe.to_csv(file, index=False, encoding="utf-8")


def _as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
