"""The relational tensor network's update. Under an NTN, it is the model `rtn`."""

import keras
import numpy as np
import tensorflow as tf

from common.weights import new_weight, normal
from experiments.baselines.graph_table import GraphTable

LARGEST_BLOCK = 256


@keras.saving.register_keras_serializable("kgkeras")
class RTNTable(GraphTable):
    """Hohenecker and Lukasiewicz (2017, 2020). A fact (x, r, y) moves its entity x by

        U_r tanh(x' W_r[1:k] y + V_r y)

    with k = `table_rank` slices. Every layer is one such pass, with the same weights.

    Departures: an entity takes the mean of its facts' moves at once, not one after another; and the
    vectors start as weights, which are trained along with the rest.
    """

    def create_weights(self, width: int, seed: int) -> None:
        r, k = 2 * self.relations, self.settings.table_rank
        self.tensors = new_weight(self, seed, "update_W", normal(0.1 / width, r, width, k * width))
        self.sides = new_weight(self, seed, "update_V", normal(width**-0.5, r, 1, k * width))
        self.moves = new_weight(self, seed, "update_U", normal(0.02, r, k, width))

    def messages(
        self, layer: int, own: tf.Tensor, others: tf.Tensor, relations: tf.Tensor
    ) -> tf.Tensor:
        sources, places = _in_blocks(relations, 2 * self.relations)
        x, y, asked = (
            tf.gather(own, sources),
            tf.gather(others, sources),
            tf.gather(relations, sources[:, 0]),
        )
        slopes = tf.matmul(x, tf.gather(self.tensors, asked)) + tf.gather(self.sides, asked)
        slopes = tf.reshape(slopes, (*sources.shape, -1, own.shape[-1]))
        hidden = tf.tanh(tf.reduce_sum(slopes * y[:, :, None], -1))
        moves = tf.matmul(hidden, tf.gather(self.moves, asked))
        return tf.gather(tf.reshape(moves, (-1, own.shape[-1])), places)

    def update(self, layer: int, own: tf.Tensor, mean_messages: tf.Tensor) -> tf.Tensor:
        return own + mean_messages


def _in_blocks(relations: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Edges [blocks, size] that share a relation, padded with edge 0, and each one's place."""
    edges = relations.shape[0]
    size = int(np.clip(edges // count, 1, LARGEST_BLOCK))
    order = tf.argsort(relations)
    gaps = -tf.math.unsorted_segment_sum(tf.ones_like(relations), relations, count) % size
    places = tf.range(edges) + tf.gather(
        tf.cumsum(gaps, exclusive=True), tf.gather(relations, order)
    )
    blocks = (edges + count * (size - 1)) // size
    sources = tf.scatter_nd(places[:, None], order, [blocks * size])
    return tf.reshape(sources, (blocks, size)), tf.scatter_nd(order[:, None], places, [edges])
