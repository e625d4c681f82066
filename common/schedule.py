"""The learning-rate schedule."""

from dataclasses import asdict, dataclass
from typing import Any

import keras
import tensorflow as tf


@dataclass
class Schedule(keras.optimizers.schedules.LearningRateSchedule):
    """`rate`, times a warm-up, a decay after each epoch, and a closing linear fall to zero."""

    rate: float
    steps_per_epoch: int
    epochs: int
    warmup_steps: int = 0
    epoch_decay: float = 1.0
    fade_share: float = 0.0

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        epoch = tf.cast(step // self.steps_per_epoch, tf.float32)
        step = tf.cast(step, tf.float32)
        share = tf.minimum(1.0, (step + 1) / max(self.warmup_steps, 1))
        if self.fade_share:
            remaining = 1 - step / (self.steps_per_epoch * self.epochs)
            share = tf.minimum(share, remaining / self.fade_share)
        return self.rate * share * self.epoch_decay**epoch

    def get_config(self) -> dict[str, Any]:
        return asdict(self)
