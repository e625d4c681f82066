"""Judging claimed triples, and the graph's own."""

from typing import Any

import numpy as np
import pandas as pd

from common.arrays import Floats, Ints
from common.console import say
from common.questions import in_both_directions
from experiments.evaluation import plausibility_of
from experiments.knowledge import Knowledge

Columns = dict[str, Any]


def judge_claims(knowledge: Knowledge, triples: Ints) -> pd.DataFrame:
    return pd.DataFrame(claim_figures(knowledge, triples) | knowledge.names(triples))


def claim_figures(knowledge: Knowledge, triples: Ints) -> Columns:
    scores, _, chances = _judge(knowledge, triples)
    return _figures(knowledge, triples, scores, chances)


def _figures(knowledge: Knowledge, triples: Ints, scores: Floats, chances: Floats) -> Columns:
    columns = {
        "score": scores,
        "plausibility": chances,
        "verdict": pd.arrays.BooleanArray(chances > 0.5, np.isnan(chances) | (chances == 0.5)),
        "known": knowledge.known.contains(triples),
    }
    return columns | knowledge.flags(triples)


def least_plausible(knowledge: Knowledge, top: int | None) -> pd.DataFrame:
    """Facts about an untrained entity are left out: the model has no opinion of them."""
    graph = knowledge.graph
    facts = pd.DataFrame(graph.rows.facts).drop_duplicates().to_numpy()
    facts = facts[~graph.untrained[facts[:, [0, 2]]].any(axis=1)]
    scores, margins, chances = _judge(knowledge, facts)
    order = np.argsort(margins, kind="stable")[:top]
    facts = facts[order]
    figures = _figures(knowledge, facts, scores[order], chances[order])
    judged = pd.DataFrame(figures | knowledge.names(facts))
    judged = judged.drop(columns=["known", "untrained"], errors="ignore")
    judged.insert(3, "learned", graph.index(graph.train).contains(facts))
    return graph.labelled(facts).join(judged)


def _judge(knowledge: Knowledge, triples: Ints) -> tuple[Floats, Floats, Floats]:
    """Scores, what orders them across relations, and plausibilities."""
    if plausibility := plausibility_of(knowledge.calibration):
        return plausibility.judge(knowledge.scorer, triples)
    say("The run had too few validation facts to calibrate on, so it gives scores alone.")
    scores = in_both_directions(knowledge.scorer, triples, len(knowledge.graph.relations))
    return scores[:, 0], scores.mean(axis=1), np.full(len(triples), np.nan)
