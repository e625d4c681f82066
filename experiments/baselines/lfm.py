"""The sigmoid latent factor model."""

import math

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.composable import ComposableModel
from common.dropout import Training
from common.model import Entities, Query
from experiments.baselines.settings import LFMArchitecture


@keras.saving.register_keras_serializable("kgkeras")
class LFM(ComposableModel[LFMArchitecture]):
    """Jenatton, Le Roux, Bordes and Obozinski (2012): P = sigmoid(e_s' W_r e_o + b_r).

    W_r = sum_k alpha_r[k] u_k v_k' is a sparse mix of rank-one matrices that all relations share.

    Departures: the matrices come in transposed pairs, so that a relation can be turned round; an L1
    penalty, not a bound, makes alpha sparse; and of their unigram and bigram terms only b_r is a
    weight of its own, since a constant coordinate of the entities gives the others. Its recipe
    damps the logistic loss: see `SampledSigmoid`.
    """

    architecture_type = LFMArchitecture

    def create_weights(self) -> None:
        super().create_weights()
        self.directions = self.new_weight("directions", self._direction_start)
        # One entity in N is an answer.
        start = np.full(2 * self.relations, -math.log(self.table.entities))
        self.offsets = self.new_weight("offsets", lambda _: start)

    def identity(self) -> Floats:
        return np.full(2 * self.architecture.factors, 0.5)

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        u = tf.convert_to_tensor(self.directions)
        mixed = tf.tensordot(vectors, tf.transpose(u), 1) * weights[:, None]
        return tf.tensordot(mixed, tf.roll(u, self.architecture.factors, 0), 1)

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
        return tf.roll(weights, self.architecture.factors, 1)

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        offsets = tf.gather(self.offsets, query.relations)
        return super().score(query, candidates) + offsets[:, None, None]

    def penalty(self, query: Query, answers: Entities, training: Training) -> tf.Tensor:
        sizes = tf.reduce_sum(tf.abs(tf.gather(self.relation_weights, query.relations)), 1)
        sparsity = self.architecture.sparsity * sizes[:, None]
        return super().penalty(query, answers, training) + sparsity

    def _direction_start(self, random: np.random.Generator) -> Floats:
        """Every u_k, then every v_k: near one set of axes, so that equal weights change little."""
        shape = (self.architecture.factors, self.architecture.dim)
        left, _, right = np.linalg.svd(random.normal(size=shape), full_matrices=False)
        noise = random.normal(0, 0.3 / shape[1] ** 0.5, (2, *shape))
        return np.concatenate(left @ right + noise)
