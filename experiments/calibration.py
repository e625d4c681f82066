"""Fitting the calibrated figures on validation data, and measuring how true they are."""

import numpy as np

from common.arrays import Floats
from common.completion import Completer
from common.graph import Graph, Split
from common.index import AnswerIndex
from common.logistic import reliability
from common.plausibility import Plausibility, claims
from common.probability import Probability, judged_answers, sample_questions
from common.questions import EntityQuestions, RelationQuestions
from common.score_rows import MOST_HELD_ENTITIES
from common.scoring import Scorer
from experiments.calibrated import Calibration
from experiments.evaluation import Judge, plausibility_of

# Each figure is fitted on about this many blocks of questions, whatever those cost.
BLOCKS, FEWEST_QUESTIONS = 6, 600
RELATION_SCORES = 50_000
SHOWN, FEWEST_CLAIMS = 10, 10


def calibrate(judge: Judge) -> Calibration:
    graph, valid = judge.graph, judge.graph.aimed(judge.graph.valid)
    if not valid.truth.any():
        return Calibration()
    fitted = calibrate_claims(judge, judge.thresholds()) | calibrate_rankings(judge, judge.scorer)
    if len(missing := graph.missing.facts):
        questions = RelationQuestions(judge.scorer, graph)
        known, wanted = questions.index(graph.train.facts), questions.index(missing)
        most = RELATION_SCORES // len(graph.relations) + 1
        fitted["relations"] = Probability.fit(questions, known, wanted, most).fitted
    return Calibration(**fitted)


def calibrate_claims(judge: Judge, thresholds: Floats | None) -> dict[str, Floats]:
    graph = judge.graph
    fitted = {} if thresholds is None else {"thresholds": thresholds}
    rows = claims(graph, graph.aimed(graph.valid), judge.known, corrupting=thresholds is None)
    if len(set(rows.truth)) == 2 and (len(rows) >= FEWEST_CLAIMS or thresholds is not None):
        plausibility = Plausibility.fit(judge.scorer, rows, len(graph.relations), thresholds)
        fitted |= {"margin": plausibility.margin, "curve": plausibility.curve}
    return fitted


def calibrate_rankings(judge: Judge, model: Scorer) -> dict[str, Floats]:
    """On as many questions as the `model` alone can afford."""
    graph, questions = judge.graph, EntityQuestions(judge.scorer, judge.graph)
    if not len(missing := graph.missing.facts):
        return {}
    known, most = questions.index(graph.train.facts), _affordable(model, graph)
    probability = Probability.fit(questions, known, questions.index(missing), most)
    completer = Completer(questions, known, known, probability.temperature)
    relations = graph.targets or range(len(graph.relations))
    return {"entities": probability.fitted, "completion": completer.fit(missing, relations, most)}


def calibration_bins(
    judge: Judge, model: Scorer, calibration: Calibration, rows: Split, known: AnswerIndex
) -> dict[str, Floats]:
    """Each figure's `reliability` on held-out rows, for a model that has the `known` facts."""
    graph, bins = judge.graph, {}
    questions = EntityQuestions(judge.scorer, graph)
    if calibration.entities is not None and len(new := rows.facts[~known.contains(rows.facts)]):
        probability, missing = Probability(calibration.entities), questions.index(new)
        asked = sample_questions(missing, _affordable(model, graph))
        answers, truth = judged_answers(
            questions, asked, known, missing, SHOWN, probability.temperature
        )
        chances, first = probability(answers), np.unique(answers.rows[:, :2], True, axis=0)[1]
        bins["probability@1"] = reliability(chances[first], truth[first])
        bins[f"probability@{SHOWN}"] = reliability(chances, truth)
    if plausibility := plausibility_of(calibration):
        corrupting = calibration.thresholds is None or bool(rows.truth.all())
        if len(rows := claims(graph, rows, judge.known, corrupting)):
            chances = plausibility.judge(judge.scorer, rows.triples).chances
            bins["plausibility"] = reliability(chances, rows.truth)
    return bins


def _affordable(model: Scorer, graph: Graph) -> int:
    if len(graph.entities) > MOST_HELD_ENTITIES:  # whose blocks are large, whatever they cost
        return FEWEST_QUESTIONS
    return max(BLOCKS * model.queries_per_block, FEWEST_QUESTIONS)
