"""What a run knows beside its model, as every kind of answer needs it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from common.arrays import Bools, Ints
from common.graph import Graph
from common.index import AnswerIndex
from common.scoring import Scorer
from experiments.calibrated import Calibration


@dataclass(frozen=True)
class Knowledge:
    scorer: Scorer
    #: After a refit, all its rows are in train.
    graph: Graph
    calibration: Calibration

    @cached_property
    def known(self) -> AnswerIndex:
        return self.graph.index(self.graph.rows)

    @cached_property
    def false_triples(self) -> Ints:
        """Those that the data marks as false, and nowhere as true."""
        marked = self.graph.rows.triples[~self.graph.rows.truth]
        return marked[~self.known.contains(marked)]

    def untrained(self, triples: Ints) -> Bools:
        """Marks those with an entity or a relation that is in no training fact."""
        entities, relations = self.graph.untrained, self.graph.untrained_relations
        return entities[triples[:, [0, 2]]].any(axis=1) | relations[triples[:, 1]]

    def flags(self, triples: Ints) -> dict[str, Bools]:
        """The column `untrained`, for a graph that has such entities or relations."""
        if not (self.graph.untrained.any() or self.graph.untrained_relations.any()):
            return {}
        return {"untrained": self.untrained(triples)}

    def names(self, triples: Ints) -> dict[str, pd.Index]:
        if (names := self.graph.names) is None:
            return {}
        return {"head_name": names[triples[:, 0]], "tail_name": names[triples[:, 2]]}
