"""Stopping a trial that is too far behind the leader to win."""

import keras
import numpy as np
import pandas as pd

from common.callbacks import Logs
from experiments.run_folder import RunFolder
from experiments.search.folder import SearchFolder

EARLIEST_SHARE = 0.25
CATCHING_UP, MARGIN = 2.0, 0.02


class Hopeless(Exception):
    def __init__(self, best: float, epochs: int) -> None:
        super().__init__(f"stopped after epoch {epochs}")
        self.best = best


def is_hopeless(best: float, share: float, leader: pd.Series) -> bool:
    """Whether twice the leader's gain from this share of training on would leave it 2% short.

    `leader` holds the leader's validation figures, by the share of its own training.
    """
    earlier = leader[leader.index <= share]
    if not EARLIEST_SHARE <= share < 1 or earlier.empty:
        return False
    return bool(best + CATCHING_UP * (leader.max() - earlier.max()) < (1 - MARGIN) * leader.max())


class StopIfHopeless(keras.callbacks.Callback):
    """Raises `Hopeless`, once the epoch that showed it has been logged."""

    def __init__(self, folder: SearchFolder, run: RunFolder, monitor: str) -> None:
        super().__init__()
        self._folder, self._monitor, self._behind = folder, monitor, False
        self._best = max(self._curve(run), default=-np.inf)  # a trial may be a resumed one

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self._monitor not in logs:
            return
        self._best = max(self._best, logs[self._monitor])
        if leader := self._folder.leader():
            run = self._folder.trial(leader.trial)
            curve = self._curve(run)
            curve.index = curve.index / run.read_settings().epochs
            self._behind = is_hopeless(self._best, (epoch + 1) / self.params["epochs"], curve)

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        if self._behind:
            raise Hopeless(self._best, epoch)

    def _curve(self, run: RunFolder) -> pd.Series:
        if not (path := run.path / "history.csv").exists():
            return pd.Series()
        return pd.read_csv(path, index_col="epoch").get(self._monitor, pd.Series()).dropna()
