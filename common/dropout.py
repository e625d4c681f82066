"""Dropout that is a function of the step, so that a run can be repeated bit for bit."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from common.hashing import mix


class Training(NamedTuple):
    """What a forward pass needs in training. Inference passes None instead."""

    #: [G, B]: 1 for an example, 0 for padding.
    mask: tf.Tensor
    #: Two integers, new at every step.
    seed: tf.Tensor
    #: The type in which queries meet candidates.
    precision: tf.DType = tf.float32
    #: Takes the subjects' vectors along the earlier steps of their paths.
    approach: Callable[[tf.Tensor], tf.Tensor] | None = None
    #: [n, 3]: the facts that this step teaches. What reads the graph must not see them.
    taught: tf.Tensor | None = None

    def mean(self, values: tf.Tensor) -> tf.Tensor:
        """The mean of values [G, B] over the examples that are not padding."""
        return tf.reduce_sum(values * self.mask) / tf.reduce_sum(self.mask)


def dropout(x: tf.Tensor, rate: float, training: Training | None, place: str) -> tf.Tensor:
    """Drop elements by a hash of their position, the step's seed and the name of the `place`.

    XLA fuses the hash into the surrounding loop. On a CPU, TensorFlow's stateless generators take
    from a tenth to a half of the whole step.
    """
    if training is None or not rate:
        return x
    keys = [*tf.unstack(tf.cast(training.seed, tf.uint32)), zlib.crc32(place.encode())]
    bits = mix(tf.reshape(tf.range(tf.size(x)), tf.shape(x)), keys)
    return tf.where(bits >= int(rate * 2**32), x / (1 - rate), 0.0)
