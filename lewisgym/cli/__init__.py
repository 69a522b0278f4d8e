"""The `lewisgym` command. A bad argument ends it with one line on standard error and status 2."""

import logging
import sys
from collections.abc import Sequence
from typing import NoReturn

from lewisgym.cli.commands import app

INTERRUPTED = 130
RESUME = "Finished blocks are kept in the --out folder, and the same command resumes."


def main(arguments: Sequence[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("lewisgym").setLevel(logging.INFO)
    try:
        status = app(arguments, prog_name="lewisgym", standalone_mode=False)
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception as error:
        # A note marks what a user's own agent raised, where the traceback is what helps.
        if hasattr(error, "__notes__"):
            raise
        if hasattr(error, "format_message"):
            _fail(error.format_message(), 2)
        if isinstance(error, OSError) and error.errno and not error.filename:
            _fail(f"{error.strerror}. {RESUME}", 1)
        if isinstance(error, ValueError | TypeError | OSError):
            _fail(str(error), 2)
        raise
    if status == INTERRUPTED:
        _fail(f"interrupted. {RESUME}", INTERRUPTED)
    if status:
        sys.exit(status)


def _fail(message: str, status: int) -> NoReturn:
    print("error:", *message.split(), file=sys.stderr)
    sys.exit(status)
