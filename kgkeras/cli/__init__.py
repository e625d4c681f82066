"""The command line: flags in, one call of the Python API, results out."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import kgkeras
from kgkeras.cli import data, making, showing, using
from kgkeras.cli.parser import USER_MISTAKE, Commands, Parser

INTERRUPTED, PIPE_CLOSED, TERMINATED = 130, 141, 143


class Terminated(KeyboardInterrupt):
    """SIGTERM, which gets the same orderly end as Ctrl-C."""


def main(arguments: Sequence[str] | None = None) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    parser = Parser(prog="kgkeras", description="Find the facts that a knowledge graph is missing.")
    commands = Commands(parser)
    for group in (making, using, showing, data):
        group.register(commands)
    flags = parser.parse_args(arguments)
    atexit.register(gc.freeze)  # or Python's last collection takes most of a second
    former = signal.signal(signal.SIGTERM, _terminate)
    try:
        flags.command(flags)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        sys.exit(PIPE_CLOSED)
    except (kgkeras.UserError, OSError) as error:
        _leave(USER_MISTAKE, str(error), error)
    except MemoryError as error:
        _leave(USER_MISTAKE, "out of memory. Give less data, or a smaller --top.", error)
    except KeyboardInterrupt as error:
        _leave(TERMINATED if isinstance(error, Terminated) else INTERRUPTED, "interrupted.", error)
    finally:
        signal.signal(signal.SIGTERM, former)


def _terminate(*_: object) -> NoReturn:
    raise Terminated


def _leave(status: int, message: str, error: BaseException) -> NoReturn:
    print(f"kgkeras: {message}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    sys.exit(status)
