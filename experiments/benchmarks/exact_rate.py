"""One epoch of exact HypER training, as a share of what bare matrix products allow.

The products are timed between the training steps, so that both see the same machine.

    python -m experiments.benchmarks.exact_rate [DATA]
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from experiments.job import plan_job
from experiments.training import run_job

STEPS_BETWEEN_SAMPLES = 20
SQUARE = 2048


class BareProduct:
    """A compiled [m, k] x [k, n] product, and the time spent in it."""

    def __init__(self, m: int, k: int, n: int) -> None:
        self.operations, self.seconds, self._calls = 2 * m * k * n, 0.0, 0
        self._operands = (tf.random.normal((m, k)), tf.random.normal((k, n)))
        self._product = tf.function(tf.matmul, jit_compile=True)
        self._product(*self._operands)

    def sample(self) -> None:
        began = time.perf_counter()
        self._product(*self._operands)
        self.seconds += time.perf_counter() - began
        self._calls += 1

    @property
    def operations_per_second(self) -> float:
        return self.operations * self._calls / self.seconds


class Sampling(keras.callbacks.Callback):
    def __init__(self, products: list[BareProduct]) -> None:
        super().__init__()
        self.products, self._last = products, -STEPS_BETWEEN_SAMPLES

    def on_train_batch_end(self, batch: int, logs: dict[str, Any]) -> None:
        if batch - self._last >= STEPS_BETWEEN_SAMPLES:
            self._last = batch
            for product in self.products:
                product.sample()


def main(data: str = "wn18rr") -> None:
    job = plan_job(data, "hyper", "paper", {"epochs": 1}, None, 0)
    settings, entities = job.settings.model_dump(), len(job.graph.entities)
    dim = settings["dim"]
    features = (dim - settings["filter_length"] + 1) * settings["filters"]
    # Projecting and scoring are one product each forwards, and two backwards.
    operations_per_query = 3 * 2 * dim * (features + entities)
    products = {
        "the scoring product's size": BareProduct(settings["batch_size"], dim, entities),
        f"size {SQUARE} cubed": BareProduct(SQUARE, SQUARE, SQUARE),
    }
    with tempfile.TemporaryDirectory() as folder:
        sampling = Sampling(list(products.values()))
        run = run_job(job, Path(folder), False, [sampling], time.perf_counter())
        metrics = run.read_json("metrics.json")
    seconds = metrics["seconds"]["train"]
    sampled = sum(product.seconds for product in products.values())
    rate = metrics["examples_per_second"] * seconds / (seconds - sampled)
    print(f"exact training on {data}, compilation included: {rate:,.0f} queries/s")
    for name, product in products.items():
        limit = product.operations_per_second / operations_per_query
        speed = f"{product.operations_per_second / 1e9:.0f} GFLOP/s"
        print(f"a bare product of {name} ({speed}) allows {limit:,.0f}: {rate / limit:.0%} reached")


if __name__ == "__main__":
    main(*sys.argv[1:])
