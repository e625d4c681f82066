"""`make bench`: kgkeras beside PyTorch, PyKEEN and bare matrix products, on one machine.

    python -m experiments.benchmarks.speed PEERS_PYTHON [--parts PART...] [--turns N]

Each library uses a GPU if it finds one.
"""

import argparse
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from common.datasets import load_graph
from common.lazy import resolve
from experiments.benchmarks.arrays import write_arrays
from experiments.benchmarks.race import Contender, Result, race, started

EXACT_SETS = ("wn18rr", "fb15k-237")
BATCH, DIM, FEATURES = 128, 200, 32 * 192
# The thesis's logs reach this validation MRR on WN18RR after this many epochs.
LOGGED_MRR, LOGGED_EPOCHS = 0.44, 100
# glibc then keeps large buffers, instead of faulting them in again at every step.
KEEP_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
    "MALLOC_ARENA_MAX": "1",
}
OURS, BARE = "kgkeras", "bare product"

graph_of = cache(load_graph)


@dataclass(frozen=True)
class Bench:
    peers_python: str
    turns: int
    scratch: Path

    def exact(self) -> None:
        for data in EXACT_SETS:
            contenders = {
                OURS: _training("train", data, "hyper", "paper"),
                "PyTorch": self._torch_training(data),
                "PyTorch, untuned": self._peer("torch_hyper:train", data, {}, fused=False),
            }
            if _has_gpu():
                mixed = _training("train", data, "hyper", "paper", mixed_precision=True)
                contenders["kgkeras, mixed precision"] = mixed
            # Projecting and scoring are one product each forwards, and two backwards.
            results = self._beside_product(contenders, data, BATCH, products=3)
            _report(f"Exact 1-vs-all training at batch {BATCH}, {data}", "queries/s", results)
            print(f"An epoch takes {_queries(data) / results[OURS].rate:,.2f} s.")

    def ranking(self) -> None:
        for data in EXACT_SETS:
            pykeen = {"model": "ComplEx", "dim": DIM // 2, "batch_size": 512}
            contenders = {
                OURS: _ours("rank", data=data),
                "PyTorch": self._peer("torch_hyper:rank", data),
                "PyKEEN": self._peer("pykeen_jobs:rank", data, KEEP_MEMORY, **pykeen),
            }
            results = self._beside_product(contenders, data, 512, products=1)
            # A query that several facts ask needs to be scored only once.
            graph = graph_of(data)
            distinct = len(graph.index(graph.test).queries()[0])
            results[BARE] = results[BARE].divided_by(distinct / (2 * len(graph.test)))
            _report(f"Filtered ranking, {data}", "queries/s", results)

    def convergence(self) -> None:
        data = "wn18rr"
        with started(self._torch_training(data)) as turn:
            before = [turn() for _ in range(self.turns)]
            with started(_ours("reach", data=data, mrr=LOGGED_MRR), warm_up=0) as reach:
                ours = reach()
            turns = before + [turn() for _ in range(self.turns)]
        rate = np.median([one["rate"] for one in turns]) / (LOGGED_EPOCHS * _queries(data))
        results = {
            OURS: Result(np.array([3600 * ours["rate"]]), ours["peak"]),
            "PyTorch": Result(np.array([3600 * rate]), turns[-1]["peak"]),
        }
        _report(f"Reaching validation MRR {LOGGED_MRR} on {data}", "runs/hour", results)
        print(f"That is {1 / ours['rate']:,.0f} s against {1 / rate:,.0f} s.")

    def ntn(self) -> None:
        data = "wordnet"
        pykeen = {"batch_size": 256, "negatives": 10}
        contenders = {
            OURS: _training("train", data, "ntn", "fast"),
            "PyKEEN": self._peer("pykeen_jobs:train_ntn", data, KEEP_MEMORY, **pykeen),
            "PyKEEN, untuned": self._peer("pykeen_jobs:train_ntn", data, {}, **pykeen),
        }
        results = race(contenders, self.turns)
        # Ours meets each triple twice, once for each side.
        results[OURS] = results[OURS].divided_by(2)
        _report(f"NTN training, {data}", "triples/s", results)

    def fit(self) -> None:
        jobs = [("wn18rr", "hyper", "paper"), ("wn18rr", "hyper-plus", "fast")]
        for job in [*jobs, ("umls", "hyper-plus", "fast"), ("wordnet", "ntn", "fast")]:
            contenders = {OURS: _training("train", *job), "bare step": _training("bare_step", *job)}
            _report(f"fit: {', '.join(job)}", "examples/s", race(contenders, self.turns))

    def agreement(self) -> None:
        resolve("experiments.benchmarks.agreement:report")()

    def ranks(self) -> None:
        resolve("experiments.benchmarks.ranks:report")(self.peers_python, self.scratch)

    def _beside_product(
        self, contenders: Mapping[str, Contender], data: str, rows: int, products: int
    ) -> dict[str, Result]:
        """Adds the rate that a bare product of the scoring product's size would allow."""
        entities = len(graph_of(data).entities)
        bare = _ours("product", rows=rows, inner=DIM, columns=entities)
        results = race({**contenders, BARE: bare}, self.turns)
        operations = products * 2 * DIM * (FEATURES + entities)
        return results | {BARE: results[BARE].divided_by(operations)}

    def _torch_training(self, data: str) -> Contender:
        return self._peer("torch_hyper:train", data, fused=True)

    def _peer(
        self, job: str, data: str, environment: Mapping[str, str] = KEEP_MEMORY, **arguments: Any
    ) -> Contender:
        path = write_arrays(graph_of(data), self.scratch / f"{data}.npz")
        address = f"experiments.benchmarks.peers.{job}"
        return Contender(address, {"arrays": path, **arguments}, self.peers_python, environment)


PARTS = ("exact", "ranking", "convergence", "ntn", "fit", "agreement", "ranks")


def _ours(job: str, **arguments: Any) -> Contender:
    return Contender(f"experiments.benchmarks.ours:{job}", arguments)


def _training(job: str, data: str, model: str, recipe: str, **settings: Any) -> Contender:
    return _ours(job, data=data, model=model, recipe=recipe, settings=settings)


def _queries(data: str) -> int:
    graph = graph_of(data)
    return len(graph.index(graph.train).queries()[0])


def _has_gpu() -> bool:
    return bool(resolve("tensorflow:config.list_physical_devices")("GPU"))


def _report(title: str, unit: str, results: Mapping[str, Result]) -> None:
    print(f"\n{title}\n{'':26}{unit:>12}{'ours ÷ this':>14}{'peak GiB':>10}")
    for name, result in results.items():
        ratio, peak = results[OURS].times(result), result.peak_bytes / 2**30
        print(f"{name:26}{result.rate:12,.1f}{ratio:14,.2f}{peak:10.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers_python")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--turns", type=int, default=7)
    flags = parser.parse_args()
    print(f"Device: {'GPU' if _has_gpu() else 'CPU'}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(flags.peers_python, flags.turns, Path(scratch))
        for part in flags.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
