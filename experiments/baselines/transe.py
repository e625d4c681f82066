"""TransE."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.model import ComposableModel, Entities, Query, per_query


@keras.saving.register_keras_serializable("kgkeras")
class TransE(ComposableModel):
    """Bordes, Usunier, García-Durán, Weston and Yakhnenko (2013): score = -|e_s + w_r - e_o|^2.

    The distance is squared, as in Guu, Miller and Liang, so that scoring is one matrix product.
    """

    def identity(self) -> Floats:
        return np.zeros(self.architecture.dim)

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return vectors + weights[:, None]

    def transposed(self, weights: Floats) -> Floats:
        return -weights

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        ends = (query.vectors, candidates.vectors)
        own, theirs = (self.architecture.logit_scale * tf.reduce_sum(x * x, -1) for x in ends)
        doubled = query._replace(vectors=2 * query.vectors)
        return super().score(doubled, candidates) - own[..., None] - per_query(theirs)
