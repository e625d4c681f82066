"""Rules by label: those that the training graph bears out, and those that a model has learned."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.graph import Graph
from experiments.run_folder import RunFolder
from kgkeras.labels import chain_text

if TYPE_CHECKING:
    from common.model import GraphModel


def mined_rules(folder: RunFolder, graph: Graph, relations: Ints | None, top: int) -> pd.DataFrame:
    """The evidence's own rules or, for a run without evidence, the same mined now."""
    # numba takes half a second to import.
    from paths_tf.evidence.grounds import training_edges
    from paths_tf.evidence.rules import STRENGTHS, Rules
    from paths_tf.evidence.walk import steps_of

    if folder.has_evidence:
        rules = Rules(**folder.read_evidence()["rules"])
    else:
        rules = Rules.mine(*training_edges(graph), folder.read_config()["seed"])
    # Confidence times the facts explained, where a rule that only repeats another gets no credit.
    merits = rules.strengths[:, STRENGTHS.index("credited")] ** 2 * rules.cases
    labels, rows = graph.directed_labels, []
    for asked in _both_ways(graph, relations):
        own = rules.of(asked)
        for place in own.start + np.argsort(-merits[own], kind="stable")[:top]:
            chain = chain_text(steps_of(rules.codes[place], len(labels)), labels)
            cases = rules.cases[place]
            rows.append((labels[asked], chain, rules.hits[place] / cases, cases))
    return pd.DataFrame(rows, columns=["relation", "rule", "confidence", "support"])


def learned_rules(
    model: GraphModel[Any], graph: Graph, relations: Ints | None, top: int
) -> pd.DataFrame:
    labels = graph.directed_labels
    rows = [
        (labels[asked], chain_text(rule.steps, labels), rule.weight)
        for asked in _both_ways(graph, relations)
        for rule in model.rules(asked, top)
    ]
    return pd.DataFrame(rows, columns=["relation", "rule", "weight"])


def _both_ways(graph: Graph, relations: Ints | None) -> list[int]:
    chosen = np.flatnonzero(~graph.untrained_relations) if relations is None else relations
    return [int(own) + turn for own in chosen for turn in (0, len(graph.relations))]
