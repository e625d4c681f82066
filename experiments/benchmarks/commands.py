"""Times every command from a cold start, and every call on a loaded run.

python -m experiments.benchmarks.commands DATA [flags of train]...
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, median_low
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

import kgkeras
from common.console import console

GIB, ROWS, COLD_TURNS, WARM_SECONDS = 2**30, 1000, 3, 2.0
KGKERAS = (sys.executable, "-m", "kgkeras")


class Cost(NamedTuple):
    seconds: float
    #: Of its largest process.
    peak_gib: float
    #: The longest wait for a line of its log.
    silence: float


def cost_of(command: Sequence[object], until: str | None = None) -> Cost:
    """Up to its end, or to a line that starts with `until`."""
    moments = [time.perf_counter()]
    with subprocess.Popen([*map(str, command)], stdout=DEVNULL, stderr=PIPE, text=True) as process:
        line = ""
        for line in process.stderr or ():
            moments.append(time.perf_counter())
            if until and line.startswith(until):
                process.kill()
        _, status, usage = os.wait4(process.pid, 0)
    if status and not (until and line.startswith(until)):
        sys.exit(f"{command} failed: {line}")
    moments.append(time.perf_counter())
    silence = pd.Series(moments).diff().max()
    return Cost(moments[-1] - moments[0], usage.ru_maxrss * 1024 / GIB, silence)


def time_commands(data: str, folder: Path, flags: Sequence[str]) -> None:
    def timed(name: str, *arguments: object, until: str | None = None) -> None:
        _print_cost(name, cost_of([*KGKERAS, name.split()[0], *arguments], until))

    run = folder / "run"
    print("| command | seconds | peak GiB | longest silence, s |\n|---|--:|--:|--:|")
    timed("inspect", data)
    timed("split", data, "--out", folder / "split")
    timed("train", data, "--out", run, *flags)
    head, relation = _write_questions(kgkeras.load(run), folder)
    timed("evaluate", run)
    timed("predict --explain", run, f"--head={head}", f"--relation={relation}", "--explain")
    timed("predict --queries", run, "--queries", folder / "queries.csv", "--json")
    timed("score FILE", run, folder / "claims.csv", "--json")
    timed("score", run)
    timed("complete", run)
    timed("query", run, head, relation, f"^{relation}", relation)
    timed("similar", run, head)
    timed("rules", run)
    timed("export", run, "--out", folder / "vectors.parquet")
    timed("report", run, "--out", folder / "report.html")
    timed("serve", run, "--port", 0, until="Serving")

    starts: dict[str, Sequence[object]] = {
        "import tensorflow": [sys.executable, "-c", "import tensorflow"],
        "--help": [*KGKERAS, "--help"],
        "predict": [*KGKERAS, "predict", run, f"--head={head}", f"--relation={relation}"],
    }
    turns = [[*map(cost_of, starts.values())] for _ in range(COLD_TURNS)]
    for place, name in enumerate(starts):
        ratio = median(turn[place].seconds / turn[0].seconds for turn in turns)
        _print_cost(f"{name} ({ratio:.2f} imports)", median_low(turn[place] for turn in turns))


def time_calls(folder: Path) -> None:
    run, console.quiet = kgkeras.load(folder / "run"), True
    head, relation = _write_questions(run, folder)
    calls: dict[str, Callable[[], object]] = {
        "load": lambda: kgkeras.load(run.path),
        "predict": lambda: run.predict(head, relation),
        "predict, explained": lambda: run.predict(head, relation, explain=True),
        "predict, the model alone": lambda: run.predict(head, relation, evidence=False),
        "predict, a file": lambda: run.predict(queries=folder / "queries.csv"),
        "score, a file": lambda: run.score(folder / "claims.csv"),
        "query": lambda: run.query(head, [relation, f"^{relation}", relation]),
        "similar": lambda: run.similar(head),
        "embeddings": run.embeddings,
        "rules": run.rules,
    }
    print("\n| call | the first, ms | later ones, ms |\n|---|--:|--:|")
    for name, call in calls.items():
        seconds = list[float]()
        while sum(seconds[1:]) < WARM_SECONDS:
            began = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - began)
        print(f"| {name} | {1000 * seconds[0]:,.0f} | {1000 * median(seconds[1:]):,.1f} |")


def _write_questions(run: kgkeras.Run, folder: Path) -> tuple[str, str]:
    """Files of validation facts and of their questions. Returns the first question."""
    facts = run.graph.labelled(run.graph.valid.facts).sample(ROWS, replace=True, random_state=0)
    facts.to_csv(folder / "claims.csv", index=False)
    facts.drop(columns="tail").to_csv(folder / "queries.csv", index=False)
    return facts["head"].iloc[0], facts["relation"].iloc[0]


def _print_cost(name: str, cost: Cost) -> None:
    print(f"| {name} | {cost.seconds:.1f} | {cost.peak_gib:.1f} | {cost.silence:.0f} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        time_commands(sys.argv[1], Path(scratch), sys.argv[2:])
        time_calls(Path(scratch))
