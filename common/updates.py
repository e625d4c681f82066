"""Update rules. They differ in how they treat the entity table."""

from collections.abc import Sequence

import keras
import tensorflow as tf

BETAS = (0.9, 0.999)


class Update(keras.layers.Layer):
    """The table moves at `rate_ratio` times the optimiser's rate, however that changes.

    With `unit`, its rows are then put back to length 1.
    """

    def __init__(self, rate_ratio: float = 1.0, unit: bool = False) -> None:
        super().__init__()
        self.rate_ratio, self.unit = rate_ratio, unit

    def prepare(
        self,
        kernel: keras.Variable,
        others: Sequence[keras.Variable],
        optimizer: keras.optimizers.Optimizer,
    ) -> None:
        self.kernel, self.optimizer = kernel, optimizer
        #: The variables that carry over from step to step.
        self.state = self.create_state(others)
        self.built = True

    def create_state(self, others: Sequence[keras.Variable]) -> list[keras.Variable]:
        raise NotImplementedError

    def step(
        self,
        touched: list[tf.IndexedSlices],
        whole: tf.Tensor | None,
        gradients: Sequence[tf.Tensor | None],
        others: Sequence[keras.Variable],
    ) -> None:
        """The table's gradient is that of the gathered rows, which may repeat, plus `whole`."""
        if touched or whole is not None:
            self.step_table(touched, whole)
        self.optimizer.apply(gradients, others)

    def step_table(self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None) -> None:
        raise NotImplementedError


class DenseUpdate(Update):
    """The trainer's kind of optimiser, on every row."""

    def create_state(self, others: Sequence[keras.Variable]) -> list[keras.Variable]:
        config = self.optimizer.get_config()
        config["learning_rate"] = lambda: self.optimizer.learning_rate * self.rate_ratio
        self.table_optimizer = type(self.optimizer)(**config)
        self.table_optimizer.build([self.kernel])
        return self.table_optimizer.variables

    def step_table(self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None) -> None:
        gradient = tf.zeros(self.kernel.shape) if whole is None else whole
        for part in touched:
            gradient = tf.tensor_scatter_nd_add(gradient, part.indices[:, None], part.values)
        self.table_optimizer.apply([gradient], [self.kernel])
        if self.unit:
            self.kernel.assign(tf.math.l2_normalize(self.kernel, 1))


class RowUpdate(Update):
    """Changes the touched rows only, so that a step costs the same for a table of any size."""

    def prepare(
        self,
        kernel: keras.Variable,
        others: Sequence[keras.Variable],
        optimizer: keras.optimizers.Optimizer,
    ) -> None:
        self._places = self.add_weight(kernel.shape[:1], "zeros", "int64", trainable=False)
        super().prepare(kernel, others, optimizer)

    def merge(
        self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Rows [n], their gradients [n, d], and [n, 1] a 1 at the one place that has a row's."""
        if whole is not None:
            raise ValueError("The loss reads the whole table, which needs DenseUpdate.")
        rows = tf.concat([part.indices for part in touched], 0)
        every = tf.range(rows.shape[0], dtype=tf.int64)
        # Repeats of a row elect one place by overwriting each other, and sum their gradients
        # there. Unlike tf.unique, this has a static shape and needs no sort.
        self._places.value.scatter_nd_update(rows[:, None], every)
        gradient = tf.zeros((rows.shape[0], self.kernel.shape[1]))
        for part in touched:
            places = tf.gather(self._places, part.indices)
            gradient = tf.tensor_scatter_nd_add(gradient, places[:, None], part.values)
        return rows, gradient, tf.cast(tf.gather(self._places, rows) == every, tf.float32)[:, None]

    def subtract(self, rows: tf.Tensor, changes: tf.Tensor, elected: tf.Tensor) -> None:
        if self.unit:
            old = tf.gather(self.kernel, rows)
            changes = elected * (old - tf.math.l2_normalize(old - changes, 1))
        self.kernel.value.scatter_nd_sub(rows[:, None], changes)


class RowAdagrad(RowUpdate):
    """Adagrad with one accumulator for each row."""

    def create_state(self, others: Sequence[keras.Variable]) -> list[keras.Variable]:
        self.squares = self.add_weight(self.kernel.shape[:1], "zeros", trainable=False)
        return [self.squares]

    def step_table(self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None) -> None:
        rows, gradient, elected = self.merge(touched, whole)
        self.squares.value.scatter_nd_add(rows[:, None], tf.reduce_mean(gradient**2, 1))
        rate = self.optimizer.learning_rate * self.rate_ratio
        rates = rate * tf.math.rsqrt(tf.gather(self.squares, rows) + 1e-12)
        self.subtract(rows, rates[:, None] * gradient, elected)


class RowAdam(RowUpdate):
    """Adam, whose moments for a row move only in the steps that touch it."""

    def create_state(self, others: Sequence[keras.Variable]) -> list[keras.Variable]:
        self.moments = [self.add_weight(self.kernel.shape, "zeros", trainable=False) for _ in BETAS]
        self.touches = self.add_weight(self.kernel.shape[:1], "zeros", trainable=False)
        return [*self.moments, self.touches]

    def step_table(self, touched: list[tf.IndexedSlices], whole: tf.Tensor | None) -> None:
        rows, gradient, elected = self.merge(touched, whole)
        self.touches.value.scatter_nd_add(rows[:, None], elected[:, 0])
        touches, unbiased = tf.gather(self.touches, rows)[:, None], []
        for moment, beta, new in zip(self.moments, BETAS, (gradient, gradient**2), strict=True):
            change = elected * (1 - beta) * (new - tf.gather(moment, rows))
            moment.value.scatter_nd_add(rows[:, None], change)
            unbiased.append(tf.gather(moment, rows) / (1 - beta**touches))
        rate = self.optimizer.learning_rate * self.rate_ratio
        self.subtract(rows, elected * rate * unbiased[0] / (unbiased[1] ** 0.5 + 1e-12), elected)
