"""HypER's convolution and projection, by two routes that give the same result.

Inputs x are [G, B, d]. Each block has its own filters [G, taps, maps], and shifts [G, 1, maps] that
are added to its feature maps. The projection is [d, positions, maps], with
positions = d - taps + 1.
"""

import tensorflow as tf

from hyper_tf.norm import Moments


def by_convolution(
    x: tf.Tensor, filters: tf.Tensor, shifts: tf.Tensor, projection: tf.Tensor
) -> tf.Tensor:
    """Filter each example, then project its feature maps. Cheaper for blocks of one."""
    maps = tf.einsum("gbai,gaj->gbij", _windows(x, filters.shape[1]), filters)
    return tf.einsum("gbij,oij->gbo", maps + shifts[:, None], projection)


def by_matrix(
    x: tf.Tensor, filters: tf.Tensor, shifts: tf.Tensor, projection: tf.Tensor
) -> tf.Tensor:
    """Both are linear, so for one relation they are a single d x d matrix: build that."""
    overhang = filters.shape[1] - 1
    padded = tf.pad(projection, [[0, 0], [overhang, overhang], [0, 0]])
    matrices = tf.nn.conv1d(padded, tf.transpose(filters[:, ::-1], (1, 2, 0)), 1, "VALID")
    offsets = tf.matmul(shifts, tf.reduce_sum(projection, 1), transpose_b=True)
    return tf.matmul(x, tf.transpose(matrices, (2, 0, 1)), transpose_b=True) + offsets


def map_moments(x: tf.Tensor, filters: tf.Tensor, mask: tf.Tensor) -> Moments:
    """Each feature map's mean and variance over the batch, without building the maps."""
    windows = _windows(x * mask[..., None], filters.shape[1])
    count = tf.reduce_sum(mask) * windows.shape[-1]
    gram = tf.einsum("gbai,gbci->gac", windows, windows)
    mean = tf.einsum("ga,gaj->j", tf.reduce_sum(windows, (1, 3)), filters) / count
    mean_square = tf.reduce_sum(filters * tf.matmul(gram, filters), (0, 1)) / count
    return mean, tf.maximum(mean_square - tf.square(mean), 0.0)


def _windows(x: tf.Tensor, taps: int) -> tf.Tensor:
    """What each tap sees: [G, B, taps, positions]."""
    positions = x.shape[-1] - taps + 1
    return tf.stack([x[..., tap : tap + positions] for tap in range(taps)], 2)
