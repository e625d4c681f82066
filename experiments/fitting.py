"""Taking a job's model through its epochs, from the last checkpoint if there is one."""

from collections.abc import Sequence
from pathlib import Path

import keras

from common.boards import Boards
from common.callbacks import EarlyStopping, HistoryFile, RequireFiniteLoss, Stopwatch, Validation
from common.checkpoint import Checkpoint, restore
from common.console import say
from common.progress import ProgressBar
from common.scoring import ModelScorer
from common.settings import METRICS
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.evaluation import Judge
from experiments.job import Job
from experiments.monitoring import monitor
from experiments.run_folder import CHECKPOINT

Callbacks = Sequence[keras.callbacks.Callback]


class Fitting:
    """Its checkpoint, history and event files go in `folder`. `began` is a perf_counter."""

    def __init__(self, job: Job, folder: Path, began: float) -> None:
        self._job, self._folder, self._began = job, folder, began
        self.model, self._examples = build_model(job), build_examples(job)
        self.plan = self._examples.plan
        self._trainer = build_trainer(job, self.model, self.plan.steps_per_epoch)
        self.record = restore(self._trainer, folder / CHECKPOINT)
        self.scorer = ModelScorer(self.model)

    @property
    def seconds(self) -> float:
        """Spent on training alone."""
        return sum(row["seconds"] for row in self.record.rows)

    def fit(self, epochs: int, histograms: bool = False, callbacks: Callbacks = ()) -> None:
        graph, settings, record, plan = self._job.graph, self._job.settings, self.record, self.plan
        if done := len(record.rows):
            say(f"Going on after epoch {done} of {epochs}.")
        validation = []
        if graph.aimed(graph.valid).truth.any():
            measure = monitor(Judge.for_validation(self.scorer, graph, settings), self.scorer)
            validation = [Validation(measure, settings.validate_every)]
        monitored = f"val_{METRICS[settings.task]}"
        with ProgressBar(monitored) as progress:
            self._trainer.fit(
                self._examples.dataset(done * plan.steps_per_epoch),
                initial_epoch=done,
                epochs=done if record.stopped else epochs,
                steps_per_epoch=plan.steps_per_epoch,
                shuffle=False,
                verbose=0,
                callbacks=[
                    Stopwatch(plan.examples_per_epoch),
                    RequireFiniteLoss(),
                    *validation,
                    EarlyStopping(record, monitored, settings.patience),
                    *callbacks,
                    HistoryFile(record, self._folder / "history.csv"),
                    Boards(self._folder / "tensorboard", histograms),
                    Checkpoint(record, self._folder / CHECKPOINT, self._began),
                    progress,
                ],
            )
        self.scorer.refresh()
