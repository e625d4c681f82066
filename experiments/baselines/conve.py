"""ConvE."""

import keras
import numpy as np
import tensorflow as tf

from common.dot_model import DotModel
from common.dropout import Training, dropout
from common.weights import normal
from experiments.baselines.settings import KERNEL, ConvEArchitecture
from hyper_tf.norm import Moments, Norm, weighted_moments


@keras.saving.register_keras_serializable("kgkeras")
class ConvE(DotModel[ConvEArchitecture]):
    """Dettmers, Minervini, Stenetorp and Riedel (2018). The image is e_s folded, above w_r folded:

        maps = ReLU(BN(BN(image) * F))      score = ReLU(BN(flatten(maps) W)) . e_o + b_o

    The rows of the maps that see only w_r are made once for a block, which therefore shares the
    dropout of w_r and of whole maps. A batch norm follows F and W, so neither has a bias.
    """

    architecture_type = ConvEArchitecture
    has_entity_bias = True

    def create_weights(self) -> None:
        a, directed = self.architecture, 2 * self.relations
        rows, columns = 2 * a.height - KERNEL + 1, a.dim // a.height - KERNEL + 1
        features, scale = rows * columns * a.filters, (2 / (directed + a.dim)) ** 0.5
        self.relation_vectors = self.new_weight(
            "w", normal(a.relation_scale or scale, directed, a.dim)
        )
        self.filters = self.new_weight("F", normal(1 / KERNEL, KERNEL, KERNEL, a.filters))
        self.projection = self.new_weight("W", normal(features**-0.5, features, a.dim))
        self.image_norm = Norm(1, a.norm_momentum)
        self.map_norm = Norm(a.filters, a.norm_momentum)
        self.query_norm = Norm(a.dim, a.norm_momentum, a.query_gain)

    def relation_embeddings(self) -> tf.Tensor:
        return self.relation_vectors[: self.relations]

    @classmethod
    def weights_at_least(cls, architecture: ConvEArchitecture, relations: int) -> int:
        return (2 * relations + architecture.filters * architecture.dim // 2) * architecture.dim

    def query_vectors(
        self, subjects: tf.Tensor, relations: tf.Tensor, training: Training | None
    ) -> tf.Tensor:
        a, band = self.architecture, self._band()
        parts = self._strips(subjects, tf.gather(self.relation_vectors, relations), training)
        moments = None if training is None else _map_moments(parts, band, training.mask)
        scale, shift = self.map_norm.affine(*self.map_norm.track(moments))
        kept = dropout(tf.ones((tf.size(relations), a.filters)), a.map_dropout, training, "maps")
        band, columns = tf.reshape(band * scale, (band.shape[0], -1)), band.shape[1]
        shift, kept = tf.tile(shift, [columns]), tf.tile(kept, [1, columns])[:, None, None]
        sizes, h = [part.shape[2] * band.shape[1] for part in parts], 0.0
        for strips, projection in zip(parts, tf.split(self.projection, sizes), strict=True):
            maps = tf.nn.relu(tf.tensordot(strips, band, 1) + shift) * kept
            flat = tf.matmul(tf.reshape(maps, (-1, projection.shape[0])), projection)
            h += tf.reshape(flat, (-1, strips.shape[1], a.dim))
        h = dropout(h, a.hidden_dropout, training, "hidden")
        return tf.nn.relu(self.query_norm.normalise(h, training))

    def _strips(
        self, subjects: tf.Tensor, vectors: tf.Tensor, training: Training | None
    ) -> list[tf.Tensor]:
        """The pixels under each row of the maps: [G, B, rows, n], and [G, 1, ...] of w_r alone."""
        a, vectors, moments = self.architecture, vectors[:, None], None
        if training:
            pixels = tf.concat([subjects, tf.broadcast_to(vectors, tf.shape(subjects))], -1)
            moments = weighted_moments(pixels, training.mask, 1)
        scale, shift = self.image_norm.affine(*self.image_norm.track(moments))
        upper = dropout(subjects * scale + shift, a.input_dropout, training, "subject")
        lower = dropout(vectors * scale + shift, a.input_dropout, training, "relation")
        width = a.dim // a.height
        seam = tf.tile(lower[..., : (KERNEL - 1) * width], [1, upper.shape[1], 1])
        return [
            tf.stack(
                [
                    x[..., at - KERNEL * width : at]
                    for at in range(KERNEL * width, x.shape[-1] + 1, width)
                ],
                2,
            )
            for x in (tf.concat([upper, seam], -1), lower)
        ]

    def _band(self) -> tf.Tensor:
        """The convolution of one strip, as a matrix [pixels, columns, filters]."""
        a = self.architecture
        width = a.dim // a.height
        places = np.stack(
            [np.eye(width, width - KERNEL + 1, -j, np.float32) for j in range(KERNEL)]
        )
        band = tf.einsum("ijf,jxc->ixcf", self.filters, places)
        return tf.reshape(band, (KERNEL * width, -1, a.filters))


def _map_moments(parts: list[tf.Tensor], band: tf.Tensor, mask: tf.Tensor) -> Moments:
    """Each map's mean and variance over the batch, without building the maps."""
    total, gram, count = 0.0, 0.0, 0.0
    for strips, weights in zip(parts, (mask, tf.reduce_sum(mask, 1, True)), strict=True):
        weighted = tf.reshape(strips * weights[..., None, None], (-1, band.shape[0]))
        total += tf.reduce_sum(weighted, 0)
        gram += tf.matmul(weighted, tf.reshape(strips, (-1, band.shape[0])), transpose_a=True)
        count += tf.reduce_sum(weights) * strips.shape[2] * band.shape[1]
    mean = tf.einsum("p,pcf->f", total, band) / count
    mean_square = tf.reduce_sum(band * tf.tensordot(gram, band, 1), (0, 1)) / count
    return mean, tf.maximum(mean_square - tf.square(mean), 0.0)
