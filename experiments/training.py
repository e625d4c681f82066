"""One training run, from a checked job to a finished folder."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from common.boards import Boards
from common.callbacks import (
    EarlyStopping,
    HistoryFile,
    Record,
    RequireFiniteLoss,
    Stopwatch,
    Validation,
)
from common.checkpoint import Checkpoint, restore
from common.console import say
from common.errors import Diverged, UserError
from common.model import GraphModel
from common.progress import ProgressBar
from common.projector import write_projector
from common.scoring import ModelScorer
from common.settings import METRICS
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.evaluation import Judge
from experiments.folders import DiskFull, writing_to
from experiments.job import FRAME, Job
from experiments.monitoring import monitor
from experiments.run_folder import RunFolder

Callbacks = Sequence[keras.callbacks.Callback]


def run_job(
    job: Job,
    folder: RunFolder,
    began: float,
    *,
    test: bool,
    resume: bool = False,
    histograms: bool = False,
    callbacks: Callbacks = (),
) -> None:
    """Train, keep the best validation epoch, then score test once. `began` is a perf_counter."""
    with _explaining(job, folder, test), writing_to(folder.path):
        folder.check(job, resume)
        if folder.finished and not _has_epochs_to_add(job, folder):
            if test:
                add_test(folder)
            return
        run = _Run(job, folder, began)
        folder.begin(job)
        with _keeping_best(run.model, run.record, folder):
            run.train(histograms, callbacks)
        run.conclude(test)


def add_test(folder: RunFolder) -> None:
    """Score the test split of a finished run that has not seen it yet."""
    metrics, graph = folder.read_json("metrics.json"), folder.read_graph()
    if "test" not in metrics and graph.test.truth.any():
        judge = Judge.for_test(ModelScorer(folder.read_model()), graph, folder.read_settings())
        calibration = folder.read_calibration()
        metrics["test"] = judge.measure(graph.test, calibration.thresholds)
        folder.write_results(calibration, metrics)


class _Run:
    """The parts of a job, in the state of its folder's checkpoint."""

    def __init__(self, job: Job, folder: RunFolder, began: float) -> None:
        self.job, self.folder, self.began = job, folder, began
        self.model, self.examples = build_model(job), build_examples(job)
        self.trainer = build_trainer(job, self.model, self.examples.plan.steps_per_epoch)
        self.record = restore(self.trainer, folder.checkpoint)
        self.scorer = ModelScorer(self.model)
        self.judge = Judge.for_validation(self.scorer, job.graph, job.settings)

    def train(self, histograms: bool, callbacks: Callbacks) -> None:
        settings, record, plan = self.job.settings, self.record, self.examples.plan
        if done := len(record.rows):
            say(f"Going on after epoch {done} of {settings.epochs}.")
        validation = []
        if self.job.graph.valid.truth.any():
            validation = [Validation(monitor(self.judge, self.scorer), settings.validate_every)]
        monitored = f"val_{METRICS[settings.task]}"
        with ProgressBar(monitored) as progress:
            self.trainer.fit(
                self.examples.dataset(done * plan.steps_per_epoch),
                initial_epoch=done,
                epochs=done if record.stopped else settings.epochs,
                steps_per_epoch=plan.steps_per_epoch,
                shuffle=False,
                verbose=0,
                callbacks=[
                    Stopwatch(plan.examples_per_epoch),
                    RequireFiniteLoss(),
                    *validation,
                    EarlyStopping(record, monitored, settings.patience),
                    *callbacks,
                    HistoryFile(record, self.folder.path / "history.csv"),
                    Boards(self.folder.path / "tensorboard", histograms),
                    Checkpoint(record, self.folder.checkpoint, self.began),
                    progress,
                ],
            )
        self.folder.write_model(self.model)

    def conclude(self, test: bool) -> None:
        graph, record = self.job.graph, self.record
        write_projector(self.folder.path / "tensorboard" / "train", self.model, graph)
        self.scorer.refresh()
        calibration = self.judge.calibrate()
        metrics: dict[str, Any] = {}
        if graph.valid.truth.any():
            metrics["valid"] = self.judge.measure(graph.valid, calibration.thresholds)
        if test and graph.test.truth.any():
            final = Judge.for_test(self.scorer, graph, self.job.settings)
            metrics["test"] = final.measure(graph.test, calibration.thresholds)
        epochs, seconds = len(record.rows), sum(row["seconds"] for row in record.rows)
        total = record.earlier_seconds + time.perf_counter() - self.began
        metrics["epochs"] = {"trained": epochs, "kept": record.best_epoch or epochs}
        metrics["seconds"] = {"train": seconds, "total": total}
        metrics["examples_per_second"] = epochs * self.examples.plan.examples_per_epoch / seconds
        self.folder.write_results(calibration, metrics)


def _has_epochs_to_add(job: Job, folder: RunFolder) -> bool:
    planned = folder.read_settings().epochs
    trained = folder.read_json("metrics.json")["epochs"]["trained"]
    if trained < planned:
        say(f"The run in {folder.path} has finished: it stopped early, after epoch {trained}.")
    elif job.settings.epochs == planned:
        say(f"The run in {folder.path} has finished. --set epochs=N would train it for longer.")
    return trained == planned < job.settings.epochs


@contextmanager
def _keeping_best(model: GraphModel[Any], record: Record, folder: RunFolder) -> Iterator[None]:
    """If training is cut short, write the best validated weights, or else the latest sound ones."""
    try:
        yield
    except (KeyboardInterrupt, Diverged) as error:
        if record.best_weights:
            model.set_weights(record.best_weights)
        sound = all(np.isfinite(array).all() for array in model.get_weights())
        if record.best_weights or (record.rows and sound and not isinstance(error, Diverged)):
            with suppress(OSError):  # a full disk must not hide why training ended
                folder.write_model(model)
        raise


@contextmanager
def _explaining(job: Job, folder: RunFolder, test: bool) -> Iterator[None]:
    """Add to an early end what it left, and how to go on."""
    try:
        yield
    except (MemoryError, tf.errors.ResourceExhaustedError) as error:
        raise UserError("Out of memory. Lower dim, batch_size or negatives.") from error
    except (KeyboardInterrupt, DiskFull, Diverged) as error:
        if (folder.path / "model.keras").exists():
            error.add_note(f"{folder.path} holds the best model so far, ready for use.")
        if isinstance(error, Diverged):
            raise
        flags = shlex.join([*([] if test else ["--notest"]), "--out", str(folder.path)])
        error.add_note(
            f"To go on, repeat the call with out={str(folder.path)!r} and resume=True."
            if job.data == FRAME
            else f"To go on from the last checkpoint: {job.command()} {flags} --resume"
        )
        raise
