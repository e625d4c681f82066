"""A model's rules, by label."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.graph import Graph
from kgkeras.labels import directed_labels

if TYPE_CHECKING:
    from common.model import GraphModel


def learned_rules(
    model: "GraphModel[Any]", graph: Graph, relations: Ints | None, top: int
) -> pd.DataFrame:
    count, labels, rows = len(graph.relations), directed_labels(graph), []
    for relation in np.flatnonzero(~graph.untrained_relations) if relations is None else relations:
        for asked in (int(relation), int(relation) + count):
            rules = model.rules(asked, top)
            chains = (" → ".join(labels[step] for step in rule.steps) for rule in rules)
            rows += [(labels[asked], x, rule.weight) for x, rule in zip(chains, rules, strict=True)]
    return pd.DataFrame(rows, columns=["relation", "rule", "weight"])
