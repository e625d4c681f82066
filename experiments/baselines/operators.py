"""Neural LP's sparse matrices, one for each directed relation, and products with a mix of them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Ints
from common.blocks import PADDING, group_by_key
from common.dropout import Training
from common.graph import Graph
from common.index import AnswerIndex
from common.tables import EntityTable
from experiments.baselines.hiding import visible
from experiments.baselines.settings import NeuralLPSettings

SUBJECT, RELATION, ANSWER = range(3)
LONGEST_GROUP = 16
Step = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


class Sheet(NamedTuple):
    """Edges [3, size, groups] and their weights, in groups that share the column `key`.

    XLA sums a group in one vectorised loop. Scattering edge by edge, it would first store them all.
    """

    edges: tf.Tensor
    weights: tf.Tensor
    key: int

    def sums(self, first: tf.Tensor, second: tf.Tensor, count: int) -> tf.Tensor:
        """For each key, the sum over its edges of the rows that the other two columns pick."""
        left, right = (self.edges[column] for column in range(3) if column != self.key)
        terms = [
            self.weights[i, :, None] * tf.gather(first, left[i]) * tf.gather(second, right[i])
            for i in range(self.weights.shape[0])
        ]
        return tf.math.unsorted_segment_sum(tf.add_n(terms), self.edges[self.key, 0], count)


@keras.saving.register_keras_serializable("kgkeras")
class Operators(EntityTable):
    """The training facts, in the place of entity vectors."""

    has_vectors = False

    def __init__(self, entities: int, relations: int, shapes: list[Any], **kwargs: Any) -> None:
        super().__init__(entities, 1, **kwargs)
        self.relations, self._shapes = relations, shapes
        self.edges = [
            self.add_weight((3, *own), "zeros", "int64", trainable=False) for own in shapes
        ]
        self.strengths = [self.add_weight(own, "zeros", trainable=False) for own in shapes]

    @classmethod
    def of(cls, graph: Graph, settings: NeuralLPSettings) -> Self:
        edges = graph.both_directions(graph.train.facts)
        fans = AnswerIndex(edges, len(graph.entities)).counts(edges[:, 0], edges[:, 1])
        # An edge and its inverse weigh the same, so that one sheet serves both directions.
        strengths = (1.0 * fans * np.roll(fans, len(edges) // 2)) ** (-settings.hub_power / 2)
        layouts = [_grouped(edges, key) for key in (SUBJECT, RELATION)]
        table = cls(len(graph.entities), len(graph.relations), [own.shape for own in layouts])
        for key, layout in enumerate(layouts):
            table.edges[key].assign(edges.T[:, layout])
            table.strengths[key].assign(np.where(layout == PADDING, 0, strengths[layout]))
        return table

    def step(self, training: Training | None) -> Step:
        """Takes weights [entities, n] one step, each column under its mix [2R, n] of relations."""
        by_subject, by_relation = (self._sheet(key, training) for key in (SUBJECT, RELATION))

        def forward(here: tf.Tensor, mixes: tf.Tensor) -> tf.Tensor:
            # What reaches an entity comes along the inverses of its own edges.
            return by_subject.sums(tf.roll(mixes, self.relations, 0), here, self.entities)

        @tf.custom_gradient
        def trained(here: tf.Tensor, mixes: tf.Tensor) -> tuple[tf.Tensor, Any]:
            return forward(here, mixes), lambda upstream: (
                by_subject.sums(mixes, upstream, self.entities),
                by_relation.sums(here, upstream, 2 * self.relations),
            )

        return trained if training else forward

    def allocate(self, width: int, initializer: Any, seed: int) -> None:
        super().allocate(1, "zeros", seed)

    def rows(self, ids: tf.Tensor, training: Training | None) -> tf.Tensor:
        return tf.zeros_like(ids)

    def combine(self, ids: tf.Tensor, values: tf.Tensor, training: Training | None) -> tf.Tensor:
        return values

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"relations": self.relations, "shapes": self._shapes}

    def _sheet(self, key: int, training: Training | None) -> Sheet:
        edges = tf.cast(self.edges[key], tf.int32)
        weights = self.strengths[key] * visible(tf.unstack(edges), self.relations, training)
        return Sheet(edges, weights, key)


def _grouped(edges: Ints, key: int) -> Ints:
    """Edge numbers [size, groups]. Half the mean number to a key keeps the padding small."""
    mean = len(edges) / len(np.unique(edges[:, key]))
    size = int(np.clip(round(mean / 2), 3, LONGEST_GROUP))
    return group_by_key(np.arange(len(edges)), edges[:, key], size).T
