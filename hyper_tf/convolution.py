"""HypER's convolution and projection, by two routes that give the same result.

Inputs x are [G, B, d]. Each block has its own filters [G, taps, maps], and shifts [G, 1, maps] that
are added to its feature maps. The projection is [maps, positions, d], with
positions = d - taps + 1.
"""

import tensorflow as tf

from hyper_tf.norm import Moments


def by_convolution(
    x: tf.Tensor, filters: tf.Tensor, shifts: tf.Tensor, projection: tf.Tensor
) -> tf.Tensor:
    """Filter each example, then project its feature maps. Cheaper for blocks of one."""
    maps = tf.einsum("gaj,gbai->gbji", filters, _windows(x, filters.shape[1]))
    return tf.tensordot(maps, projection, 2) + _projected(shifts, projection)


def by_matrix(
    x: tf.Tensor, filters: tf.Tensor, shifts: tf.Tensor, projection: tf.Tensor
) -> tf.Tensor:
    """Both are linear, so for one relation they are a single d x d matrix: build that."""
    taps = filters.shape[1]
    # Tap a of a map meets the projection moved down by a rows.
    moved = tf.stack([tf.pad(projection, [[0, 0], [a, taps - 1 - a], [0, 0]]) for a in range(taps)])
    matrices = tf.tensordot(filters, moved, 2)
    return tf.matmul(x, matrices) + _projected(shifts, projection)


def _projected(shifts: tf.Tensor, projection: tf.Tensor) -> tf.Tensor:
    return tf.tensordot(shifts, tf.reduce_sum(projection, 1), 1)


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
