"""The one way in which functions are handed to XLA."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import tensorflow as tf


def compiled(function: Callable[..., Any]) -> Any:
    """Compiled for each new shape. Run eagerly, it gets its arrays as tensors all the same."""

    @wraps(function)
    def on_tensors(*arguments: Any) -> Any:
        return function(*(tf.constant(x) if isinstance(x, np.ndarray) else x for x in arguments))

    return tf.function(on_tensors, jit_compile=True, autograph=False)
