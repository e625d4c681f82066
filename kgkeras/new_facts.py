"""Listing a graph's likeliest new facts, and measuring such a list."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from common.arrays import Bools, Ints
from common.completion import Completer, Completions
from common.index import AnswerIndex
from common.probability import Probability
from common.questions import EntityQuestions
from kgkeras.knowledge import Knowledge

# Each block of questions costs about the same, whatever the graph and model.
MOST_BLOCKS = 600
PRECISION_AT = (100, 1000)


def likeliest_facts(
    knowledge: Knowledge,
    top: int,
    relations: Ints | None,
    heads: Ints | None,
    tails: Ints | None,
    questions: int | None,
) -> pd.DataFrame:
    graph, fitted = knowledge.graph, knowledge.calibration.entities

    def marked(chosen: Ints | None) -> Bools:
        everyone = np.arange(len(graph.entities))
        return ~graph.untrained if chosen is None else np.isin(everyone, chosen)

    lists = (None if relations is None else relations.tolist(), marked(heads), marked(tails))
    refuted = knowledge.false_triples
    found = _complete(knowledge, knowledge.known, refuted, top, *lists, questions)
    figures = {
        "score": found.answers.scores,
        "probability": np.nan if fitted is None else Probability(fitted)(found.answers),
        "priority": found.priorities,
    }
    asked_for_untrained = heads is not None or tails is not None
    flags = knowledge.flags(found.triples) if asked_for_untrained else {}
    return graph.labelled(found.triples).assign(
        **figures, **flags, **knowledge.names(found.triples)
    )


def completion_precision(knowledge: Knowledge, missing: Ints) -> dict[str, float]:
    """How many of the first new facts are `missing` ones, when only train and valid are known."""
    graph = knowledge.graph
    given, trained = graph.train + graph.valid, ~graph.untrained
    false, top = given.triples[~given.truth], max(PRECISION_AT)
    found = _complete(knowledge, graph.index(given), false, top, None, trained, trained, None)
    hits = AnswerIndex(missing, len(graph.entities)).contains(found.triples)
    return {f"precision@{k}": float(hits[:k].sum() / k) for k in PRECISION_AT}


def _complete(
    knowledge: Knowledge,
    known: AnswerIndex,
    false: Ints,
    top: int,
    relations: Sequence[int] | None,
    heads: Bools,
    tails: Bools,
    most: int | None,
) -> Completions:
    graph, calibration = knowledge.graph, knowledge.calibration
    questions = EntityQuestions(knowledge.scorer, graph)
    fitted = calibration.entities
    completer = Completer(
        questions, known, 1 if fitted is None else Probability(fitted).temperature
    )
    return completer.likeliest(
        calibration.completion,
        top,
        relations or graph.targets or range(len(graph.relations)),
        heads,
        tails,
        questions.index(false),
        most or max(MOST_BLOCKS * questions.per_block, top),
    )
