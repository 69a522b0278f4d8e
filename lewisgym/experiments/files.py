"""Writing files that are whole or absent, and tables that a spreadsheet shows as they are."""

import contextlib
import io
import os
import warnings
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


def as_png(figure: Any) -> bytes:
    with warnings.catch_warnings():
        # Users' names may be in any script. Titles also carry a number, for where the font has no glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file := io.BytesIO(), format="png", dpi=110)
    return file.getvalue()


def write_csv(path: Path, table: pd.DataFrame) -> None:
    safe = table.rename(columns=_as_text)
    for name in safe.columns[[not pd.api.types.is_numeric_dtype(kind) for kind in safe.dtypes]]:
        safe[name] = safe[name].map(_as_text)
    with atomically(path) as file:
        safe.to_csv(file, index=False, encoding="utf-8")


def _as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
