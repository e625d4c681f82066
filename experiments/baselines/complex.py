"""ComplEx."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.composable import TrilinearModel
from common.dropout import Training
from experiments.baselines.settings import ComplExArchitecture


@keras.saving.register_keras_serializable("kgkeras")
class ComplEx(TrilinearModel[ComplExArchitecture]):
    """Trouillon, Welbl, Riedel, Gaussier and Bouchard (2016): score = Re sum(e_s w_r conj(e_o)).

    A vector of `dim` numbers holds the real parts, then the imaginary ones. Besides the entity
    table it has one weight, [2R, dim]. Departures: an inverse has a vector of its own, and the
    recipes take a softmax with DURA or N3 for their logistic loss with L2.

    >>> ComplEx(entities=1000, relations=11, dim=200)(np.array([[0, 3, 7]]))
    """

    architecture_type = ComplExArchitecture

    def identity(self) -> Floats:
        return np.repeat([1.0, 0.0], self.architecture.dim // 2)

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return times(vectors, weights[:, None])

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
        return conjugate(weights)

    def pair_vectors(
        self, subjects: tf.Tensor, objects: tf.Tensor, training: Training
    ) -> tf.Tensor:
        return times(conjugate(subjects), objects)

    def cubes(self, vectors: tf.Tensor) -> tf.Tensor:
        squares = sum(map(tf.square, tf.split(vectors, 2, -1)))
        return squares * tf.sqrt(squares + 1e-12)


def times(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    (a, b), (c, d) = tf.split(first, 2, -1), tf.split(second, 2, -1)
    return tf.concat([a * c - b * d, a * d + b * c], -1)


def conjugate(vectors: tf.Tensor) -> tf.Tensor:
    return vectors * np.repeat([1.0, -1.0], vectors.shape[-1] // 2)
