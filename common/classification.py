"""Triple classification: a triple is true if its score exceeds its relation's threshold."""

import numpy as np

from common.arrays import Bools, Floats
from common.graph import Split


def best_threshold(scores: Floats, truth: Bools) -> float:
    """The most accurate cut: a midpoint between distinct scores, or an extreme."""
    distinct, group = np.unique(scores.astype(np.float64), return_inverse=True)
    cuts = np.concatenate([[-np.inf], (distinct[1:] + distinct[:-1]) / 2, [np.inf]])
    # Raising the cut past a score puts its false rows right and its true rows wrong.
    gains = np.concatenate([[0], np.cumsum(np.bincount(group, np.where(truth, -1, 1)))])
    best = np.flatnonzero(gains == gains.max())
    return float(cuts[best[len(best) // 2]])


def fit_thresholds(scores: Floats, rows: Split, relations: int) -> Floats:
    """One threshold for each relation. One without rows takes the best global threshold."""
    thresholds = np.full(relations, best_threshold(scores, rows.truth))
    for relation in np.unique(rows.triples[:, 1]):
        own = rows.triples[:, 1] == relation
        thresholds[relation] = best_threshold(scores[own], rows.truth[own])
    return thresholds


def correct_verdicts(scores: Floats, rows: Split, thresholds: Floats) -> Bools:
    return np.equal(scores > thresholds[rows.triples[:, 1]], rows.truth)
