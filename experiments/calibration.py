"""Fitting the calibrated figures on validation data, and measuring how true they are."""

import numpy as np

from common.arrays import Floats, Ints
from common.completion import Completer
from common.graph import Split
from common.logistic import calibration_error
from common.plausibility import Plausibility, claims
from common.probability import Probability, judged_answers, sample_questions
from common.questions import EntityQuestions, RelationQuestions
from experiments.evaluation import Judge, plausibility_of
from experiments.run_folder import Calibration

# Each figure is fitted on about this many blocks of questions, whatever those cost.
BLOCKS, FEWEST_QUESTIONS = 6, 600
RELATION_SCORES = 50_000
SHOWN, FEWEST_CLAIMS = 10, 10


def calibrate(judge: Judge) -> Calibration:
    graph, scorer, valid = judge.graph, judge.scorer, judge.graph.aimed(judge.graph.valid)
    if not valid.truth.any():
        return Calibration()
    thresholds, fitted = judge.thresholds(), dict[str, Floats]()
    rows = claims(graph, valid, judge.known, corrupting=thresholds is None)
    if len(set(rows.truth)) == 2 and (len(rows) >= FEWEST_CLAIMS or thresholds is not None):
        plausibility = Plausibility.fit(scorer, rows, len(graph.relations), thresholds)
        fitted |= {"margin": plausibility.margin, "curve": plausibility.curve}

    entities, relations = EntityQuestions(scorer, graph), RelationQuestions(scorer, graph)
    known, most = entities.index(graph.train.facts), _affordable(entities)
    if len(missing := valid.facts[~known.contains(valid.facts)]):
        probability = Probability.fit(entities, known, entities.index(missing), most)
        of_relations = Probability.fit(
            relations,
            relations.index(graph.train.facts),
            relations.index(missing),
            RELATION_SCORES // len(graph.relations) + 1,
        )
        completer = Completer(entities, known, probability.temperature)
        fitted |= {
            "entities": probability.fitted,
            "relations": of_relations.fitted,
            "completion": completer.fit(
                missing, graph.targets or range(len(graph.relations)), most
            ),
        }
    return Calibration(thresholds, **fitted)


def calibration_errors(
    judge: Judge, calibration: Calibration, rows: Split, given: Ints
) -> dict[str, float]:
    """Expected calibration errors on held-out rows, for a model that was `given` these facts."""
    graph, errors = judge.graph, {}
    questions = EntityQuestions(judge.scorer, graph)
    known = questions.index(given)
    if calibration.entities is not None and len(new := rows.facts[~known.contains(rows.facts)]):
        probability, missing = Probability(calibration.entities), questions.index(new)
        asked = sample_questions(missing, _affordable(questions))
        answers, truth = judged_answers(
            questions, asked, known, missing, SHOWN, probability.temperature
        )
        chances, first = probability(answers), np.unique(answers.rows[:, :2], True, axis=0)[1]
        errors["probability@1"] = calibration_error(chances[first], truth[first])
        errors[f"probability@{SHOWN}"] = calibration_error(chances, truth)
    if plausibility := plausibility_of(calibration):
        corrupting = calibration.thresholds is None or bool(rows.truth.all())
        if len(rows := claims(graph, rows, judge.known, corrupting)):
            chances = plausibility.judge(judge.scorer, rows.triples).chances
            errors["plausibility"] = calibration_error(chances, rows.truth)
    return errors


def _affordable(questions: EntityQuestions) -> int:
    return max(BLOCKS * questions.per_block, FEWEST_QUESTIONS)
