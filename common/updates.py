"""Update rules for the entity table. The other weights use the trainer's optimiser as it is."""

from typing import Protocol

import keras
import tensorflow as tf


class TableUpdate(Protocol):
    #: The variables that carry over from step to step.
    state: list[keras.Variable]

    def prepare(self, kernel: keras.Variable, optimizer: keras.optimizers.Optimizer) -> None:
        """Create the rule's state. Its rate follows `optimizer`'s, however that changes."""

    def apply(self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None) -> None:
        """Step by the gradient of the gathered rows, which may repeat, and of the whole kernel."""


class DenseUpdate(keras.layers.Layer):
    """The trainer's kind of optimiser on every row, at `rate_ratio` times its rate."""

    def __init__(self, rate_ratio: float = 1.0) -> None:
        super().__init__()
        self.rate_ratio = rate_ratio

    def prepare(self, kernel: keras.Variable, optimizer: keras.optimizers.Optimizer) -> None:
        self._kernel = kernel
        config = optimizer.get_config()
        config["learning_rate"] = lambda: optimizer.learning_rate * self.rate_ratio
        self.optimizer = type(optimizer)(**config)
        self.optimizer.build([kernel])
        self.state = self.optimizer.variables
        self.built = True

    def apply(self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None) -> None:
        gradient = tf.zeros(self._kernel.shape) if whole is None else whole
        for part in touched:
            gradient = tf.tensor_scatter_nd_add(gradient, part.indices[:, None], part.values)
        self.optimizer.apply([gradient], [self._kernel])


class RowAdagrad(keras.layers.Layer):
    """Adagrad on the touched rows only, with one accumulator for each row.

    A step costs the same whatever the size of the table.
    """

    def __init__(self, rate_ratio: float = 1.0) -> None:
        super().__init__()
        self.rate_ratio = rate_ratio

    def prepare(self, kernel: keras.Variable, optimizer: keras.optimizers.Optimizer) -> None:
        self._kernel, self._optimizer = kernel, optimizer
        self.squares = self.add_weight(kernel.shape[:1], "zeros", trainable=False)
        self._places = self.add_weight(kernel.shape[:1], "zeros", "int64", trainable=False)
        self.state = [self.squares]
        self.built = True

    def apply(self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None) -> None:
        if whole is not None:
            raise ValueError("The loss reads the whole table, which needs DenseUpdate.")
        rows = tf.concat([part.indices for part in touched], 0)
        count = rows.shape[0]
        # Repeats of a row elect one place by overwriting each other, and sum their gradients
        # there. Unlike tf.unique, this has a static shape and needs no sort.
        self._places.value.scatter_nd_update(rows[:, None], tf.range(count, dtype=tf.int64))
        gradient = tf.zeros((count, self._kernel.shape[1]))
        for part in touched:
            places = tf.gather(self._places, part.indices)
            gradient = tf.tensor_scatter_nd_add(gradient, places[:, None], part.values)
        self.squares.value.scatter_nd_add(rows[:, None], tf.reduce_mean(gradient**2, 1))
        rate = self._optimizer.learning_rate * self.rate_ratio
        rates = rate * tf.math.rsqrt(tf.gather(self.squares, rows) + 1e-12)
        self._kernel.value.scatter_nd_sub(rows[:, None], rates[:, None] * gradient)
