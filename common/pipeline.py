"""Feeding batches that NumPy makes to Keras's `fit`."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def pipeline(batch: Callable[[int], Any], first_step: int = 0) -> tf.data.Dataset:
    """Each step's `batch` in turn, endlessly: nested arrays whose shapes never change.

    `Dataset.from_generator` would make the process's allocator give back every large buffer.
    """
    first = batch(first_step)
    arrays = tf.nest.flatten(first)
    types = [tf.as_dtype(array.dtype) for array in arrays]

    def load(step: tf.Tensor) -> Any:
        tensors = tf.numpy_function(lambda i: tf.nest.flatten(batch(int(i))), [step], types)
        shaped = [tf.ensure_shape(x, array.shape) for x, array in zip(tensors, arrays, strict=True)]
        return tf.nest.pack_sequence_as(first, shaped)

    options = tf.data.Options()
    # The autotuner's thread can sleep through its cancellation, stalling fit's return a minute.
    options.autotune.enabled = False
    steps = tf.data.Dataset.counter(first_step).with_options(options)
    return steps.map(tf.autograph.experimental.do_not_convert(load)).prefetch(4)
