"""The learning-rate schedule."""

from dataclasses import dataclass

import tensorflow as tf


@dataclass(frozen=True)
class Schedule:
    """A factor on the rate: a warm-up, a decay after each epoch, and a closing fall to zero.

    Keras's own schedules replace the optimiser's rate, which callbacks then cannot set.
    """

    steps_per_epoch: int = 1
    epochs: int = 1
    warmup_steps: int = 0
    epoch_decay: float = 1.0
    fade_share: float = 0.0

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        epoch = tf.cast(step // self.steps_per_epoch, tf.float32)
        step = tf.cast(step, tf.float32)
        share = tf.minimum(1.0, (step + 1) / max(self.warmup_steps, 1))
        if self.fade_share:
            remaining = 1 - step / (self.steps_per_epoch * self.epochs)
            share = tf.clip_by_value(remaining / self.fade_share, 0.0, share)
        return share * self.epoch_decay**epoch
