"""The logistic regression that the calibrated figures share, and their error."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from common.arrays import Bools, Floats

BINS = 10


def fit_logistic(
    features: Any,
    truth: Bools,
    offsets: Floats | float = 0.0,
    weights: Floats | float = 1.0,
    least: Sequence[float] = (),
    stiffness: Floats | float = 1.0,
) -> Floats:
    """Coefficients for `expit(offsets + features @ coefficients)`, the first ones at `least`.

    They shrink towards zero with this `stiffness`, so that with few rows the offsets stand.
    scikit-learn has no offsets.
    """

    def cost(coefficients: Floats) -> tuple[float, Floats]:
        logits = offsets + features @ coefficients
        loss = np.sum(weights * (np.logaddexp(0, logits) - truth * logits))
        gradient = features.T @ (weights * (expit(logits) - truth))
        pull = stiffness * coefficients
        return loss + pull @ coefficients / 2, gradient + pull

    size = features.shape[1]
    bounds = [(low, None) for low in [*least, *[None] * (size - len(least))]]
    return minimize(cost, np.zeros(size), jac=True, bounds=bounds, options={"maxiter": 300}).x


def reliability(chances: Floats, truth: Bools) -> Floats:
    """[3, bins of equal width]: the count of cases, the sum of their chances, and the true ones."""
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    return np.stack([np.bincount(bins, own, BINS) for own in (None, chances, truth)])


def calibration_error(bins: Floats) -> float:
    """The mean gap between stated and observed chances."""
    cases, stated, observed = bins
    return float(np.abs(stated - observed).sum() / cases.sum())
