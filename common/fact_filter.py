"""Telling, within the compiled step, which candidates are known answers."""

import numpy as np
import tensorflow as tf

from common.arrays import Ints
from common.hashing import mix

BITS_PER_FACT, FEWEST_BITS, MOST_BITS = 64, 2**24, 2**30


class FactFilter:
    """A Bloom filter with one hash. It finds every fact, and mistakes up to 1 in 64 others.

    A query's answers are bits in a window that starts at the query's hash. So a look-up costs the
    same for a hub as for a leaf, and a query's candidates lie close together in memory. Past
    2 ** 24 facts, the mistakes grow.
    """

    def __init__(self, triples: Ints, entities: int) -> None:
        self._starts = int(np.clip(BITS_PER_FACT * len(triples), FEWEST_BITS, MOST_BITS))
        places = self._start(triples[:, 0], triples[:, 1]).numpy() + triples[:, 2]
        words = np.zeros((self._starts + entities) // 32 + 1, np.uint32)
        np.bitwise_or.at(words, places >> 5, np.uint32(1) << (places & 31).astype(np.uint32))
        # XLA would compile a constant into the step.
        self._words = tf.Variable(words, trainable=False)

    def holds(self, subjects: tf.Tensor, relations: tf.Tensor, candidates: tf.Tensor) -> tf.Tensor:
        """For queries of any shape, and candidates along one more axis."""
        places = self._start(subjects, relations)[..., None] + candidates
        words = tf.gather(self._words, tf.bitwise.right_shift(places, 5))
        return tf.bitwise.right_shift(words, tf.cast(places & 31, tf.uint32)) & 1 > 0

    def _start(self, subjects: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        bits = mix(subjects, [1, tf.cast(relations, tf.uint32), 2])
        return tf.cast(tf.bitwise.right_shift(bits, 1), tf.int32) % self._starts
