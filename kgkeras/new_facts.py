"""Listing a graph's likeliest new facts, and measuring such a list."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from common.arrays import Bools, Ints
from common.completion import Completer, Completions
from common.graph import Graph
from common.index import AnswerIndex
from common.probability import Probability, temperature_of
from common.questions import EntityQuestions
from common.restatements import Restatements
from experiments.knowledge import Knowledge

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
    explain: bool,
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
    table = graph.labelled(found.triples).assign(
        **figures, **flags, **knowledge.names(found.triples)
    )
    if explain:
        from kgkeras.explanations import Explainer  # which brings numba

        table["reasons"] = Explainer(knowledge).explain(found.answers.rows)
    return table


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
    given = graph.index(graph.train, graph.valid)
    completer = Completer(questions, given, known, temperature_of(calibration.entities))
    found = completer.likeliest(
        calibration.completion,
        2 * top,  # half may be the others' mirror images
        relations or graph.targets or np.flatnonzero(~graph.untrained_relations).tolist(),
        heads,
        tails,
        questions.index(false),
        most or max(MOST_BLOCKS * questions.per_block, top),
    )
    return found.only(_unmirrored(found.triples, graph)[:top])


def _unmirrored(triples: Ints, graph: Graph) -> Ints:
    """The places of all but the second direction of a symmetric relation's facts."""
    count, facts = len(graph.relations), np.unique(graph.train.facts, axis=0)
    table = Restatements(facts, count).table
    symmetric = np.isin(
        triples[:, 1], table["relation"][table["other"] == table["relation"] + count]
    )
    turned = symmetric & (triples[:, 0] > triples[:, 2])
    statements = np.where(turned[:, None], triples[:, ::-1], triples)
    return np.flatnonzero(~pd.DataFrame(statements).duplicated())
