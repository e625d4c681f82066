"""Turning a ranking's scores into probabilities, with one temperature."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from common.arrays import Floats, Ints
from common.candidates import Candidates


def fit_temperature(candidates: Candidates, answers: Ints) -> float:
    """The temperature under which the answers are likeliest among the unknown candidates."""
    scores, rows = candidates.scores, np.arange(len(answers))
    gaps = np.where(candidates.known, -np.inf, scores)
    gaps[rows, answers] = scores[rows, answers]
    gaps -= gaps.max(1, keepdims=True)
    answer_gap, spread = float(gaps[rows, answers].mean()), float(scores.std()) or 1.0

    def cost(log_temperature: float) -> float:
        sharpness = float(np.exp(-log_temperature)) / spread
        return float(np.log(np.exp(gaps * sharpness).sum(1)).mean() - answer_gap * sharpness)

    best = minimize_scalar(cost, bounds=(-4, 4), method="bounded", options={"xatol": 0.02})
    return float(np.exp(best.x)) * spread


def probabilities(candidates: Candidates, temperature: float) -> Floats:
    """For one question, each candidate's chance of being the missing answer. NaN if known."""
    scores, unknown = candidates.scores[0].astype(np.float64), ~candidates.known[0]
    chances = np.full(len(scores), np.nan)
    if unknown.any():
        chances[unknown] = softmax(scores[unknown] / temperature)
    return chances
