"""The protocol that everything downstream of a model sees: ids in, a block of scores out."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
import tensorflow as tf

from common.arrays import Floats, Ints
from common.blocks import PADDING, group_by_key
from common.errors import require_finite
from common.model import Entities, GraphModel

FLOATS_PER_BLOCK = 2**24
MOST_QUERIES_PER_BLOCK = 512
# [blocks, block size] for scoring triples, with many and with few triples to a relation.
WIDE_BLOCKS, SINGLE_BLOCKS = (16, 128), (128, 1)


class Scorer(Protocol):
    @property
    def queries_per_block(self) -> int:
        """How many queries to pass to `score_all` at once."""

    def score_all(self, subjects: Ints, relations: Ints) -> tf.Tensor:
        """Scores [queries, entities], left on the device."""

    def score_triples(self, triples: Ints) -> Floats:
        """One score for each (subject, relation, answer)."""


class ModelScorer:
    """Scores with a model in inference mode. Call `refresh` after its weights change."""

    def __init__(self, model: GraphModel[Any]) -> None:
        self.model = model
        fitting = FLOATS_PER_BLOCK // (model.table.entities * model.floats_per_score)
        self.queries_per_block = int(np.clip(fitting // 16 * 16, 16, MOST_QUERIES_PER_BLOCK))
        self.refresh()

    def refresh(self) -> None:
        self._vectors, self._features = self._everyone()

    def score_all(self, subjects: Ints, relations: Ints) -> tf.Tensor:
        ids = subjects[:, None].astype(np.int32)
        return self._one_vs_all(ids, relations.astype(np.int32), self._vectors, self._features)

    def score_triples(self, triples: Ints) -> Floats:
        if not len(triples):
            return np.zeros(0, np.float32)
        by_route = self._by_queries if self.model.scores_everyone else self._by_blocks
        scores = by_route(triples)
        require_finite(np.isfinite(scores).all())
        return scores

    def score_groups(self, subjects: Ints, relations: Ints, answers: Ints) -> tf.Tensor:
        """Scores [G, B, C] for subjects [G, B], relations [G] and answers [G, C]."""
        ids = (own.astype(np.int32) for own in (subjects, relations, answers))
        return self._score_groups(*ids, self._vectors)

    def _by_queries(self, triples: Ints) -> Floats:
        queries, query_of = np.unique(triples[:, :2], return_inverse=True, axis=0)
        size, scores = self.queries_per_block, np.empty(len(triples), np.float32)
        by_block = pd.Series(query_of).groupby(query_of // size).indices
        for number, own in by_block.items():
            block = np.resize(queries[number * size :][:size], (size, 2))
            scores[own] = self.score_all(*block.T).numpy()[query_of[own] % size, triples[own, 2]]
        return scores

    def _by_blocks(self, triples: Ints) -> Floats:
        per_relation = len(triples) / len(np.unique(triples[:, 1]))
        blocks, size = WIDE_BLOCKS if per_relation >= 8 else SINGLE_BLOCKS
        rows = group_by_key(np.arange(len(triples)), triples[:, 1], size)
        rows = np.pad(rows, ((0, -len(rows) % blocks), (0, 0)), constant_values=PADDING)
        scores = np.empty(len(triples) + 1, np.float32)  # the last place takes the padding
        for batch in rows.reshape(-1, blocks, size):
            scores[batch] = self._score_blocks(triples[batch].astype(np.int32), self._vectors)
        return scores[:-1]

    @tf.function(jit_compile=True, autograph=False)
    def _everyone(self) -> tuple[tf.Tensor, tf.Tensor | None]:
        vectors = self.model.table.all_vectors()
        return vectors, self.model.candidate_features(vectors)

    @tf.function(jit_compile=True, autograph=False)
    def _one_vs_all(
        self, ids: tf.Tensor, relations: tf.Tensor, vectors: tf.Tensor, features: tf.Tensor | None
    ) -> tf.Tensor:
        asked = Entities(ids, tf.gather(vectors, ids))
        return self.model.one_vs_all(asked, relations, vectors, None, features)

    @tf.function(jit_compile=True, autograph=False)
    def _score_blocks(self, triples: tf.Tensor, vectors: tf.Tensor) -> tf.Tensor:
        subjects, relations, answers = tf.unstack(triples, axis=2)
        asked = Entities(subjects, tf.gather(vectors, subjects))
        query = self.model.ask(asked, relations[:, 0], None)
        return self.model.score_answers(query, Entities(answers, tf.gather(vectors, answers)))

    @tf.function(jit_compile=True, autograph=False)
    def _score_groups(
        self, subjects: tf.Tensor, relations: tf.Tensor, answers: tf.Tensor, vectors: tf.Tensor
    ) -> tf.Tensor:
        query = self.model.ask(Entities(subjects, tf.gather(vectors, subjects)), relations, None)
        return self.model.score(query, Entities(answers, tf.gather(vectors, answers)))
