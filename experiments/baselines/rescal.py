"""RESCAL, which Guu, Miller and Liang call Bilinear."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.composable import ComposableModel
from common.settings import ComposableArchitecture


@keras.saving.register_keras_serializable("kgkeras")
class RESCAL(ComposableModel[ComposableArchitecture]):
    """Nickel, Tresp and Kriegel (2011): score = e_s' W_r e_o.

    They fitted it to the whole tensor by squared error. Here it takes any objective.
    """

    @classmethod
    def weights_at_least(cls, architecture: ComposableArchitecture, relations: int) -> int:
        return 2 * relations * architecture.dim**2

    def identity(self) -> Floats:
        return np.eye(self.architecture.dim)

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return tf.matmul(vectors, weights)

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
        return tf.transpose(weights, (0, 2, 1))
