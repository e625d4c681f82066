"""Entity tables that pass messages along the training facts."""

import math
from typing import Any, Self

import numpy as np
import tensorflow as tf

from common.dropout import Training
from common.graph import Graph
from common.hashing import mix
from common.settings import GraphTableSettings
from common.tables import EntityTable
from experiments.baselines.hiding import visible

# The pass over all edges goes in slices, so that their messages are never whole.
FEWEST_EDGES_PER_SLICE, MOST_SLICES = 2**16, 16


class GraphTable(EntityTable):
    """In each layer an entity is updated with the mean message of its edges, inverses included.

    A subclass writes `create_weights`, `messages` and `update`. A training step samples
    `table_edges` edges of each entity that it needs, so its cost does not grow with the graph.
    Everything else reads them all.
    """

    def __init__(
        self, entities: int, relations: int, edges: int, name: str | None = None, **settings: Any
    ) -> None:
        super().__init__(entities, entities, name=name)
        self.relations, self.settings = relations, GraphTableSettings(**settings)
        #: Subjects, relations and answers. Entity i's edges begin at `starts[i]`.
        self.edges = self.add_weight((3, edges), "zeros", "int64", trainable=False, name="edges")
        self.starts = self.add_weight(
            (entities + 1,), "zeros", "int64", trainable=False, name="starts"
        )

    @classmethod
    def of(cls, graph: Graph, settings: GraphTableSettings) -> Self:
        edges, entities = graph.both_directions(graph.train.facts), len(graph.entities)
        own = settings.model_dump(include=set(GraphTableSettings.model_fields))
        table = cls(entities, len(graph.relations), len(edges), **own)
        edges = edges[np.lexsort(edges.T[::-1])]
        table.edges.assign(edges.T)
        table.starts.assign(np.searchsorted(edges[:, 0], np.arange(entities + 1)))
        return table

    def create_weights(self, width: int, seed: int) -> None:
        raise NotImplementedError

    def messages(
        self, layer: int, own: tf.Tensor, others: tf.Tensor, relations: tf.Tensor
    ) -> tf.Tensor:
        """[edges, m], from the vectors [edges, d] at their two ends."""
        raise NotImplementedError

    def update(self, layer: int, own: tf.Tensor, mean_messages: tf.Tensor) -> tf.Tensor:
        raise NotImplementedError

    def allocate(self, width: int, initializer: Any, seed: int) -> None:
        self.create_weights(width, seed)
        super().allocate(width, initializer, seed)

    def rows(self, ids: tf.Tensor, training: Training | None) -> tf.Tensor:
        return self._tree(ids, training)[0]

    def combine(self, ids: tf.Tensor, values: tf.Tensor, training: Training | None) -> tf.Tensor:
        width = values.shape[-1]
        for layer, (relations, present) in enumerate(reversed(self._tree(ids, training)[1])):
            own, others = values[..., 0, :], values[..., 1:, :]
            ends = (tf.broadcast_to(own[..., None, :], others.shape), others)
            flat = (*(tf.reshape(end, (-1, width)) for end in ends), tf.reshape(relations, [-1]))
            messages = tf.reshape(self.messages(layer, *flat), (*present.shape, -1))
            shares = present / tf.maximum(tf.reduce_sum(present, -1, keepdims=True), 1)
            mean = tf.add_n(tf.unstack(shares[..., None] * messages, axis=-2))
            values = self.update(layer, own, mean)
        return values

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.all_vectors(), ids)

    def all_vectors(self, training: Training | None = None) -> tf.Tensor:
        vectors, edges = tf.convert_to_tensor(self.kernel), tf.cast(self.edges, tf.int32)
        present = visible(tf.unstack(edges), self.relations, training)
        degrees = tf.maximum(tf.math.unsorted_segment_sum(present, edges[0], self.entities), 1)
        size = max(FEWEST_EDGES_PER_SLICE, math.ceil(edges.shape[1] / MOST_SLICES))
        for layer in range(self.settings.table_layers):
            total = 0.0
            for first in range(0, edges.shape[1], size):
                subjects, relations, answers = tf.unstack(edges[:, first : first + size])
                ends = (tf.gather(vectors, subjects), tf.gather(vectors, answers))
                messages = self.messages(layer, *ends, relations)
                messages *= present[first : first + size, None]
                total += tf.math.unsorted_segment_sum(messages, subjects, self.entities)
            vectors = self.update(layer, vectors, total / degrees[:, None])
        return vectors

    def miniature(self, relations: int) -> Self:
        return type(self)(1, relations, 1, **self.settings.model_dump())

    def get_config(self) -> dict[str, Any]:
        sizes = {"relations": self.relations, "edges": self.edges.shape[1]}
        return super().get_config() | sizes | self.settings.model_dump()

    def _tree(
        self, ids: tf.Tensor, training: Training | None
    ) -> tuple[tf.Tensor, list[tuple[tf.Tensor, tf.Tensor]]]:
        """Each layer adds an axis: an entity, then its sampled neighbours. With their edges."""
        assert training
        count, levels = self.settings.table_edges, []
        turns, keys = tf.range(count), [*tf.unstack(tf.cast(training.seed, tf.uint32)), 1]
        for _ in range(self.settings.table_layers):
            ids = ids[..., None]
            first, end = (tf.cast(tf.gather(self.starts, at), tf.int32) for at in (ids, ids + 1))
            # Evenly spaced from a random start, so that none repeats.
            start = tf.cast(tf.bitwise.right_shift(mix(ids, keys), 1), tf.int32)
            span = tf.maximum(end - first, count)
            offsets = (start % span + turns * span // count) % span
            places = tf.minimum(first + offsets, self.edges.shape[1] - 1)
            edges = tf.unstack(tf.cast(tf.gather(self.edges, places, axis=1), tf.int32))
            present = tf.where(first + offsets < end, visible(edges, self.relations, training), 0.0)
            levels.append((edges[1], present))
            ids = tf.concat([ids, tf.where(present > 0, edges[2], ids)], -1)
        return ids, levels
