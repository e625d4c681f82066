"""Scoring every entity as the end of a path."""

from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from common.arrays import Ints, random_stream
from common.composable import ComposableModel
from common.graph import Graph
from common.model import Entities
from common.popularity import PopularityScorer
from paths_tf.paths import NO_STEP


class PathScorer(Protocol):
    def score_paths(self, sources: Ints, steps: Ints) -> tf.Tensor:
        """Scores [queries, entities]."""


class Composer:
    """The vectors alone: a model's traversal, step after step. `refresh` as it learns."""

    def __init__(self, model: ComposableModel[Any]) -> None:
        self._model = model
        self.refresh()

    def refresh(self) -> None:
        self._vectors = self._model.table.all_vectors()
        self._features = self._model.candidate_features(self._vectors)

    def score_paths(self, sources: Ints, steps: Ints) -> tf.Tensor:
        here = tf.gather(self._vectors, sources[:, None])
        for column in steps.T[:-1]:
            if (column != NO_STEP).any():
                here = self._advance(here, column.astype(np.int32))
        ids, last = sources[:, None].astype(np.int32), steps[:, -1].astype(np.int32)
        return self._finish(ids, here, last, self._vectors, self._features)

    @tf.function(jit_compile=True, autograph=False)
    def _advance(self, here: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        moved = self._model.traverse(here, tf.maximum(relations, 0))
        return tf.where(relations[:, None, None] == NO_STEP, here, moved)

    @tf.function(jit_compile=True, autograph=False)
    def _finish(
        self,
        ids: tf.Tensor,
        here: tf.Tensor,
        relations: tf.Tensor,
        vectors: tf.Tensor,
        features: tf.Tensor | None,
    ) -> tf.Tensor:
        return self._model.one_vs_all(Entities(ids, here), relations, vectors, None, features)


class InDegree:
    """The baseline that learns nothing: how often an entity answers the last relation."""

    def __init__(self, graph: Graph) -> None:
        self._counts = PopularityScorer(graph, 0)
        # Ties count against an answer, so they are broken at random.
        self._jitter = random_stream(0, "ties").random(len(graph.entities), np.float32) / 2

    def score_paths(self, sources: Ints, steps: Ints) -> tf.Tensor:
        return self._counts.score_all(sources, steps[:, -1]).whole() + self._jitter
