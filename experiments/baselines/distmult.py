"""DistMult, which Guu, Miller and Liang call Bilinear-Diag."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.composable import TrilinearModel
from common.settings import ComposableArchitecture


@keras.saving.register_keras_serializable("kgkeras")
class DistMult(TrilinearModel[ComposableArchitecture]):
    """Yang, Yih, He, Gao and Deng (2015): score = sum(e_s * w_r * e_o)."""

    def identity(self) -> Floats:
        return np.ones(self.architecture.dim)

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return vectors * weights[:, None]

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
        return weights
