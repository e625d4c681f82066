"""One training run, from a checked job to a finished folder."""

import gc
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import tensorflow as tf

from common.callbacks import Record
from common.console import say
from common.errors import CannotWrite, Diverged, UserError, WorkerLost
from common.model import GraphModel
from common.projector import write_projector
from common.reading.tables import FRAME
from common.scoring import ModelScorer
from experiments.conclusion import Conclusion, complete_stored
from experiments.evidence import gather_grounds
from experiments.fitting import Callbacks, Fitting
from experiments.folders import writing_to
from experiments.job import Job
from experiments.run_folder import START, RunFolder


def run_job(
    job: Job,
    folder: RunFolder,
    began: float,
    *,
    test: bool,
    resume: bool = False,
    histograms: bool = False,
    callbacks: Callbacks = (),
    as_trial: bool = False,
) -> None:
    """Train, keep the best validation epoch, then score test once. `began` is a perf_counter.

    A run that is made `as_trial` leaves calibration and evidence for `complete_stored` to add.
    """
    with _explaining(job, folder, test, histograms), writing_to(folder.path):
        folder.check(job, resume)
        if not folder.finished or _has_epochs_to_add(job, folder):
            scorer, effort = _train(job, folder, began, histograms, callbacks)
            gc.collect()  # the examples and the optimiser's state make room for the evidence
            conclusion = Conclusion(job, folder, scorer)
            figures = conclusion.compare() if as_trial else conclusion.complete({}, test)
            effort["seconds"]["total"] += time.perf_counter() - began
            folder.write_metrics(figures | effort)
        elif not as_trial:
            complete_stored(job, folder, test)
        if job.refit and (not folder.refitted or folder.refit_checkpoint.exists()):
            _refit(job, folder, histograms)


def _train(
    job: Job, folder: RunFolder, began: float, histograms: bool, callbacks: Callbacks
) -> tuple[ModelScorer, dict[str, Any]]:
    """The best epoch's scorer, and the effort. Its total seconds are those of earlier calls."""
    fitting = Fitting(job, folder.path, began)
    was_refitted = folder.refitted
    folder.begin(job)
    if was_refitted:  # its model had to go, and a kill must not leave the run without one
        folder.write_model(fitting.model)
    if not fitting.record.rows:
        folder.write_model(fitting.model, START)
    with _keeping_best(fitting.model, fitting.record, folder):
        fitting.fit(job.settings.epochs, histograms, callbacks)
        folder.write_model(fitting.model)
    write_projector(folder.path / "tensorboard" / "train", fitting.model, job.graph)
    record, epochs = fitting.record, len(fitting.record.rows)
    return fitting.scorer, {
        "epochs": {"trained": epochs, "kept": record.best_epoch or epochs},
        "seconds": {"train": fitting.seconds, "total": record.earlier_seconds},
        "examples_per_second": fitting.examples / fitting.seconds,
    }


def _refit(job: Job, folder: RunFolder, histograms: bool) -> None:
    """Train afresh on all facts, along the same schedule, up to the epoch that was kept."""
    again, metrics = job.on_all_facts(), folder.read_metrics()
    graph = again.graph
    record = {"facts": int(graph.train.truth.sum()), "seconds": 0.0}
    folder.begin_refit()
    if record["facts"] == job.graph.train.truth.sum():
        folder.write_metrics(metrics | {"refit": record})
        return
    say(f"Measured. Training again, on all {record['facts']:,} facts.")
    fitting = Fitting(again, folder.refit_checkpoint.parent, time.perf_counter())
    fitting.fit(metrics["epochs"]["kept"], histograms)
    # In this order, no moment shows a model that has seen the held-out facts as one that has not.
    folder.write_metrics(metrics | {"refit": record | {"seconds": fitting.seconds}})
    folder.write_model(fitting.model)
    if folder.has_evidence:  # its network stays, as the calibration does
        grounds = gather_grounds(job, graph, fitting.scorer)
        folder.write_evidence(folder.read_evidence() | grounds.arrays())
    folder.refit_checkpoint.unlink()


def _has_epochs_to_add(job: Job, folder: RunFolder) -> bool:
    planned = folder.read_settings().epochs
    trained = folder.read_metrics()["epochs"]["trained"]
    if job.refit and not folder.refitted and job.settings.epochs == planned:
        return False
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
def _explaining(job: Job, folder: RunFolder, test: bool, histograms: bool) -> Iterator[None]:
    """Add to an early end what it left, and how to go on."""
    try:
        yield
    except (MemoryError, tf.errors.ResourceExhaustedError) as error:
        raise UserError("Out of memory. Lower dim, batch_size or negatives.") from error
    except (KeyboardInterrupt, CannotWrite, Diverged, WorkerLost) as error:
        if (folder.path / "model.keras").exists():
            error.add_note(f"{folder.path} holds the best model so far, ready for use.")
        if isinstance(error, Diverged):
            raise
        flags = "--notest " * (not test) + "--histograms " * histograms
        flags += shlex.join(["--out", str(folder.path)])
        error.add_note(
            f"To go on, repeat the call with out={str(folder.path)!r} and resume=True."
            if job.data == FRAME
            else f"To go on from the last checkpoint: {job.command()} {flags} --resume"
        )
        raise
