"""Taking a job's model through its epochs, from the last checkpoint if there is one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import keras
import tensorflow as tf

from common.boards import Boards
from common.callbacks import (
    EarlyStopping,
    HistoryFile,
    Progress,
    RequireFiniteLoss,
    Stopwatch,
    Validation,
)
from common.checkpoint import Checkpoint, restore
from common.composable import ComposableModel
from common.console import say
from common.progress import Meter
from common.scoring import ModelScorer
from common.settings import METRICS
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.evaluation import Judge
from experiments.job import Job
from experiments.monitoring import monitor
from experiments.path_evaluation import path_monitor
from experiments.run_folder import CHECKPOINT, SINGLE, RunFolder
from experiments.teamwork import build_replicas, summon
from paths_tf.settings import PathSettings

Callbacks = Sequence[keras.callbacks.Callback]


class Fitting:
    """Its checkpoint, history and event files go in `folder`. `began` is a perf_counter.

    Training on paths (COMP) goes on from a fitting on the facts alone (SINGLE).
    """

    def __init__(self, job: Job, folder: Path, began: float) -> None:
        self._job, self._folder, self._began = job, folder, began
        self._examples = build_examples(job)
        self.plan = self._examples.plan
        self._replicas = build_replicas(job, self._examples) if job.team else None
        if self._replicas:
            self._trainer = self._replicas.trainers[0]
        else:
            self._trainer = build_trainer(job, build_model(job), self.plan.steps_per_epoch)
        self.model = self._trainer.model
        self.record = restore(self._trainer, folder / CHECKPOINT)
        self.scorer = ModelScorer(self.model)
        self._single = Fitting(job.single_stage(), folder / SINGLE, began) if job.paths else None

    @property
    def seconds(self) -> float:
        """Spent on training alone."""
        own = sum(row["seconds"] for row in self.record.rows)
        return own + (self._single.seconds if self._single else 0)

    @property
    def examples(self) -> int:
        own = len(self.record.rows) * self.plan.examples_per_epoch
        return own + (self._single.examples if self._single else 0)

    def fit(self, epochs: int, histograms: bool = False, callbacks: Callbacks = ()) -> None:
        settings, record, plan = self._job.settings, self.record, self.plan
        if done := len(record.rows):
            say(f"Going on after epoch {done} of {epochs}.")
        elif self._single:
            self._single.fit_first_stage(histograms)
            self.model.set_weights(self._single.model.get_weights())
            say(f"Trained on single facts. Now on {len(self._job.path_splits.train):,} paths.")
        monitored, validation = self._validation()
        with self._feeding(done) as dataset, Meter("compiling the step") as meter:
            self._trainer.fit(
                dataset,
                initial_epoch=done,
                epochs=done if record.stopped else epochs,
                steps_per_epoch=plan.steps_per_epoch,
                shuffle=False,
                verbose=0,
                callbacks=[
                    Stopwatch(plan.examples_per_epoch),
                    RequireFiniteLoss(),
                    *self._tying(),
                    *validation,
                    EarlyStopping(record, monitored, settings.patience),
                    *callbacks,
                    HistoryFile(record, self._folder / "history.csv"),
                    Boards(self._folder / "tensorboard", histograms),
                    Checkpoint(record, self._folder / CHECKPOINT, self._began),
                    Progress(meter, ["loss", monitored]),
                    *filter(None, [self._replicas]),
                ],
            )
        self.scorer.refresh()

    def fit_first_stage(self, histograms: bool) -> None:
        self._folder.mkdir(exist_ok=True)
        self.fit(self._job.settings.epochs, histograms)
        RunFolder(self._folder).write_model(self.model)

    @contextmanager
    def _feeding(self, epochs_done: int) -> Iterator[tf.data.Dataset]:
        first_step, team = epochs_done * self.plan.steps_per_epoch, self._job.team
        if not (team and self._replicas):
            yield self._examples.dataset(first_step)
            return
        with team.minding_losses():
            summon(self._job, self._replicas, first_step)
            yield self._replicas.dataset(self._examples, first_step)

    def _validation(self) -> tuple[str, Callbacks]:
        """The figure that picks the best epoch, and what measures it."""
        job, graph, settings = self._job, self._job.graph, self._job.settings
        monitored = "val_mean_quantile" if job.paths else f"val_{METRICS[settings.task]}"
        if not graph.aimed(graph.valid).truth.any():
            return monitored, []
        if job.paths:
            measure = path_monitor(graph, job.path_splits.valid, self.scorer)
        else:
            measure = monitor(Judge.for_validation(self.scorer, graph, settings), self.scorer)
        return monitored, [Validation(measure, settings.validate_every)]

    def _tying(self) -> Callbacks:
        """Where facts train one direction alone, the other is made from it."""
        settings, model = self._job.settings, self.model
        wanted = isinstance(settings, PathSettings) and settings.tie_inverses
        if not (wanted and isinstance(model, ComposableModel)) or self._job.paths:
            return []
        return [keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: model.tie_inverses())]
