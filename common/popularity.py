"""The baseline that learns nothing: an answer scores by how often it answers the relation."""

import numpy as np
import scipy.sparse
import tensorflow as tf

from common.arrays import Floats, Ints
from common.graph import Graph
from common.score_rows import Blocks, ScoreRows, candidates_per_block


class PopularityScorer:
    def __init__(self, graph: Graph, queries_per_block: int) -> None:
        _, relations, answers = graph.both_directions(graph.train.facts).T
        shape = (2 * len(graph.relations), len(graph.entities))
        ones = np.ones(len(answers), np.float32)
        self._counts = scipy.sparse.csr_array((ones, (relations, answers)), shape)
        self.queries_per_block = queries_per_block

    def score_all(self, subjects: Ints, relations: Ints) -> ScoreRows:
        distinct, rows = np.unique(relations, return_inverse=True)
        counts, entities = self._counts[distinct], self._counts.shape[1]
        width = candidates_per_block(entities, len(relations))

        def blocks() -> Blocks:
            for first in range(0, entities, width):
                yield first, tf.gather(counts[:, first : first + width].toarray(), rows)

        return ScoreRows(blocks, lambda places: counts[rows[places[:, 0]], places[:, 1]])

    def score_triples(self, triples: Ints) -> Floats:
        return self._counts[triples[:, 1], triples[:, 2]]
