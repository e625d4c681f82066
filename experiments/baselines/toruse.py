"""TorusE."""

import math

import keras
import tensorflow as tf

from common.layouts import paired, products
from common.model import Entities, Query
from experiments.baselines.settings import TorusEArchitecture
from experiments.baselines.transe import Translation


@keras.saving.register_keras_serializable("kgkeras")
class TorusE(Translation[TorusEArchitecture]):
    """Ebisu and Ichise (2018): TransE on a torus, where only a number's fraction counts.

    With x = e_s + w_r - e_o, and a the distance from x to the nearest whole number, the score is
    -2 sum(a) for `distance` l1, -4 sum(a^2) for l2, and -sum(sin^2(pi x)) for el2. The last is a
    matrix product of points on circles.
    """

    architecture_type = TorusEArchitecture

    def candidate_features(self, vectors: tf.Tensor) -> tf.Tensor:
        angles = 2 * math.pi * vectors
        return tf.concat([tf.cos(angles), tf.sin(angles)], -1)

    def comparable(self, vectors: tf.Tensor) -> tf.Tensor:
        return self.candidate_features(vectors)

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        a = self.architecture
        if a.distance == "el2":
            here = a.logit_scale / 2 * self.candidate_features(query.vectors)
            cosines = products(here, self.features_of(candidates), query.precision)
            return cosines - a.logit_scale * a.dim / 2
        x = tf.subtract(*paired(query.vectors, candidates.vectors))
        doubled = 2 * tf.abs(x - tf.stop_gradient(tf.round(x)))
        return -a.logit_scale * tf.reduce_sum(doubled if a.distance == "l1" else doubled**2, -1)

    @property
    def floats_per_score(self) -> int:
        return 1 if self.architecture.distance == "el2" else self.architecture.dim
