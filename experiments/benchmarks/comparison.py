"""`make compare`: the table of the comparison models, alone and without text.

python -m experiments.benchmarks.comparison [--data D...] [--rows MODEL[/RECIPE]...] [--out DIR]

Finished runs in DIR are used again, and an interrupted one goes on.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from experiments.baselines.recipes import COMPARISON_MODELS

SETS = ("umls", "wn18rr", "fb15k-237")
ROWS = (*COMPARISON_MODELS, "complex/best")


def cell(data: str, row: str, out: Path) -> str:
    model, _, recipe = row.partition("/")
    recipe = recipe or "fast"
    command = [sys.executable, "-m", "kgkeras", "train", data, "--model", model, "--recipe", recipe]
    command += ["--words", "none", "--set", "evidence=false", "--json", "--resume"]
    command += ["--out", f"{out}/{data}-{model}-{recipe}"]
    metrics = json.loads(subprocess.check_output(command))
    test, seconds = metrics["test"], metrics["seconds"]["total"]
    return f"{test['mrr']:.3f} / {test['hits@10']:.3f} | {seconds:,.0f}".replace("0.", ".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", nargs="+", default=SETS)
    parser.add_argument("--rows", nargs="+", default=ROWS)
    parser.add_argument("--out", type=Path, default="runs/comparison")
    flags = parser.parse_args()
    lines = [
        ["", *(f"`{data}` | s" for data in flags.data)],
        ["---", *["--: | --:"] * len(flags.data)],
    ]
    for row in flags.rows:
        name = ", ".join(f"`{part}`" for part in row.split("/"))
        lines.append([name, *(cell(data, row, flags.out) for data in flags.data)])
    print("\n".join(f"| {' | '.join(line)} |" for line in lines))


if __name__ == "__main__":
    main()
