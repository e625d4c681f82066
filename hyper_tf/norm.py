"""Batch normalisation that ignores padding, and can be folded into other weights."""

import keras
import tensorflow as tf

from common.dropout import Training

EPSILON = 1e-5  # PyTorch's. Keras's 1e-3 would swamp the variance of fresh embeddings.
Moments = tuple[tf.Tensor, tf.Tensor]


def weighted_moments(x: tf.Tensor, weights: tf.Tensor, channels: int) -> Moments:
    """Mean and variance of x [..., d], per channel or, with one channel, over all of them."""
    shares = tf.reshape(weights, (-1, 1)) / tf.reduce_sum(weights)
    x = tf.reshape(x, (-1, x.shape[-1]))

    def average(values: tf.Tensor) -> tf.Tensor:
        means = tf.reduce_sum(shares * values, 0)
        return tf.reduce_mean(means, keepdims=True) if channels == 1 else means

    mean = average(x)
    return mean, average(tf.square(x - mean))


class Norm(keras.layers.Layer):
    """Gives the scale and shift of a batch norm, for the caller to apply where it is cheapest."""

    def __init__(self, channels: int, momentum: float, gain: float = 1.0) -> None:
        super().__init__()
        self.channels, self.momentum = channels, momentum
        self.gain = self.add_weight((channels,), keras.initializers.Constant(gain), name="gain")
        self.shift = self.add_weight((channels,), "zeros", name="shift")
        self.mean = self.add_weight((channels,), "zeros", trainable=False, name="mean")
        self.variance = self.add_weight((channels,), "ones", trainable=False, name="variance")
        self.built = True

    def affine(self, mean: tf.Tensor, variance: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        scale = self.gain * tf.math.rsqrt(variance + EPSILON)
        return scale, self.shift - mean * scale

    def track(self, batch: Moments | None) -> Moments:
        """The batch's moments, which join the running ones; without a batch, the running ones."""
        if batch is None:
            return self.mean, self.variance
        for running, current in zip((self.mean, self.variance), batch, strict=True):
            running.assign(self.momentum * running + (1 - self.momentum) * current)
        return batch

    def normalise(self, x: tf.Tensor, training: Training | None) -> tf.Tensor:
        """Ordinary batch norm of x [G, B, d]."""
        batch = None if training is None else weighted_moments(x, training.mask, self.channels)
        scale, shift = self.affine(*self.track(batch))
        return x * scale + shift
