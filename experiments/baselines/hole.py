"""HolE, holographic embeddings."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.composable import TrilinearModel
from common.dropout import Training
from common.settings import ComposableArchitecture


@keras.saving.register_keras_serializable("kgkeras")
class HolE(TrilinearModel[ComposableArchitecture]):
    """Nickel, Rosasco and Poggio (2016): score = sum_k w_r[k] sum_i e_s[i] e_o[(i + k) mod d].

    The query is the circular convolution of e_s and w_r.
    """

    def identity(self) -> Floats:
        return np.eye(1, self.architecture.dim)[0]

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return self._of_spectrum(tf.signal.rfft(vectors) * tf.signal.rfft(weights)[:, None])

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
        return tf.concat([weights[:, :1], weights[:, :0:-1]], 1)

    def pair_vectors(
        self, subjects: tf.Tensor, objects: tf.Tensor, training: Training
    ) -> tf.Tensor:
        return self._of_spectrum(tf.math.conj(tf.signal.rfft(subjects)) * tf.signal.rfft(objects))

    def _of_spectrum(self, spectrum: tf.Tensor) -> tf.Tensor:
        return tf.signal.irfft(spectrum, [self.architecture.dim])
