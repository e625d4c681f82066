"""One training run, from a checked job to a finished folder."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras

from common.callbacks import EarlyStopping, HistoryFile, RequireFiniteLoss, Stopwatch, Validation
from common.progress import ProgressBar
from common.scoring import ModelScorer
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.evaluation import Judge, monitor
from experiments.job import Job
from experiments.run_folder import Calibration, RunFolder

MONITORED = {"ranking": "val_mrr", "classification": "val_accuracy"}


def run_job(
    job: Job,
    out: Path | None,
    test: bool,
    callbacks: Sequence[keras.callbacks.Callback],
    began: float,
) -> RunFolder:
    """Train, keep the best validation epoch, then score test once. `began` is a perf_counter."""
    graph, settings = job.graph, job.settings
    model, examples = build_model(job), build_examples(job)
    trainer = build_trainer(job, model, examples.plan.steps_per_epoch)
    folder = RunFolder.create(job, out)

    scorer = ModelScorer(model)
    judge = Judge(scorer, graph, settings, graph.index(graph.train, graph.valid))
    validated = bool(graph.valid.truth.any())
    stopwatch = Stopwatch(examples.plan.examples_per_epoch)
    stopping = EarlyStopping(MONITORED[settings.task], settings.patience)
    validation = [Validation(monitor(judge, scorer), settings.validate_every)] if validated else []
    with ProgressBar(stopping.monitor) as progress:
        history = trainer.fit(
            examples.dataset(),
            epochs=settings.epochs,
            steps_per_epoch=examples.plan.steps_per_epoch,
            shuffle=False,
            verbose=0,
            callbacks=[
                stopwatch,
                RequireFiniteLoss(),
                *validation,
                stopping,
                *callbacks,
                HistoryFile(folder.path / "history.csv"),
                keras.callbacks.TensorBoard(folder.path / "tensorboard"),
                progress,
            ],
        )
    folder.write_model(model)

    scorer.refresh()
    calibration = judge.calibrate() if validated else Calibration()
    metrics: dict[str, Any] = {}
    if validated:
        metrics["valid"] = judge.measure(graph.valid, calibration.thresholds)
    if test and graph.test.truth.any():
        final = Judge(scorer, graph, settings, graph.index(graph.train, graph.valid, graph.test))
        metrics["test"] = final.measure(graph.test, calibration.thresholds)
    epochs = len(history.epoch)
    kept = epochs if stopping.best_weights is None else stopping.best_epoch + 1
    metrics["epochs"] = {"trained": epochs, "kept": kept}
    metrics["seconds"] = {"train": stopwatch.seconds, "total": time.perf_counter() - began}
    metrics["examples_per_second"] = epochs * stopwatch.examples_per_epoch / stopwatch.seconds
    folder.write_results(calibration, metrics)
    return folder
