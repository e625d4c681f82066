"""One contender in a process of its own, which works only in its turn.

    python -m experiments.benchmarks.worker MODULE:FUNCTION ARGUMENTS_AS_JSON

The function calls `done(count)` after each piece of work. It needs only the standard library, since
the peers' environment runs it too.
"""

import json
import os
import pkgutil
import resource
import sys
import time
from collections.abc import Callable

Done = Callable[[float], None]
SECONDS_PER_TURN = 1.5
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Turns:
    """Waits for a line on standard input before each turn, and reports the rate after it."""

    def __init__(self) -> None:
        # Libraries print, so the reports keep the real standard output to themselves.
        self._reports = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        self._wait()

    def done(self, count: float) -> None:
        self._count += count
        seconds = time.perf_counter() - self._began
        if seconds < SECONDS_PER_TURN:
            return
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_PER_RSS_UNIT
        print(json.dumps({"rate": self._count / seconds, "peak": peak}), file=self._reports)
        self._wait()

    def _wait(self) -> None:
        if not sys.stdin.readline():
            sys.exit()
        self._count, self._began = 0.0, time.perf_counter()


if __name__ == "__main__":
    turns = Turns()
    pkgutil.resolve_name(sys.argv[1])(turns.done, **json.loads(sys.argv[2]))
