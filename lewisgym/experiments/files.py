"""Files that are whole or absent, and tables that a spreadsheet shows as they are."""

import contextlib
import io
import os
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

DRAFT_SUFFIX = ".draft"
DPI = 110
_MALFORMED = (
    *(ValueError, LookupError, TypeError, AttributeError, RuntimeError),
    *(EOFError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error, tokenize.TokenError),
)


class Damaged(ValueError):
    """A file of a results folder cannot be read."""


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a missing or malformed file causes into one message that names it."""
    try:
        yield
    except (Damaged, PermissionError):
        raise
    except FileNotFoundError as error:
        raise Damaged(f"{path} is missing") from error
    except _MALFORMED as error:
        raise Damaged(f"{path} is damaged") from error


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


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray | Sequence[np.ndarray]], compress: bool = False) -> None:
    """Write an .npz file. A list of arrays is stored as their stack, without building it in memory."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with atomically(path) as file, zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, array in arrays.items():
            rows = [array] if isinstance(array, np.ndarray) else list(map(np.asarray, array))
            dtype = np.result_type(*{row.dtype for row in rows})
            if dtype.hasobject or len({row.shape for row in rows}) > 1:
                raise ValueError(f"{name} must be an array of numbers, of the same shape for every seed")
            shape = array.shape if isinstance(array, np.ndarray) else (len(rows), *rows[0].shape)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array_header_1_0(
                    entry, {"descr": dtype.str, "fortran_order": False, "shape": shape}
                )
                for row in rows:
                    entry.write(row.astype(dtype, copy=False).tobytes())


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with reading(path), path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)


def as_png(figure: Any) -> bytes:
    with warnings.catch_warnings():
        # Users' names may be in any script. Titles also carry a number, for where the font has no glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file := io.BytesIO(), format="png", dpi=DPI)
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
