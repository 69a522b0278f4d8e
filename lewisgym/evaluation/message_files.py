"""Languages as JSON lines: a list of symbols for each meaning, as in Boldt and Mortensen's collection of corpora."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.tables import read_lines
from lewisgym.metrics.languages import MAX_LENGTH, MAX_SYMBOLS, as_language


def save_messages(messages: Any, path: str | os.PathLike[str], *, eos: int | None = None) -> None:
    """Write a (meanings, positions) language with a line for each meaning, which leaves out the message's end."""
    language = as_language(messages, eos)
    if language.ndim != 2:
        raise ValueError(f"messages must be one language, meanings x positions, and not of shape {language.shape}")
    lines = (f"{[symbol for symbol in row if symbol >= 0]}\n" for row in language.tolist())
    Path(path).expanduser().write_text("".join(lines))


def load_messages(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a (meanings, positions) language, in which -1 fills up the shorter messages. Blank lines are skipped."""
    try:
        lines = read_lines(Path(path).expanduser())
    except OSError as error:
        raise ValueError(f"the messages in {path} cannot be read: {error.strerror}") from None
    messages = [_message(line, f"line {number} of {path}") for number, line in enumerate(lines, 1) if line.strip()]
    if not messages:
        raise ValueError(f"{path} has no messages")
    width = max(1, *map(len, messages))
    return as_language([message + [-1] * (width - len(message)) for message in messages], name=str(path))


def _message(line: str, where: str) -> list[int]:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, list) or not all(map(_is_symbol, message)):
        raise ValueError(
            f"{where} must be a list of whole numbers up to {MAX_SYMBOLS}, such as [3, 0, 7], not "
            f"{checks.shown(line.strip()[:40])}; write one message a line, as save_messages does"
        )
    checks.whole(f"the number of symbols in {where}", len(message), 0, MAX_LENGTH)
    return [int(symbol) for symbol in message]


def _is_symbol(value: Any) -> bool:
    """An array of floats writes the symbol 3 as 3.0."""
    return type(value) in (int, float) and abs(value) <= MAX_SYMBOLS and value == int(value)
