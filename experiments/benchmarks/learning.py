"""`make bench-learning`: how soon kgkeras reaches the best that PyKEEN does in ten minutes.

python -m experiments.benchmarks.learning PEERS_PYTHON [--models M...] [--out DIR]
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

from common.datasets import load_graph
from common.lazy import resolve
from common.storage import write_json
from experiments.benchmarks.arrays import write_arrays
from experiments.benchmarks.speed import KEEP_MEMORY

DATA, SECONDS = "fb15k-237", 600
MODELS = ("transe", "complex", "conve", "ntn")


def peers_curve(python: str, model: str, out: Path) -> list[list[float]]:
    if not (path := out / f"{model}.json").exists():
        arrays = write_arrays(load_graph(DATA), out / "graph.npz", with_test=False)
        command = [python, "-m", "experiments.benchmarks.peers.pykeen_learning"]
        command += [arrays, model, str(SECONDS)]
        write_json(path, json.loads(subprocess.check_output(command, env=os.environ | KEEP_MEMORY)))
    return json.loads(path.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers_python")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument(
        "--out", type=Path, default="runs/pykeen", help="PyKEEN's curves there are used again"
    )
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    print("| | PyKEEN's best MRR | its seconds | ours | ours ÷ its |\n|---|--:|--:|--:|--:|")
    for model in flags.models:
        curve = peers_curve(flags.peers_python, model, flags.out)
        theirs, mrr = max(curve, key=lambda point: point[1])
        ours = resolve("experiments.benchmarks.ours:seconds_to_reach")(DATA, model, mrr)
        cells = f"{ours:.0f} | {ours / theirs:.2f}" if ours else "never | "
        print(f"| `{model}` | {mrr:.3f} | {theirs:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
