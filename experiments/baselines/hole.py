"""HolE, holographic embeddings."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.composable import TrilinearModel
from common.dropout import Training
from common.settings import ComposableArchitecture
from experiments.baselines.complex import conjugate, times


@keras.saving.register_keras_serializable("kgkeras")
class HolE(TrilinearModel[ComposableArchitecture]):
    """Nickel, Rosasco and Poggio (2016): score = sum_k w_r[k] sum_i e_s[i] e_o[(i + k) mod d].

    The query is the circular convolution of e_s and w_r, which is a product of their spectra. The
    Fourier transform is a matrix here, since XLA's own can deadlock on two cores.
    """

    def create_weights(self) -> None:
        super().create_weights()
        d = self.architecture.dim
        waves, units = np.fft.rfft(np.eye(d)), np.eye(d // 2 + 1)
        self._to_spectrum = np.hstack([waves.real, waves.imag]).astype(np.float32)
        self._from_spectrum = np.fft.irfft(np.vstack([units, 1j * units]), d).astype(np.float32)

    def identity(self) -> Floats:
        return np.eye(1, self.architecture.dim)[0]

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return self._vectors(times(self._spectra(vectors), self._spectra(weights[:, None])))

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
        return tf.concat([weights[:, :1], weights[:, :0:-1]], 1)

    def pair_vectors(
        self, subjects: tf.Tensor, objects: tf.Tensor, training: Training
    ) -> tf.Tensor:
        return self._vectors(times(conjugate(self._spectra(subjects)), self._spectra(objects)))

    def _spectra(self, vectors: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(vectors, self._to_spectrum, 1)

    def _vectors(self, spectra: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(spectra, self._from_spectrum, 1)
