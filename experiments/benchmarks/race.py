"""Timing contenders in turns, so that all meet the same machine as its speed drifts."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from common.arrays import Floats

WARM_UP_TURNS = 2


@dataclass(frozen=True)
class Contender:
    #: `module:function`, called by `worker` with these arguments.
    address: str
    arguments: Mapping[str, Any]
    python: str = sys.executable
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    #: The rate in each turn.
    rates: Floats
    peak_bytes: int

    @property
    def rate(self) -> float:
        return float(np.median(self.rates))

    def divided_by(self, amount: float) -> Self:
        return replace(self, rates=self.rates / amount)

    def times(self, other: Self) -> float:
        return float(np.median(self.rates / other.rates))


def race(contenders: Mapping[str, Contender], turns: int) -> dict[str, Result]:
    with ExitStack() as stack:
        workers = {name: stack.enter_context(started(one)) for name, one in contenders.items()}
        rounds = [{name: turn() for name, turn in workers.items()} for _ in range(turns)]
    return {
        name: Result(np.array([each[name]["rate"] for each in rounds]), rounds[-1][name]["peak"])
        for name in contenders
    }


@contextmanager
def started(
    contender: Contender, warm_up: int = WARM_UP_TURNS
) -> Iterator[Callable[[], dict[str, Any]]]:
    """A worker that has warmed up, as a function that gives it a turn."""
    command = [contender.python, "-m", "experiments.benchmarks.worker", contender.address]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            [*command, json.dumps(contender.arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, **contender.environment},
            text=True,
        ) as process,
    ):

        def turn() -> dict[str, Any]:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            if report := process.stdout.readline():
                return json.loads(report)
            log.seek(0)
            raise RuntimeError(f"{contender.address} stopped:\n{log.read()[-2000:]}")

        for _ in range(warm_up):
            turn()
        yield turn
