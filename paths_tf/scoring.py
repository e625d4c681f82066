"""Scoring every entity as the end of a path."""

from typing import Protocol

import numpy as np
import tensorflow as tf

from common.arrays import Ints, random_stream
from common.compiling import compiled
from common.composable import ComposableModel
from common.graph import Graph
from common.model import Entities
from common.popularity import PopularityScorer
from common.scoring import ModelScorer
from paths_tf.paths import NO_STEP


class PathScorer(Protocol):
    def score_paths(self, sources: Ints, steps: Ints) -> tf.Tensor:
        """Scores [queries, entities]."""


class Composer:
    """The vectors alone: the traversal of a model that composes, step after step."""

    def __init__(self, scorer: ModelScorer) -> None:
        assert isinstance(scorer.model, ComposableModel)
        self._scorer, self._model = scorer, scorer.model

    def score_paths(self, sources: Ints, steps: Ints) -> tf.Tensor:
        here = tf.gather(self._scorer.vectors, sources[:, None])
        for column in steps.T[:-1]:
            if (column != NO_STEP).any():
                here = self._advance(here, column.astype(np.int32))
        ids, last = sources[:, None].astype(np.int32), steps[:, -1].astype(np.int32)
        return self._finish(ids, here, last, self._scorer.vectors, self._scorer.features)

    @compiled
    def _advance(self, here: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        moved = self._model.traverse(here, tf.maximum(relations, 0))
        return tf.where(relations[:, None, None] == NO_STEP, here, moved)

    @compiled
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
