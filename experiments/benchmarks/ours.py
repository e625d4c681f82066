"""Our side of the benchmark, through the public API, and the bare operations that bound it."""

import itertools
import tempfile
import time
import timeit
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import kgkeras
from common.datasets import load_graph
from common.ranking import filtered_ranks
from common.scoring import ModelScorer
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.benchmarks.arrays import validation_sample
from experiments.benchmarks.worker import Done
from experiments.planning import plan_job

ENDLESS = {"epochs": 10**5, "validate_every": 10**5}
PREPARED_BATCHES = 50


def train(done: Done, data: str, model: str, recipe: str, settings: dict[str, Any]) -> None:
    """Examples a second in `kgkeras.train`, with its pipeline and callbacks but no validation."""
    plan = build_examples(plan_job(data, model, recipe, settings, "none", 0)).plan

    class Counting(keras.callbacks.Callback):
        def on_train_batch_begin(self, batch: int, logs: Any) -> None:
            self._first = batch

        def on_train_batch_end(self, batch: int, logs: Any) -> None:
            done((batch + 1 - self._first) * plan.examples_per_epoch / plan.steps_per_epoch)

    with tempfile.TemporaryDirectory() as out:
        kgkeras.train(
            data, model, recipe=recipe, settings=settings | ENDLESS, out=out, callbacks=[Counting()]
        )


def bare_step(done: Done, data: str, model: str, recipe: str, settings: dict[str, Any]) -> None:
    """The same step, called in a plain loop on batches that are already on the device."""
    job = plan_job(data, model, recipe, settings | ENDLESS, None, 0)
    examples = build_examples(job)
    plan = examples.plan
    trainer = build_trainer(job, build_model(job), plan.steps_per_epoch)
    step = tf.function(trainer.train_step, jit_compile=True)
    batches = [
        tf.nest.map_structure(tf.identity, examples.batch(i)) for i in range(PREPARED_BATCHES)
    ]
    for count, batch in enumerate(itertools.cycle(batches)):
        logs = step(batch)
        if count % 5 == 4:
            logs["loss"].numpy()  # waits for the device
            done(5 * plan.examples_per_epoch / plan.steps_per_epoch)


def rank(done: Done, data: str) -> None:
    """Queries a second in `run.evaluate`, on a model of the published size."""
    with tempfile.TemporaryDirectory() as out:
        settings = {"epochs": 1, "train_limit": 200, "evidence": False}
        run = kgkeras.train(data, "hyper", recipe="paper", settings=settings, out=out, test=False)
        while True:
            done(run.evaluate()["queries"])


def reach(done: Done, data: str, mrr: float) -> None:
    """The rate at which the default recipe, without text, reaches a validation MRR."""

    def check(epoch: int, logs: dict[str, float]) -> None:
        if logs.get("val_mrr", 0) >= mrr:
            done(1)

    with tempfile.TemporaryDirectory() as out:
        kgkeras.train(
            data,
            settings={"validate_every": 2},
            words="none",
            out=out,
            test=False,
            callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=check)],
        )
    raise RuntimeError(f"Training ended below a validation MRR of {mrr}.")


def seconds_to_reach(data: str, model: str, mrr: float) -> float | None:
    """Of `kgkeras.train`, up to the first epoch that reaches this MRR on the peers' sample.

    Reading and compiling count. As for the peer, the clock stops for validation.
    """
    graph, reached = load_graph(data), list[float]()
    sample = graph.both_directions(validation_sample(graph))
    known = graph.index(graph.train, graph.valid)

    class Watching(keras.callbacks.Callback):
        _began = time.perf_counter()

        def on_train_begin(self, logs: Any) -> None:
            self._scorer = ModelScorer(self.model.model)

        def on_epoch_end(self, epoch: int, logs: Any) -> None:
            seconds = time.perf_counter() - self._began
            self._scorer.refresh()
            if np.mean(1 / filtered_ranks(self._scorer, sample, known)) >= mrr:
                reached.append(seconds)
                raise KeyboardInterrupt
            self._began = time.perf_counter() - seconds

    settings = {"validate_every": ENDLESS["validate_every"]}
    with tempfile.TemporaryDirectory() as out:
        try:
            options: dict[str, Any] = {"words": "none", "test": False, "callbacks": [Watching()]}
            kgkeras.train(data, model, settings=settings, out=out, **options)
        except KeyboardInterrupt:
            if not reached:
                raise
    return reached[0] if reached else None


def product(done: Done, rows: int, inner: int, columns: int) -> None:
    """Operations a second in one matrix product: NumPy's or XLA's, whichever is faster here."""
    left, right = tf.random.normal((rows, inner)), tf.random.normal((columns, inner))
    compiled = tf.function(lambda a, b: tf.matmul(a, b, transpose_b=True), jit_compile=True)
    arrays = (left.numpy(), right.numpy().T, np.empty((rows, columns), np.float32))

    def with_xla() -> None:
        for _ in range(10):
            compiled(left, right)
        tf.test.experimental.sync_devices()

    def with_numpy() -> None:
        for _ in range(10):
            np.matmul(*arrays)

    def seconds(multiply: Any) -> float:
        return min(timeit.repeat(multiply, number=1, repeat=4))

    faster = min(with_xla, with_numpy, key=seconds)
    while True:
        faster()
        done(10 * 2 * rows * inner * columns)
