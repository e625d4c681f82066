"""Storing a training run between epochs, so that it can go on as if undisturbed."""

import json
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np

from common.callbacks import Logs, Record
from common.errors import require_finite
from common.storage import reading, replacing
from common.trainer import Trainer

TRAINING_PER_WRITING = 100


class Checkpoint(keras.callbacks.Callback):
    """Writes the trainer's state and the record to one file. List it after all that change them.

    It writes after the first and last epochs, and between them as often as costs 1% of the time.
    `began` is the `perf_counter` at the start of this call.
    """

    def __init__(self, record: Record, path: Path, began: float) -> None:
        super().__init__()
        self.record, self.path, self._began, self._due = record, path, began, 0.0

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self.record.stopped, now = self.model.stop_training, time.perf_counter()
        if now >= self._due or self.record.stopped or epoch + 1 == self.params["epochs"]:
            self._write()
            self._due = now + TRAINING_PER_WRITING * (time.perf_counter() - now)

    def _write(self) -> None:
        record = self.record
        arrays: dict[str, Any] = {f"state{i}": v.numpy() for i, v in enumerate(self.model.state)}
        # The epoch's loss was taken before its last update.
        require_finite(all(np.isfinite(array).all() for array in arrays.values()))
        if record.best_epoch != len(record.rows):
            arrays |= {f"best{i}": array for i, array in enumerate(record.best_weights)}
        seconds = record.earlier_seconds + time.perf_counter() - self._began
        notes = vars(record) | {"best_weights": [], "earlier_seconds": seconds}
        arrays["record"] = np.bytes_(json.dumps(notes, default=str))
        with replacing(self.path) as draft:
            np.savez(draft, **arrays)


def restore(trainer: Trainer, path: Path) -> Record:
    """Put a checkpoint's state into the trainer. Without one, training starts from nothing."""
    if not path.exists():
        return Record()
    with reading(path), np.load(path) as stored:
        for i, variable in enumerate(trainer.state):
            variable.assign(stored[f"state{i}"])
        record = Record(**json.loads(stored["record"][()]))
        if record.best_epoch == len(record.rows):
            record.best_weights = trainer.model.get_weights()
        elif record.best_epoch:
            record.best_weights = [stored[f"best{i}"] for i in range(len(trainer.model.weights))]
    return record
