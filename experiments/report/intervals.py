"""Bootstrap intervals of a cohort's figures."""

import numpy as np
import pandas as pd

from common.arrays import Floats, random_stream
from experiments.report.cohort import Cohort

RESAMPLES, LEVEL = 1000, 0.95


class Estimates:
    """Each method's figures, on the held-out rows and on resamples of them.

    A fact's two questions are drawn together. All methods share the resamples, so that the
    difference between two is paired.
    """

    def __init__(self, cohort: Cohort) -> None:
        outcomes, parts = cohort.outcomes, {cohort.metric: cohort.credits}
        if cohort.is_ranking:
            parts |= {f"hits@{k}": outcomes <= k for k in (1, 3, 10)} | {"MR": outcomes}
        cases = pd.concat(parts, axis=1).astype(float)
        by_row = cases.to_numpy().reshape(-1, len(cohort.rows), cases.shape[1]).mean(0)
        self.figures = list(parts)
        #: Indexed by (figure, method).
        self.means = cases.mean()
        self._resampled = pd.DataFrame(_resampled_means(by_row), columns=cases.columns)

    def interval(self, figure: str, method: str, less: str | None = None) -> tuple[float, float]:
        own = self._resampled[figure, method] - (self._resampled[figure, less] if less else 0)
        low, high = own.quantile([(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return low, high


def _resampled_means(values: Floats) -> Floats:
    random, size = random_stream(0, "bootstrap"), len(values)
    draws = (np.bincount(random.integers(size, size=size), None, size) for _ in range(RESAMPLES))
    return np.array([counts / size @ values for counts in draws])
