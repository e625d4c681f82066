"""Keras callbacks that measure, validate, stop, show and record a training run."""

import csv
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras

from common.arrays import Floats
from common.errors import require_finite
from common.progress import Meter
from common.storage import replacing

Logs = dict[str, Any]


@dataclass
class Record:
    """What the callbacks know of the epochs so far. A checkpoint stores it whole."""

    rows: list[Logs] = field(default_factory=list)
    best_value: float = -math.inf
    best_epoch: int = 0
    best_weights: list[Floats] = field(default_factory=list)
    validations_since_best: int = 0
    #: Whether a callback ended training before its last epoch.
    stopped: bool = False
    #: The time that earlier, interrupted calls spent on these epochs, with their overheads.
    earlier_seconds: float = 0.0


class Stopwatch(keras.callbacks.Callback):
    """Logs each epoch's seconds and rate. List it before `Validation`, to leave that out."""

    def __init__(self, examples_per_epoch: int) -> None:
        super().__init__()
        self.examples_per_epoch = examples_per_epoch

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self._began = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        seconds = time.perf_counter() - self._began
        logs.update(seconds=seconds, examples_per_second=self.examples_per_epoch / seconds)


class RequireFiniteLoss(keras.callbacks.Callback):
    """Unlike `TerminateOnNaN` this is an error, and does not wait for each batch's loss."""

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        require_finite(math.isfinite(logs["loss"]))


class Validation(keras.callbacks.Callback):
    """Adds `measure()` to the logs, after every few epochs and after the last."""

    def __init__(self, measure: Callable[[], Mapping[str, float]], every: int = 1) -> None:
        super().__init__()
        self.measure, self.every = measure, every

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if (epoch + 1) % self.every == 0 or epoch + 1 == self.params["epochs"]:
            logs.update(self.measure())


class EarlyStopping(keras.callbacks.Callback):
    """Stops after `patience` validations without a gain, and always restores the best weights.

    Keras's own forgets its state when `fit` starts, and so cannot be resumed.
    """

    def __init__(self, record: Record, monitor: str, patience: int | None = None) -> None:
        super().__init__()
        self.record, self.monitor, self.patience = record, monitor, patience or math.inf

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        record = self.record
        if self.monitor not in logs:
            return
        record.validations_since_best += 1
        if logs[self.monitor] > record.best_value:
            record.best_weights = self.model.model.get_weights()
            record.best_value, record.best_epoch = logs[self.monitor], epoch + 1
            record.validations_since_best = 0
        if record.validations_since_best >= self.patience:
            self.model.stop_training = True

    def on_train_end(self, logs: Logs) -> None:
        if self.record.best_weights and self.record.best_epoch != len(self.record.rows):
            self.model.model.set_weights(self.record.best_weights)


class Progress(keras.callbacks.Callback):
    """Shows the epoch and the latest of some `figures`, or else a `description`."""

    async_safe = True  # lets Keras go on to the next step without waiting for the loss

    def __init__(self, meter: Meter, figures: Sequence[str] = (), description: str = "") -> None:
        super().__init__()
        self._meter, self._description = meter, description
        self._figures = dict.fromkeys(figures, "")

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self._epoch = epoch

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        steps, epochs = self.params["steps"], self.params["epochs"]
        parts = [self._description or f"epoch {self._epoch + 1}/{epochs}", *self._figures.values()]
        done = self._epoch * steps + batch + 1
        self._meter.show("  ".join(filter(None, parts)), done, epochs * steps)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self._figures |= {name: f"{name} {logs[name]:.4g}" for name in self._figures & logs.keys()}


class HistoryFile(keras.callbacks.Callback):
    """Adds each epoch's figures to the record and a CSV file, whose columns may grow."""

    def __init__(self, record: Record, path: Path) -> None:
        super().__init__()
        self.rows, self.path = record.rows, path
        self._columns: list[str] = []

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self.rows.append({"epoch": epoch + 1, **logs})
        if self.rows[-1].keys() <= set(self._columns):
            with self.path.open("a", encoding="utf-8", newline="") as file:
                csv.DictWriter(file, self._columns).writerow(self.rows[-1])
            return
        self._columns = list({name: None for row in self.rows for name in row})
        with replacing(self.path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, self._columns)
            writer.writeheader()
            writer.writerows(self.rows)
