"""Showing how far training has come, and how long is left."""

import time
from datetime import timedelta
from typing import Self

import keras
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from common.callbacks import Logs
from common.console import console, say

SECONDS_BETWEEN_LINES = 10


class ProgressBar(keras.callbacks.Callback):
    """A bar on a terminal, and a plain line now and then in a log. Enter it around `fit`."""

    async_safe = True  # lets Keras go on to the next step without waiting for the loss

    def __init__(self, monitor: str) -> None:
        super().__init__()
        self._monitor, self._figures = monitor, {"loss": "", monitor: ""}
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=console,
            refresh_per_second=2,
            redirect_stdout=False,
            speed_estimate_period=120,
            disable=not console.is_interactive,
        )
        self._task = self._bar.add_task("compiling", total=None)

    def __enter__(self) -> Self:
        self._last_line = time.monotonic()
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.live.stop()

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self._epoch = epoch

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self._show(batch + 1)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self._figures |= {name: f"{name} {logs[name]:.4g}" for name in self._figures & logs.keys()}
        self._show(self.params["steps"])

    def _show(self, step: int) -> None:
        steps, epochs = self.params["steps"], self.params["epochs"]
        parts = [f"epoch {self._epoch + 1}/{epochs}", *self._figures.values()]
        status = "  ".join(filter(None, parts))
        done, total = self._epoch * steps + step, epochs * steps
        self._bar.update(self._task, description=status, completed=done, total=total)
        if self._bar.disable and time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            self._last_line, left = time.monotonic(), self._bar.tasks[0].time_remaining
            estimate = "" if left is None else f", {timedelta(seconds=left)} left"
            say(f"{status}  {done / total:.0%}{estimate}")
