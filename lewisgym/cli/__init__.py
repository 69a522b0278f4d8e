"""The `lewisgym` command. A bad argument ends it with one line on standard error and status 2."""

import contextlib
import gc
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from lewisgym.cli.commands import app
from lewisgym.experiments import progress

INTERRUPTED = 130
SECONDS_TO_STOP = 1.0
SHOW_CURSOR = "\x1b[?25h\n"


def main(arguments: Sequence[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("lewisgym").setLevel(logging.INFO)
    try:
        with _stopping_promptly():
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
            _fail(f"{error.strerror}. {progress.saved}", 1)
        if isinstance(error, ChildProcessError):
            _fail(f"{error}. {progress.saved}", 1)
        if isinstance(error, ValueError | TypeError | OSError):
            _fail(str(error), 2)
        raise
    if status == INTERRUPTED:
        gc.freeze()  # Or the interpreter would take up to a second to collect the libraries' objects.
        _fail(f"interrupted. {progress.saved}", INTERRUPTED)
    if status:
        sys.exit(status)


@contextlib.contextmanager
def _stopping_promptly() -> Iterator[None]:
    """End the process soon after Ctrl-C, also within a long call to compiled code, where Python does not see it.

    That loses nothing, since every file is whole or absent.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    (heard, told), ended = socket.socketpair(), threading.Event()

    def watch() -> None:
        with heard:
            while number := heard.recv(1):
                if number[0] == signal.SIGINT and not ended.wait(SECONDS_TO_STOP):
                    print(SHOW_CURSOR * sys.stderr.isatty() + "error: interrupted.", progress.saved, file=sys.stderr)
                    os._exit(INTERRUPTED)

    def quiet(unraisable: Any) -> None:
        # Ctrl-C cannot be raised out of a callback of the compiler's.
        if unraisable.exc_type is not KeyboardInterrupt:
            hook(unraisable)

    told.setblocking(False)
    before, hook, sys.unraisablehook = signal.set_wakeup_fd(told.fileno()), sys.unraisablehook, quiet
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        sys.unraisablehook = hook
        signal.set_wakeup_fd(before)
        told.close()


def _fail(message: str, status: int) -> NoReturn:
    print("error:", *message.split(), file=sys.stderr)
    sys.exit(status)
