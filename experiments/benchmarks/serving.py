"""`make bench-serve`: a served run's latency and memory, under clients that never pause.

python -m experiments.benchmarks.serving RUN [--clients N] [--seconds S] [--loads LOAD...]

Each request is about a random fact of the run. The clients share the server's cores.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil

from experiments.run_folder import RunFolder

ROUTES = ("search", "entity", "predict", "explain", "score", "query", "similar")
LOADS = {**{route: (route,) for route in ROUTES}, "mixed": ROUTES}
Request = tuple[str, str, str | None]
#: Head, relation, tail, and the head's name.
Fact = list[str]


def request(route: str, fact: Fact, backwards: bool) -> Request:
    head, relation, tail, name = fact
    if route == "score":
        claim = {"head": head, "relation": relation, "tail": tail}
        return "POST", "/api/score", json.dumps({"triples": [claim]})
    asked = {"relation": relation, **({"tail": tail} if backwards else {"head": head})}
    parameters = {
        "search": {"text": name[:4]},
        "predict": asked,
        "explain": asked | {"explain": "true"},
        "query": {"start": head, "relations": [relation, f"^{relation}"]},
    }.get(route, {"entity": head})
    return "GET", f"/api/{route.replace('explain', 'predict')}?{urlencode(parameters, True)}", None  # type: ignore[arg-type]


def client(
    port: int, facts: list[Fact], routes: tuple[str, ...], until: float, seed: int
) -> list[tuple[float, int]]:
    """The seconds and the status of each request."""
    connection, random, done = HTTPConnection("127.0.0.1", port), np.random.default_rng(seed), []
    while (began := time.perf_counter()) < until:
        route, fact, backwards = random.integers([len(routes), len(facts), 2])
        own = request(routes[route], facts[fact], backwards)
        connection.request(*own, headers={"Content-Type": "application/json"})
        response = connection.getresponse()
        response.read()
        done.append((time.perf_counter() - began, response.status))
    return done


@contextmanager
def served(run: Path) -> Iterator[tuple[int, Callable[[], float]]]:
    """The port, and what reads the server's memory in MiB."""
    command = [sys.executable, "-m", "kgkeras", "serve", str(run), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            lines = (re.search(r"http://\S+:(\d+)", line) for line in server.stderr or ())
            port = int(next(filter(None, lines))[1])
            yield port, lambda: psutil.Process(server.pid).memory_info().rss / 2**20
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--loads", nargs="+", default=["predict", "mixed"], choices=LOADS)
    flags = parser.parse_args()
    graph = RunFolder.open(flags.run).read_graph()
    named = graph.labelled(graph.rows.facts).assign(name=graph.entity_text[graph.rows.facts[:, 0]])
    facts = named.to_numpy().tolist()
    print("| load | requests/s | median ms | 95th percentile | errors | MiB, by quarter |")
    print("|---|--:|--:|--:|--:|---|")
    with served(flags.run) as (port, memory), ThreadPoolExecutor(flags.clients) as pool:
        for load in flags.loads:
            work = partial(client, port, facts, LOADS[load], time.perf_counter() + flags.seconds)
            clients, sizes = pool.map(work, range(flags.clients)), []
            for _ in range(4):
                time.sleep(flags.seconds / 4)
                sizes.append(f"{memory():,.0f}")
            seconds, statuses = np.concatenate(list(clients)).T
            median, slow = 1000 * np.percentile(seconds, [50, 95])
            figures = f"{len(seconds) / flags.seconds:,.0f} | {median:.1f} | {slow:.1f}"
            print(f"| {load} | {figures} | {np.sum(statuses != 200)} | {'; '.join(sizes)} |")


if __name__ == "__main__":
    main()
