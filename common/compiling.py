"""The one way in which functions are handed to XLA."""

import re
from collections.abc import Callable
from functools import wraps
from logging import LogRecord
from typing import Any

import numpy as np
import tensorflow as tf

_NAMES = set[str]()


def _is_about_others(record: LogRecord) -> bool:
    """TensorFlow warns of a function that it traces often, as ours are meant to be."""
    found = re.search(r"<function (\S+) at \S+> triggered tf.function", record.getMessage())
    return not (found and found[1] in _NAMES)


tf.get_logger().addFilter(_is_about_others)


def compiled(function: Callable[..., Any]) -> Any:
    """Compiled for each new shape. Run eagerly, it gets its arrays as tensors all the same."""

    _NAMES.add(function.__qualname__)

    @wraps(function)
    def on_tensors(*arguments: Any) -> Any:
        return function(*(tf.constant(x) if isinstance(x, np.ndarray) else x for x in arguments))

    return tf.function(on_tensors, jit_compile=True, autograph=False)
