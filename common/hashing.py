"""A small integer hash that XLA fuses into the surrounding loop."""

from collections.abc import Sequence

import tensorflow as tf

# Shifts and multipliers as in MurmurHash3's finaliser, one round for each key.
ROUNDS = ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 0x85EBCA6B))


def mix(values: tf.Tensor, keys: Sequence[tf.Tensor | int]) -> tf.Tensor:
    """32 scrambled bits for each value, under three keys that broadcast against it."""
    bits = tf.cast(values, tf.uint32)
    for key, (shift, multiplier) in zip(keys, ROUNDS, strict=True):
        bits += key
        bits = (bits ^ tf.bitwise.right_shift(bits, shift)) * multiplier
    return bits
