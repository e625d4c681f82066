"""Keras callbacks that measure, validate, stop and record a training run."""

import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import keras
import pandas as pd

from common.scoring import require_finite
from common.storage import replacing

Logs = dict[str, Any]


class Stopwatch(keras.callbacks.Callback):
    """Logs each epoch's seconds and rate. List it before `Validation`, to leave that out."""

    def __init__(self, examples_per_epoch: int) -> None:
        super().__init__()
        self.examples_per_epoch, self.seconds = examples_per_epoch, 0.0

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self._began = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        seconds = time.perf_counter() - self._began
        self.seconds += seconds
        logs.update(seconds=seconds, examples_per_second=self.examples_per_epoch / seconds)


class RequireFiniteLoss(keras.callbacks.Callback):
    """Unlike `TerminateOnNaN` this is an error, and does not wait for each batch's loss."""

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        require_finite(math.isfinite(logs["loss"]))


class Validation(keras.callbacks.Callback):
    """Adds `measure()` to the logs as `val_*`, after every few epochs and after the last."""

    def __init__(self, measure: Callable[[], Mapping[str, float]], every: int = 1) -> None:
        super().__init__()
        self.measure, self.every = measure, every

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if (epoch + 1) % self.every == 0 or epoch + 1 == self.params["epochs"]:
            logs.update({f"val_{name}": value for name, value in self.measure().items()})


class EarlyStopping(keras.callbacks.EarlyStopping):
    """Stops after `patience` validations without a gain, and always restores the best weights.

    Epochs without a validation do not count. With no patience, training runs to its end.
    """

    def __init__(self, monitor: str, patience: int | None = None) -> None:
        super().__init__(
            monitor, patience=patience or math.inf, mode="max", restore_best_weights=True
        )

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.monitor in logs:
            super().on_epoch_end(epoch, logs)


class HistoryFile(keras.callbacks.Callback):
    """Rewrites a CSV file after each epoch. `CSVLogger` keeps only the first epoch's columns."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self._rows: list[Logs] = []

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self._rows.append({"epoch": epoch + 1, **logs})
        with replacing(self.path) as draft:
            pd.DataFrame(self._rows).to_csv(draft, index=False)
