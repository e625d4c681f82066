"""The protocol that everything downstream of a model sees: ids in, a block of scores out."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
import tensorflow as tf

from common.arrays import Floats, Ints
from common.blocks import PADDING, group_by_key
from common.compiling import compiled
from common.errors import require_finite
from common.model import Entities, GraphModel, Query
from common.progress import tracked
from common.score_rows import (
    MOST_HELD_ENTITIES,
    Blocks,
    ScoreRows,
    candidates_per_block,
    places_within,
)
from common.tables import FreeTable

FLOATS_PER_BLOCK = 2**24
MOST_QUERIES_PER_BLOCK = 512
#: On a large graph, so many share each pass over the table, which then costs arithmetic alone.
QUERIES_PER_WALK = 256
# [blocks, block size] for scoring triples, with many and with few triples to a relation.
WIDE_BLOCKS, SINGLE_BLOCKS = (16, 128), (128, 1)


class Scorer(Protocol):
    @property
    def queries_per_block(self) -> int:
        """How many queries to pass to `score_all` at once."""

    def score_all(self, subjects: Ints, relations: Ints) -> ScoreRows:
        """Scores [queries, entities], left on the device."""

    def score_triples(self, triples: Ints) -> Floats:
        """One score for each (subject, relation, answer)."""


class ModelScorer:
    """Scores with a model in inference mode. Call `refresh` after its weights change."""

    def __init__(self, model: GraphModel[Any]) -> None:
        self.model = model
        fitting = FLOATS_PER_BLOCK // (model.table.entities * model.floats_per_score)
        self.queries_per_block = int(np.clip(fitting // 16 * 16, 16, MOST_QUERIES_PER_BLOCK))
        if model.table.entities > MOST_HELD_ENTITIES and not model.scores_everyone:
            self.queries_per_block = QUERIES_PER_WALK
        self.refresh()

    def refresh(self) -> None:
        self.vectors = self.features = None  # or the old and the new would be held together
        self.vectors = self.model.table.all_vectors() if self._is_free else self._every_vector()
        self.features = self._features_of(self.vectors)

    def score_all(self, subjects: Ints, relations: Ints) -> ScoreRows:
        ids, relations = subjects[:, None].astype(np.int32), relations.astype(np.int32)
        entities = self.model.table.entities
        width = candidates_per_block(entities, len(ids) * self.model.floats_per_score)
        if width >= entities or self.model.scores_everyone:
            return ScoreRows.of(self._one_vs_all(ids, relations, self.vectors, self.features))
        return self._walked(self._ask(ids, relations, self.vectors), width)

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
        return self._score_groups(*ids, self.vectors)

    @property
    def _is_free(self) -> bool:
        """Then the vectors are the table itself, which XLA would copy."""
        return isinstance(self.model.table, FreeTable)

    def _walked(self, query: tuple[Any, ...], width: int) -> ScoreRows:
        entities = self.model.table.entities

        def scores_of(ids: Ints) -> tf.Tensor:
            return self._score_candidates(query, ids.astype(np.int32), self.vectors, self.features)

        def blocks() -> Blocks:
            for first in range(0, entities, width):
                yield first, scores_of(np.arange(first, min(first + width, entities)))

        def at(places: Ints) -> Floats:
            """By a product of a block's shape, so that it rounds as the blocks do."""
            distinct, columns = np.unique(places[:, 1], return_inverse=True)
            found = np.empty(len(places), np.float32)
            for first in range(0, len(distinct), width):
                scores = scores_of(np.resize(distinct[first : first + width], width))
                own, inside = places_within(np.column_stack([places[:, 0], columns]), first, scores)
                found[own] = tf.gather_nd(scores, inside)
            return found

        return ScoreRows(blocks, at)

    def _by_queries(self, triples: Ints) -> Floats:
        queries, query_of = np.unique(triples[:, :2], return_inverse=True, axis=0)
        size, scores = self.queries_per_block, np.empty(len(triples), np.float32)
        by_block = pd.Series(query_of).groupby(query_of // size).indices
        for number, own in tracked(by_block.items(), "scoring"):
            block = np.resize(queries[number * size :][:size], (size, 2))
            places = np.column_stack([query_of[own] % size, triples[own, 2]])
            scores[own] = self.score_all(*block.T).at(places)
        return scores

    def _by_blocks(self, triples: Ints) -> Floats:
        per_relation = len(triples) / len(np.unique(triples[:, 1]))
        blocks, size = WIDE_BLOCKS if per_relation >= 8 else SINGLE_BLOCKS
        rows = group_by_key(np.arange(len(triples)), triples[:, 1], size)
        rows = np.pad(rows, ((0, -len(rows) % blocks), (0, 0)), constant_values=PADDING)
        scores = np.empty(len(triples) + 1, np.float32)  # the last place takes the padding
        for batch in tracked(rows.reshape(-1, blocks, size), "scoring"):
            scores[batch] = self._score_blocks(triples[batch].astype(np.int32), self.vectors)
        return scores[:-1]

    @compiled
    def _every_vector(self) -> tf.Tensor:
        return self.model.table.all_vectors()

    @compiled
    def _features_of(self, vectors: tf.Tensor) -> tf.Tensor | None:
        return self.model.candidate_features(vectors)

    @compiled
    def _ask(self, ids: tf.Tensor, relations: tf.Tensor, vectors: tf.Tensor) -> tuple[Any, ...]:
        """A query's tensors."""
        return self.model.ask(Entities(ids, tf.gather(vectors, ids)), relations, None)[:3]

    @compiled
    def _score_candidates(
        self, query: tuple[Any, ...], ids: tf.Tensor, vectors: tf.Tensor, features: tf.Tensor | None
    ) -> tf.Tensor:
        own_features = None if features is None else tf.gather(features, ids)
        candidates = Entities(ids, tf.gather(vectors, ids), own_features)
        return self.model.score(Query(*query), candidates)[:, 0]

    @compiled
    def _one_vs_all(
        self, ids: tf.Tensor, relations: tf.Tensor, vectors: tf.Tensor, features: tf.Tensor | None
    ) -> tf.Tensor:
        asked = Entities(ids, tf.gather(vectors, ids))
        return self.model.one_vs_all(asked, relations, vectors, None, features)

    @compiled
    def _score_blocks(self, triples: tf.Tensor, vectors: tf.Tensor) -> tf.Tensor:
        subjects, relations, answers = tf.unstack(triples, axis=2)
        asked = Entities(subjects, tf.gather(vectors, subjects))
        query = self.model.ask(asked, relations[:, 0], None)
        return self.model.score_answers(query, Entities(answers, tf.gather(vectors, answers)))

    @compiled
    def _score_groups(
        self, subjects: tf.Tensor, relations: tf.Tensor, answers: tf.Tensor, vectors: tf.Tensor
    ) -> tf.Tensor:
        query = self.model.ask(Entities(subjects, tf.gather(vectors, subjects)), relations, None)
        return self.model.score(query, Entities(answers, tf.gather(vectors, answers)))
