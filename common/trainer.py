"""The one training step: a model, examples, an objective and an update rule."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

import keras
import tensorflow as tf

from common.dropout import Training, dropout
from common.model import Entities, GraphModel
from common.schedule import Schedule
from common.updates import DenseUpdate, TableUpdate

Batch = Mapping[str, tf.Tensor]


class Objective(Protocol):
    #: The fields of a batch that hold entity ids. The step embeds them.
    entity_fields: tuple[str, ...]

    def __call__(
        self,
        model: GraphModel[Any],
        batch: Batch,
        entities: Mapping[str, Entities],
        training: Training,
    ) -> tf.Tensor:
        """The loss of one batch."""


class Trainer(keras.Model):
    """Trains `model` through Keras's own `compile` and `fit`, so any callback works.

    >>> trainer = Trainer(model, objective)
    >>> trainer.compile(keras.optimizers.Adam())
    >>> trainer.fit(examples.dataset(), steps_per_epoch=examples.plan.steps_per_epoch)

    Args:
        table_update: the rule for the entity table; by default the optimiser, on every row.
        entity_dropout: dropout on every entity vector that the step embeds.
        schedule: a factor on the optimiser's rate. Their product is logged as `scheduled_rate`.
    """

    def __init__(
        self,
        model: GraphModel[Any],
        objective: Objective,
        table_update: TableUpdate | None = None,
        entity_dropout: float = 0.0,
        schedule: Schedule | None = None,
    ) -> None:
        super().__init__()
        self.model, self.objective, self.entity_dropout = model, objective, entity_dropout
        self.table_update = table_update or DenseUpdate()
        self.mean_loss = keras.metrics.Mean(name="loss")
        self.schedule, self.mean_rate = schedule, keras.metrics.Mean(name="scheduled_rate")
        self.built = True

    def compile(self, optimizer: Any = "adam", jit_compile: bool = True, **kwargs: Any) -> None:
        # Keras's "auto" would turn XLA off on a machine without a GPU.
        super().compile(optimizer, jit_compile=jit_compile, **kwargs)
        self.optimizer.build(self._other_weights())
        self.table_update.prepare(self.model.table.kernel, self.optimizer)

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return [self.mean_loss, self.mean_rate] if self.schedule else [self.mean_loss]

    @tf.autograph.experimental.do_not_convert
    def train_step(self, batch: Batch) -> dict[str, tf.Tensor]:
        table, others = self.model.table, self._other_weights()
        training = Training(batch["mask"], batch["seed"])
        fields = {name: batch[name] for name in self.objective.entity_fields}
        ids = tf.concat([tf.reshape(field, [-1]) for field in fields.values()], 0)
        rows = table.rows(ids)
        # One gather, outside the tape: a second one would make XLA copy the table.
        values = tf.gather(table.kernel, rows)
        with tf.GradientTape() as tape:
            tape.watch(values)
            vectors = dropout(table.combine(ids, values), self.entity_dropout, training, "entities")
            parts = tf.split(vectors, [field.shape.num_elements() for field in fields.values()])
            entities = {
                name: Entities(field, tf.reshape(part, (*field.shape, -1)))
                for (name, field), part in zip(fields.items(), parts, strict=True)
            }
            loss = self.objective(self.model, batch, entities, training)
        of_rows, of_kernel, of_others = tape.gradient(loss, [values, table.kernel, others])
        touched = tf.IndexedSlices(
            tf.reshape(of_rows, (-1, values.shape[-1])), tf.reshape(rows, [-1])
        )
        with self._scheduled_rate():
            self.table_update.apply(touched, _dense(of_kernel))
            self.optimizer.apply([_dense(gradient) for gradient in of_others], others)
        self.mean_loss.update_state(loss)
        return {metric.name: metric.result() for metric in self.metrics}

    def call(self, triples: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.model(triples, training=training)

    def save(self, *args: Any, **kwargs: Any) -> None:
        """Save the model alone, which is what `ModelCheckpoint` is wanted for."""
        self.model.save(*args, **kwargs)

    @contextmanager
    def _scheduled_rate(self) -> Iterator[None]:
        if not self.schedule:
            yield
            return
        base = tf.convert_to_tensor(self.optimizer.learning_rate)
        self.optimizer.learning_rate = base * self.schedule(self.optimizer.iterations)
        self.mean_rate.update_state(self.optimizer.learning_rate)
        yield
        self.optimizer.learning_rate = base

    def _other_weights(self) -> list[keras.Variable]:
        kernel = self.model.table.kernel
        return [weight for weight in self.model.trainable_weights if weight is not kernel]


def _dense(gradient: tf.Tensor | tf.IndexedSlices | None) -> tf.Tensor | None:
    """Keras's optimisers square a sparse gradient without first merging its repeated rows."""
    return None if gradient is None else tf.convert_to_tensor(gradient)
