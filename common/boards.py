"""TensorBoard's event files: scalars, histograms and hyperparameters.

Keras's callback makes one eager operation of each scalar, which a small graph's epochs would
notice, and reports a full disk as an error of TensorFlow's own.
"""

import math
import time
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import keras
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.histogram.summary_v2 import histogram_pb
from tensorboard.plugins.hparams.api import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from common.callbacks import Logs

TAGS = {"scheduled_rate": "learning_rate"}
HISTOGRAM_SAMPLE = 20_000


class EventFile:
    """A new event file in `folder`. TensorBoard lets a later file's steps replace earlier ones."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"

    def write(self, values: Iterable[Summary.Value], step: int = 0) -> None:
        events = [Event(wall_time=time.time(), step=step, summary=Summary(value=values))]
        if not self._path.exists():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            events.insert(0, Event(wall_time=time.time(), file_version="brain.Event:2"))
        with self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())


class Boards(keras.callbacks.Callback):
    """Logs each epoch under `train` and `validation`, with shared tags so that curves overlay."""

    def __init__(self, folder: Path, histograms: bool = False) -> None:
        super().__init__()
        self._train, self._valid = EventFile(folder / "train"), EventFile(folder / "validation")
        self._histograms = histograms

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        valid = {name: value for name, value in logs.items() if name.startswith("val_")}
        train = _scalars({name: logs[name] for name in logs if name not in valid}, "train_")
        if self._histograms:
            train += [_histogram(weight) for weight in self.model.model.trainable_weights]
        self._train.write(train, epoch + 1)
        if valid:
            self._valid.write(_scalars(valid, "val_"), epoch + 1)


def write_trial(
    folder: Path, name: str, values: Mapping[str, Any], results: Mapping[str, float]
) -> None:
    """One row of the HParams dashboard."""
    plain = {key: "none" if value is None else value for key, value in values.items()}
    EventFile(folder).write([*hparams_pb(plain, name).value, *_scalars(results)])


def _scalars(figures: Mapping[str, Any], prefix: str = "") -> list[Summary.Value]:
    return [
        Summary.Value(tag=TAGS.get(name, name.removeprefix(prefix)), simple_value=value)
        for name, value in figures.items()
        if isinstance(value, Real)
    ]


def _histogram(weight: keras.Variable) -> Summary.Value:
    rows = weight.value[:: math.ceil(math.prod(weight.shape) / HISTOGRAM_SAMPLE)]
    return histogram_pb(f"weights/{weight.path}", rows.numpy()).value[0]
