"""Reductions along long rows of scores.

Each row is first folded onto itself, element by element. On a CPU, that is five to ten times as
fast as TensorFlow's own, which does not vectorise an exponential or a heap along a row.
"""

from functools import reduce

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints
from common.compiling import compiled

FOLDS = 16


@compiled
def log_sum_exp(scores: tf.Tensor, sharpness: tf.Tensor) -> tf.Tensor:
    """Of scores [rows, n] times a positive `sharpness`."""
    largest = tf.maximum(tf.reduce_max(scores, 1, keepdims=True), np.finfo(np.float32).min)
    *parts, rest = (tf.exp((part - largest) * sharpness) for part in _cut(scores))
    totals = tf.reduce_sum(tf.add_n(parts), 1) + tf.reduce_sum(rest, 1)
    return tf.math.log(totals) + largest[:, 0] * sharpness


def top_k(scores: tf.Tensor, count: int) -> tuple[Floats, Ints]:
    """Each row's largest scores, in falling order, and their places."""
    (rows, length), width = scores.shape, scores.shape[1] // FOLDS
    if rows == 1 or 8 * count > width:
        values, places = tf.math.top_k(scores, min(count, length))
        return values.numpy(), places.numpy()
    columns = tf.math.top_k(_folded_maxima(scores), count).indices.numpy()
    folds = (columns[:, None] + width * np.arange(FOLDS)[:, None]).reshape(rows, -1)
    shortlist = np.hstack([folds, np.tile(np.arange(FOLDS * width, length), (rows, 1))])
    values, places = tf.math.top_k(tf.gather(scores, shortlist, batch_dims=1), count)
    return values.numpy(), np.take_along_axis(shortlist, places.numpy(), 1)


@compiled
def _folded_maxima(scores: tf.Tensor) -> tf.Tensor:
    return reduce(tf.maximum, _cut(scores)[:-1])


def _cut(scores: tf.Tensor) -> list[tf.Tensor]:
    """Equal parts, and then what is left."""
    return tf.split(scores, [scores.shape[1] // FOLDS] * FOLDS + [scores.shape[1] % FOLDS], 1)
