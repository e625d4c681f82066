"""TransE."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.composable import ComposableModel
from common.layouts import paired, per_query, products
from common.model import Entities, Query
from common.settings import ComposableArchitecture
from experiments.baselines.settings import TransEArchitecture

# Keeps the square root's gradient finite where the distance is zero.
SMALLEST_SQUARE = 1e-6


class Translation[C: ComposableArchitecture](ComposableModel[C]):
    """A relation adds its vector."""

    def identity(self) -> Floats:
        return np.zeros(self.architecture.dim)

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return vectors + weights[:, None]

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
        return -weights


@keras.saving.register_keras_serializable("kgkeras")
class TransE(Translation[TransEArchitecture]):
    """Bordes, Usunier, García-Durán, Weston and Yakhnenko (2013): score = -|e_s + w_r - e_o|.

    The `distance` is l1 or l2, or squared as in Guu, Miller and Liang. The last two are one matrix
    product. Their entities have length 1, which here is the setting `unit_entities`.
    """

    architecture_type = TransEArchitecture

    def candidate_features(self, vectors: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(vectors * vectors, -1)

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        a = self.architecture
        if a.distance == "l1":
            here, there = paired(query.vectors, candidates.vectors)
            return -a.logit_scale * tf.reduce_sum(tf.abs(here - there), -1)
        lengths = self.candidate_features(query.vectors)[..., None]
        lengths += per_query(self.features_of(candidates))
        squares = lengths - products(2 * query.vectors, candidates.vectors, query.precision)
        if a.distance == "squared":
            return -a.logit_scale * squares
        return -a.logit_scale * tf.sqrt(tf.maximum(squares, SMALLEST_SQUARE))

    @property
    def floats_per_score(self) -> int:
        return self.architecture.dim if self.architecture.distance == "l1" else 1
