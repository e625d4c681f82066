"""The update rule of Guu, Miller and Liang's code."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from common.updates import RowUpdate

REMEMBERED_STEPS = 2**17
OUTLIER = 3


class ClippedAdagrad(RowUpdate):
    """AdaGrad from zero on all touched weights, in place of the optimiser, whose rate it takes.

    A step over three times as long as the median so far is cut to that median. A relation counts
    as touched if it has a gradient.
    """

    def __init__(self, rate_ratio: float = 1.0, unit: bool = False, l2: float = 0.0) -> None:
        super().__init__(rate_ratio, unit)
        self.l2 = l2

    def create_state(self, others: Sequence[keras.Variable]) -> list[keras.Variable]:
        self.sums = [
            self.add_weight(w.shape, "zeros", trainable=False) for w in (self.kernel, *others)
        ]
        start = keras.initializers.Constant(np.finfo(np.float32).max)
        self.lengths = self.add_weight((REMEMBERED_STEPS,), start, trainable=False)
        return [*self.sums, self.lengths]

    def step(
        self,
        touched: list[tf.IndexedSlices],
        whole: tf.Tensor | None,
        gradients: Sequence[tf.Tensor | None],
        others: Sequence[keras.Variable],
    ) -> None:
        rows, gradient, elected = self.merge(touched, whole)
        rate = self.optimizer.learning_rate
        gradient += self.l2 * elected * tf.gather(self.kernel, rows)
        self.sums[0].value.scatter_nd_add(rows[:, None], gradient**2)
        of_rows = rate * self.rate_ratio * gradient / (tf.gather(self.sums[0], rows) ** 0.5 + 1e-8)
        of_others = []
        for weight, own, total in zip(others, gradients, self.sums[1:], strict=True):
            used = tf.reduce_any(own != 0, range(1, len(weight.shape)), keepdims=True)
            own += tf.where(used, self.l2 * weight, 0.0)
            total.assign_add(own**2)
            of_others.append(rate * own / (total**0.5 + 1e-8))
        length = tf.linalg.global_norm([of_rows, *of_others])
        median = self._median_with(length)
        factor = tf.where(length > OUTLIER * median, median / length, 1.0)
        self.subtract(rows, factor * of_rows, elected)
        for weight, change in zip(others, of_others, strict=True):
            weight.assign_sub(factor * change)
        self.optimizer.iterations.assign_add(1)

    def _median_with(self, length: tf.Tensor) -> tf.Tensor:
        """`lengths` is kept sorted, so one pass inserts. Once it is full, the median stands."""
        done, old = self.optimizer.iterations.value, self.lengths.value
        inserted = tf.minimum(old, tf.maximum(tf.pad(old[:-1], [[1, 0]]), length))
        self.lengths.assign(tf.where(done < REMEMBERED_STEPS, inserted, old))
        last = tf.minimum(done, REMEMBERED_STEPS - 1)
        return tf.reduce_mean(tf.gather(self.lengths, [last // 2, (last + 1) // 2]))
