"""Recipes: settings as data, adapted to a few measurements of the graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from common.arrays import Bools, Ints
from common.graph import Graph, Split
from common.settings import Task

PAIRED_FALSE_SHARE = 0.4
TYPED_SHARE = 0.9
#: More than any benchmark has.
MANY_FACTS = 500_000


@dataclass(frozen=True)
class Profile:
    """All that a recipe may know of a job. It comes from the training and validation data."""

    entities: int
    relations: int
    triples: int
    task: Task
    #: Whether the false validation triples have tails of their relation's own type.
    typed_negatives: bool
    has_words: bool
    #: The share of validation facts whose two entities are linked by a training fact.
    restated: float
    #: Whether training goes on to paths.
    paths: bool = False

    @classmethod
    def measure(cls, graph: Graph, has_words: bool) -> Self:
        valid = graph.aimed(graph.valid)
        facts, false = graph.train.facts, valid.triples[~valid.truth]
        in_range = [1, len(graph.entities)]
        typed = _among(false[:, [2, 1]] @ in_range, facts[:, [2, 1]] @ in_range)
        held_out, linked = (np.sort(x[:, [0, 2]], 1) @ in_range for x in (valid.facts, facts))
        restated = _among(held_out, linked)
        return cls(
            entities=graph.trained_entities,
            relations=len(np.unique(facts[:, 1])),
            triples=len(facts),
            task=natural_task(valid),
            typed_negatives=bool(typed.sum() > TYPED_SHARE * len(false)),
            has_words=has_words,
            restated=float(restated.sum() / max(1, len(restated))),
        )


def _among(few: Ints, many: Ints) -> Bools:
    """`np.isin` would put the many in a hash table, which takes seconds for millions."""
    return np.isin(few, many[pd.Index(many).isin(few)])


def natural_task(rows: Split) -> Task:
    """Classification where true rows are paired with false ones, and otherwise ranking."""
    paired = np.sum(~rows.truth) > PAIRED_FALSE_SHARE * len(rows)
    return "classification" if paired else "ranking"


@dataclass(frozen=True)
class Recipe:
    """Settings for any graph, the default word vectors, and changes for named benchmarks."""

    settings: Callable[[Profile], Mapping[str, Any]]
    words: str = "builtin"
    per_benchmark: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: Whether entity descriptions are used by default, where the data has some.
    descriptions: bool = False
    #: With paths, these take the place of `per_benchmark`.
    with_paths: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
