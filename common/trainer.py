"""The one training step: a model, examples, an objective and an update rule."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn, Protocol

import keras
import tensorflow as tf

from common.dropout import Training, dropout
from common.errors import UserError
from common.model import Entities, GraphModel
from common.schedule import Schedule
from common.updates import DenseUpdate, Update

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


class Gradients(NamedTuple):
    loss: tf.Tensor
    #: For each field of the batch, its rows of the table [n], and their gradients [n, d].
    rows: list[tf.Tensor]
    of_rows: list[tf.Tensor]
    #: Of a loss that reads the whole table.
    of_table: tf.Tensor | None
    of_others: list[tf.Tensor | None]


class Trainer(keras.Model):
    """Trains `model` through Keras's own `compile` and `fit`, so any callback works.

    >>> trainer = Trainer(model, objective)
    >>> trainer.compile(keras.optimizers.Adam())
    >>> trainer.fit(examples.dataset(), steps_per_epoch=examples.plan.steps_per_epoch)

    Args:
        table_update: the rule for the entity table; by default the optimiser, on every row.
        entity_dropout: dropout on every entity vector that the step embeds.
        schedule: a factor on the optimiser's rate. Their product is logged as `scheduled_rate`.
        mixed_precision: multiply queries and candidates in bfloat16. All else stays in float32.
    """

    def __init__(
        self,
        model: GraphModel[Any],
        objective: Objective,
        table_update: Update | None = None,
        entity_dropout: float = 0.0,
        schedule: Schedule | None = None,
        mixed_precision: bool = False,
    ) -> None:
        super().__init__()
        self.model, self.objective, self.entity_dropout = model, objective, entity_dropout
        self.table_update = table_update or DenseUpdate()
        self.mean_loss = keras.metrics.Mean(name="loss")
        self.schedule, self.mean_rate = schedule, keras.metrics.Mean(name="scheduled_rate")
        self.precision = tf.bfloat16 if mixed_precision else tf.float32
        self.built = True

    def compile(self, optimizer: Any = "adam", jit_compile: bool = True, **kwargs: Any) -> None:
        # Keras's "auto" would turn XLA off on a machine without a GPU.
        super().compile(optimizer, jit_compile=jit_compile, **kwargs)
        self.optimizer.build(self._other_weights())
        self.table_update.prepare(self.model.table.kernel, self._other_weights(), self.optimizer)

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return [self.mean_loss, self.mean_rate] if self.schedule else [self.mean_loss]

    @property
    def state(self) -> list[keras.Variable]:
        """All that the next step depends on. Batches and dropout follow from the step's number."""
        return [*self.model.variables, *self.optimizer.variables, *self.table_update.state]

    @property
    def dense_state(self) -> list[keras.Variable]:
        """The part of it that does not grow with the entities."""
        return [*self._other_weights(), *self.optimizer.variables]

    @property
    def statistics(self) -> list[keras.Variable]:
        """Such as a batch norm's running means, which `find_gradients` may change."""
        of_table = {id(weight) for weight in self.model.table.weights}
        weights = self.model.non_trainable_weights
        return [own for own in weights if own.dtype == "float32" and id(own) not in of_table]

    @tf.autograph.experimental.do_not_convert
    def train_step(self, batch: Batch) -> dict[str, tf.Tensor]:
        return self.apply_gradients(self.find_gradients(batch))

    @tf.autograph.experimental.do_not_convert
    def test_step(self, batch: Batch) -> NoReturn:
        raise UserError(
            "A held-out loss says little of a ranking. Drop validation_data, and measure in a "
            "callback, such as common.callbacks.Validation."
        )

    def find_gradients(self, batch: Batch) -> Gradients:
        table, others = self.model.table, self._other_weights()
        training = Training(batch["mask"], batch["seed"], self.precision, taught=_taught(batch))
        fields = {name: batch[name] for name in self.objective.entity_fields}
        rows = {name: table.rows(ids, training) for name, ids in fields.items()}
        values = _gather_once(table.kernel, rows)
        with tf.GradientTape() as tape:
            tape.watch(values)
            entities = {}
            for name, ids in fields.items():
                vectors = table.combine(ids, values[name], training)
                entities[name] = Entities(
                    ids, dropout(vectors, self.entity_dropout, training, name)
                )
            loss = self.objective(self.model, batch, entities, training)
        of_rows, of_kernel, of_others = tape.gradient(loss, [values, table.kernel, others])
        # The fields stay apart: joined, their gradients fall into one loop that is not vectorised.
        used = [name for name in rows if of_rows[name] is not None]
        return Gradients(
            loss,
            [tf.reshape(rows[name], [-1]) for name in used],
            [tf.reshape(of_rows[name], (-1, table.kernel.shape[1])) for name in used],
            _dense(of_kernel),
            [*map(_dense, of_others)],
        )

    def apply_gradients(self, found: Gradients) -> dict[str, tf.Tensor]:
        touched = [*map(tf.IndexedSlices, found.of_rows, found.rows, strict=True)]
        with self._scheduled_rate():
            self.table_update.step(touched, found.of_table, found.of_others, self._other_weights())
        self.mean_loss.update_state(found.loss)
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


def _taught(batch: Batch) -> tf.Tensor:
    subjects = tf.reshape(batch["subjects"], [-1])
    queries = tf.stack([subjects, tf.repeat(batch["relations"], batch["subjects"].shape[1])], 1)
    if "positives" not in batch:
        return tf.concat([queries, tf.reshape(batch["answers"], (-1, 1))], 1)
    places, answers = tf.unstack(batch["positives"], axis=1)
    return tf.concat([tf.gather(queries, places), answers[:, None]], 1)


def _gather_once(kernel: keras.Variable, rows: Batch) -> dict[str, tf.Tensor]:
    """The values of each field's rows. A second gather would make XLA copy the table."""
    flat = [tf.reshape(ids, [-1]) for ids in rows.values()]
    parts = tf.split(tf.gather(kernel, tf.concat(flat, 0)), [ids.shape[0] for ids in flat])
    return {
        name: tf.reshape(part, (*ids.shape, -1))
        for (name, ids), part in zip(rows.items(), parts, strict=True)
    }


def _dense(gradient: tf.Tensor | tf.IndexedSlices | None) -> tf.Tensor | None:
    """Keras's optimisers square a sparse gradient without first merging its repeated rows."""
    return None if gradient is None else tf.convert_to_tensor(gradient)
