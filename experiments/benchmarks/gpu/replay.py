"""Checks exported steps against the CPU, and times them beside PyTorch, on JAX's first device.

python -m experiments.benchmarks.gpu.replay FOLDER
"""

import itertools
import os
import sys
from pathlib import Path
from typing import Any

import jax
import jax.extend
import numpy as np

from experiments.benchmarks.gpu.program import Program, sketch
from experiments.benchmarks.race import Contender, race
from experiments.benchmarks.worker import Done

TURNS, ROUNDS_PER_WAIT = 5, 8
TOLERANCES = {"losses": 0.01, "table": 0.1}


class Replay:
    def __init__(self, program: Program) -> None:
        jax.config.update("jax_enable_x64", True)  # or it narrows the 64-bit variables
        backend = jax.extend.backend.get_backend()
        self._compiled = backend.compile_and_load(program.text, backend.devices()[:1])
        self._updates = program.updates.tolist()
        self.batches, self.variables = jax.device_put((program.batches, program.variables))

    def step(self, batch: list[Any]) -> Any:
        results = self._compiled.execute([*batch, *self.variables])
        for result, variable in self._updates:
            self.variables[variable] = results[result]
        return results[0]


def train(done: Done, path: str) -> None:
    program = Program.load(Path(path))
    replay = Replay(program)
    while True:
        losses = [replay.step(batch) for batch in replay.batches * ROUNDS_PER_WAIT]
        losses[-1].block_until_ready()
        done(len(losses) * program.examples_per_step)


def distances(program: Program) -> dict[str, float]:
    """From the CPU: the largest relative one of a loss, and that of the table's first change."""
    replay = Replay(program)
    losses = [replay.step(replay.batches[0])]
    change = sketch(np.array(replay.variables[program.table]))
    losses += [replay.step(batch) for batch in replay.batches[1:]]
    return {
        "losses": np.max(np.abs(np.array(losses) / program.losses - 1)),
        "table": float(np.linalg.norm(change - program.first_change) / np.linalg.norm(change)),
    }


def main(folder: Path) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the contenders share the device
    print(f"Device: {jax.devices()[0].device_kind}")
    paths, disagreeing = sorted(folder.glob("*.step.npz")), []
    for job, group in itertools.groupby(paths, lambda path: path.name.split(".")[:3]):
        print(f"\n{' '.join(job)}")
        contenders = {}
        for path in group:
            name, found = path.name.split(".")[3], distances(Program.load(path))
            print(f"{name}:", ", ".join(f"{what} {far:.3%}" for what, far in found.items()))
            if not all(found[what] < most for what, most in TOLERANCES.items()):
                disagreeing.append(path.name)
            contenders[name] = Contender(f"{__package__}.replay:train", {"path": str(path)})
        if job[2] == "paper":
            for name, captured in (("PyTorch", False), ("PyTorch, CUDA graph", True)):
                arguments = {"arrays": str(folder / f"{job[0]}.npz"), "captured": captured}
                contenders[name] = Contender(
                    "experiments.benchmarks.peers.torch_hyper:gpu_step", arguments
                )
        results = race(contenders, TURNS)
        for name, result in results.items():
            ratio = results["float32"].times(result)
            print(
                f"{name:22}{result.rate:12,.0f} examples/s; float32 ÷ this {ratio:.2f}", flush=True
            )
    if disagreeing:
        sys.exit(f"These disagree with the CPU: {', '.join(disagreeing)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
