"""Showing how far long work has come: a passing bar on a terminal, and plain lines in a log."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import timedelta
from typing import Any, Self

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from common.console import console, say

#: Shorter work shows nothing.
QUIET_SECONDS = 2.0
SECONDS_BETWEEN_LINES, SECONDS_BETWEEN_BARS = 10.0, 0.2
BAR_WIDTH = 24


class Meter:
    """Enter it around the work, and call `show` as that goes on.

    `until_then` names the wait for the first estimate, where that may be long.
    """

    def __init__(self, until_then: str = "") -> None:
        self._until_then, self._shown = until_then, ExitStack()
        self._began = time.monotonic()
        self._due = self._began + QUIET_SECONDS
        #: The first step's end, since that step's compiling says nothing of the others.
        self._first: tuple[float, float] | None = None
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if self._until_then:
            self._shown.enter_context(waiting(self._until_then))
        return self

    def __exit__(self, *_: object) -> None:
        self._shown.close()

    def show(self, description: str, done: float, total: float) -> None:
        now = time.monotonic()
        since, before = self._first = self._first or (now, done)
        if done > before and not self._live:
            self._shown.close()
        if now < self._due or not before < done < total:
            return
        left = timedelta(seconds=round((now - since) * (total - done) / (done - before)))
        figures = f"{done / total:.0%}, {left} left"
        if not console.is_interactive:
            self._due = now + SECONDS_BETWEEN_LINES
            say(f"{description}  {figures}")
            return
        self._due, row = now + SECONDS_BETWEEN_BARS, Table.grid(padding=(0, 2))
        row.add_row(Text(description), ProgressBar(total, done, BAR_WIDTH), figures)
        self._live = self._live or self._shown.enter_context(_passing_line())
        self._live.update(row, refresh=True)


def _passing_line(text: str = "") -> Live:
    unredirected: dict[str, Any] = {"redirect_stdout": False, "redirect_stderr": False}
    return Live(Text(text), console=console, auto_refresh=False, transient=True, **unredirected)


def status(text: str) -> AbstractContextManager[Live | None]:
    """A line that only a terminal shows, and that is wiped at the end."""
    return _passing_line(text) if console.is_interactive else nullcontext()


def tracked[T](steps: Iterable[T], description: str, total: int | None = None) -> Generator[T]:
    """Steps that cost about the same. Without a length, they need a `total`.

    Loop over it directly or close it: in a variable, a traceback would keep its bar up.
    """
    total = len(steps) if isinstance(steps, Sized) else total
    assert total is not None
    with Meter() as meter:
        for done, step in enumerate(steps, 1):
            yield step
            meter.show(description, done, total)


@contextmanager
def waiting(description: str) -> Iterator[None]:
    """Around one long call, which cannot tell how far it is. It must show nothing of its own."""
    began, ended = time.monotonic(), threading.Event()

    def tell() -> None:
        pause = 1 if console.is_interactive else SECONDS_BETWEEN_LINES
        if ended.wait(QUIET_SECONDS):
            return
        with status("") as line:
            while True:
                text = f"{description}  {time.monotonic() - began:.0f} s so far"
                line.update(Text(text), refresh=True) if line else say(text)
                if ended.wait(pause):
                    return

    teller = threading.Thread(target=tell, daemon=True)
    teller.start()
    try:
        yield
    finally:
        ended.set()
        teller.join()
