"""The chance that a candidate is a missing answer, given that its question has one.

A softmax with a fitted temperature assumes exactly one. A logistic stage then allows for several.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from common.arrays import Bools, Floats, Ints, random_stream
from common.index import AnswerIndex
from common.logistic import fit_logistic
from common.questions import Answers, Block, Questions, blocks

FITTED_TOP, TEMPERATURE_QUESTIONS = 20, 256
# With the offset's slope of 1, this keeps the chance rising with the score.
LEAST_SLOPES = (-0.9, -1.0)


@dataclass(frozen=True)
class Probability:
    #: The temperature, then the logistic stage's coefficients.
    fitted: Floats

    @classmethod
    def fit(cls, questions: Questions, known: AnswerIndex, missing: AnswerIndex, most: int) -> Self:
        """From up to `most` of the questions that `missing` answers, none of which is `known`."""
        asked = sample_questions(missing, most)
        temperature = _fit_temperature(
            list(blocks(questions, asked[:TEMPERATURE_QUESTIONS], known, "calibrating")), missing
        )
        answers, truth = judged_answers(questions, asked, known, missing, FITTED_TOP, temperature)
        features = share_features(answers)
        slopes = fit_logistic(features, truth, features[:, :2].sum(1), least=LEAST_SLOPES)
        return cls(np.append(temperature, slopes))

    @property
    def temperature(self) -> float:
        return float(self.fitted[0])

    def __call__(self, answers: Answers) -> Floats:
        features = share_features(answers)
        return expit(features[:, :2].sum(1) + features @ self.fitted[1:])


def temperature_of(fitted: Floats | None) -> float:
    """1 for a run that has no calibration."""
    return 1.0 if fitted is None else Probability(fitted).temperature


def sample_questions(missing: AnswerIndex, most: int) -> Ints:
    return random_stream(0, "questions").permutation(np.stack(missing.queries(), axis=1))[:most]


def judged_answers(
    questions: Questions,
    asked: Ints,
    known: AnswerIndex,
    missing: AnswerIndex,
    top: int,
    temperature: float,
) -> tuple[Answers, Bools]:
    """The best unknown answers, and which of them are `missing`."""
    answers = Answers.joined(
        *[block.best(top, temperature) for block in blocks(questions, asked, known, "calibrating")]
    )
    return answers, missing.contains(answers.rows)


def share_features(answers: Answers) -> Floats:
    """The first two add up to the logit of the softmax."""
    rest = -np.log(1e-4 - np.expm1(answers.log_shares))
    counts = np.log1p(answers.known_counts)
    return np.column_stack([answers.log_shares, rest, counts, counts**2 / 4, np.ones(len(rest))])


def _fit_temperature(scored: list[Block], missing: AnswerIndex) -> float:
    """The one under which the missing answers are likeliest. Each question weighs the same.

    A pull towards 1 keeps a few questions that were all answered right from making it zero.
    """
    target = 0.0
    for block in scored:
        places, answers = missing.answers(*block.asked.T)
        target += float(np.sum(block.at(places, answers) / np.bincount(places)[places]))

    def cost(log_temperature: float) -> float:
        temperature = float(np.exp(log_temperature))
        totals = sum(block.log_totals(temperature).sum(dtype=float) for block in scored)
        return totals - target / temperature + log_temperature**2

    return float(np.exp(minimize_scalar(cost, bounds=(-5, 5), options={"xatol": 0.03}).x))
