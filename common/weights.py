"""Weights whose start depends on the seed and their name alone."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from common.arrays import random_stream

Start = Callable[[np.random.Generator], Any]


def new_weight(layer: keras.layers.Layer, seed: int, name: str, start: Start) -> keras.Variable:
    value = np.asarray(start(random_stream(seed, name)), np.float32)
    return layer.add_weight(value.shape, lambda shape, dtype: value, name=name)


def normal(scale: float, *shape: int) -> Start:
    return lambda random: random.normal(0, scale, shape)
