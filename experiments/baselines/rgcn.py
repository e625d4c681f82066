"""R-GCN's encoder. With DistMult as the decoder, it is the model `r-gcn`."""

import keras
import numpy as np
import tensorflow as tf

from common.weights import new_weight, normal
from experiments.baselines.graph_table import GraphTable


@keras.saving.register_keras_serializable("kgkeras")
class RGCNTable(GraphTable):
    """Schlichtkrull, Kipf, Bloem, van den Berg, Titov and Welling (2018). A layer is

        h_i' = h_i W_0 + mean over edges (i, r, j) of h_j W_r        W_r = sum_b a_r[b] V_b

    with a ReLU between layers, and `table_rank` bases V_b.

    Departures: only the basis decomposition; W_0 starts as the identity; and in place of edge
    dropout, a step samples each entity's edges and hides those that it teaches.
    """

    def create_weights(self, width: int, seed: int) -> None:
        bases, self.mixes, self.bases, self.loops = self.settings.table_rank, [], [], []
        for n in range(self.settings.table_layers):
            mixes, of_bases = normal(1, 2 * self.relations, bases), (bases * width, width)
            self.mixes.append(new_weight(self, seed, f"a{n}", mixes))
            self.bases.append(new_weight(self, seed, f"V{n}", normal(0.3 / width**0.5, *of_bases)))
            self.loops.append(new_weight(self, seed, f"W{n}", lambda _: np.eye(width)))

    def messages(
        self, layer: int, own: tf.Tensor, others: tf.Tensor, relations: tf.Tensor
    ) -> tf.Tensor:
        # The bases are linear, so they can wait for the mean.
        mixes = tf.gather(self.mixes[layer], relations)
        return tf.reshape(mixes[:, :, None] * others[:, None], (others.shape[0], -1))

    def update(self, layer: int, own: tf.Tensor, mean_messages: tf.Tensor) -> tf.Tensor:
        vectors = tf.tensordot(own, self.loops[layer], 1)
        vectors += tf.tensordot(mean_messages, self.bases[layer], 1)
        return tf.nn.relu(vectors) if layer + 1 < self.settings.table_layers else vectors
