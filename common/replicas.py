"""The training step on several devices: each finds its share's gradient, and all apply the mean.

Every replica is a plain `Trainer` with variables of its own, so XLA compiles both halves of its
step, and all else reads an ordinary model. Mirrored variables would allow neither.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import keras
import tensorflow as tf

from common.callbacks import Logs
from common.compiling import compiled
from common.examples import Examples
from common.pipeline import pipeline
from common.team import Order, Team
from common.trainer import Batch, Gradients, Trainer


class Replicas(keras.callbacks.Callback):
    """One worker's `trainers`, one on each of its devices.

    The chief passes this as the last callback of its first trainer's `fit`, over `dataset`. The
    other workers `obey`.
    """

    def __init__(self, team: Team, trainers: Sequence[Trainer]) -> None:
        super().__init__()
        self._team, self.trainers = team, trainers
        self._finding = [compiled(own.find_gradients) for own in trainers]
        self._applying = [compiled(own.apply_gradients) for own in trainers]
        trainers[0].train_function = self._lead_steps

    def dataset(self, examples: Examples, first_step: int) -> tf.data.Dataset:
        """Only this worker's shares are made."""
        team = self._team

        def shares(step: int) -> dict[str, Any]:
            return {str(own): examples.batch(step * team.size + own) for own in team.own}

        return pipeline(shares, first_step)

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        """Callbacks run on the chief alone, and may have changed its rate or its relations."""
        with self._team.ordering(Order.SHARE_DENSE):
            self.share_state(with_table=False)

    def obey(self, order: Order, batches: Iterator[Any]) -> None:
        if order == Order.TRAIN:
            self._steps(batches)
        else:
            self.share_state(with_table=False)

    @tf.function(autograph=False)
    def share_state(self, with_table: bool) -> None:
        states = [own.state if with_table else own.dense_state for own in self.trainers]
        for kind in ("float32", "int64"):  # one exchange takes one type
            copies = [[own for own in state if own.dtype == kind] for state in states]
            values = self._team.of_chief([[*map(tf.convert_to_tensor, own)] for own in copies])
            for copy, value in zip(chain(*copies), chain(*values), strict=True):
                copy.assign(value)

    def _lead_steps(self, batches: Iterator[Any]) -> Logs:
        with self._team.ordering(Order.TRAIN):
            return self._steps(batches)

    def _steps(self, batches: Iterator[Any]) -> Logs:
        for _ in range(self.trainers[0].steps_per_execution):
            logs = self._step(next(batches))
        return logs

    @tf.function(autograph=False)
    def _step(self, shares: dict[str, Batch]) -> Logs:
        team, found, logs = self._team, [], []
        for place, trainer in enumerate(self.trainers):
            with tf.device(team.devices[place]):
                gradients = self._finding[place](shares[str(team.own[place])])
                found.append((gradients, [*map(tf.convert_to_tensor, trainer.statistics)]))
        for place, (gradients, statistics) in enumerate(team.run(self._averaged, found)):
            with tf.device(team.devices[place]):
                for variable, mean in zip(self.trainers[place].statistics, statistics, strict=True):
                    variable.assign(mean)
                logs.append(self._applying[place](gradients))
        return logs[0]

    def _averaged(self, found: tuple[Gradients, list[tf.Tensor]]) -> Any:
        """Exchanges all that is dense as one vector, the rows' ids, and their gradients."""
        context, size, (gradients, _) = tf.distribute.get_replica_context(), self._team.size, found
        dense = (gradients._replace(rows=[], of_rows=[]), found[1])
        parts = [own for own in tf.nest.flatten(dense) if own is not None]
        total = context.all_reduce("SUM", tf.concat([tf.reshape(own, [-1]) for own in parts], 0))
        means = iter(tf.split(total / size, [own.shape.num_elements() for own in parts]))
        averaged, statistics = tf.nest.map_structure(
            lambda own: None if own is None else tf.reshape(next(means), own.shape), dense
        )

        def gathered(own: tf.Tensor) -> list[tf.Tensor]:
            every = context.all_gather(own, 0)
            return [tf.ensure_shape(every, (size * own.shape[0], *own.shape[1:]))]

        if gradients.rows:
            rows = gathered(tf.cast(tf.concat(gradients.rows, 0), tf.int64))
            of_rows = gathered(tf.concat(gradients.of_rows, 0) / size)
            averaged = averaged._replace(rows=rows, of_rows=of_rows)
        return averaged, statistics
