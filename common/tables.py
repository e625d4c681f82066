"""Entity tables: layers that turn entity ids into vectors."""

from typing import Any, ClassVar

import keras
import tensorflow as tf

from common.dropout import Training


class EntityTable(keras.layers.Layer):
    """Entity vectors made from the rows of one matrix, `kernel`.

    Embedding has two halves, `rows` and `combine`, so that the training step can gather the rows
    once and differentiate with respect to them alone.
    """

    #: False where the kernel is only a placeholder.
    has_vectors: ClassVar[bool] = True

    def __init__(self, entities: int, kernel_rows: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.entities, self._kernel_rows = entities, kernel_rows

    def allocate(self, width: int, initializer: Any, seed: int) -> None:
        """Create the weights. The model calls this, since it decides the width."""
        self.kernel = self.add_weight((self._kernel_rows, width), initializer, name="kernel")
        self.built = True

    def rows(self, ids: tf.Tensor, training: Training | None) -> tf.Tensor:
        """The kernel rows that these entities need."""
        raise NotImplementedError

    def combine(self, ids: tf.Tensor, values: tf.Tensor, training: Training | None) -> tf.Tensor:
        """The entities' vectors, given the values of their `rows`."""
        raise NotImplementedError

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return self.combine(ids, tf.gather(self.kernel, self.rows(ids, None)), None)

    def all_vectors(self, training: Training | None = None) -> tf.Tensor:
        return self.call(tf.range(self.entities))

    def miniature(self, relations: int) -> EntityTable:
        """A table of one entity, whose other trainable weights are as this one's would be."""
        return FreeTable(1)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "entities": self.entities}


@keras.saving.register_keras_serializable("kgkeras")
class FreeTable(EntityTable):
    """One free vector for each entity."""

    def __init__(self, entities: int, **kwargs: Any) -> None:
        super().__init__(entities, entities, **kwargs)

    def rows(self, ids: tf.Tensor, training: Training | None) -> tf.Tensor:
        return ids

    def combine(self, ids: tf.Tensor, values: tf.Tensor, training: Training | None) -> tf.Tensor:
        return values

    def all_vectors(self, training: Training | None = None) -> tf.Tensor:
        return tf.convert_to_tensor(self.kernel)


@keras.saving.register_keras_serializable("kgkeras")
class WordTable(EntityTable):
    """Each entity is the mean of its words' vectors, which all entities share.

    Assign `bags` [entities, longest] the word ids of each name, padded with -1.
    """

    def __init__(self, entities: int, words: int, longest: int, **kwargs: Any) -> None:
        super().__init__(entities, words, **kwargs)
        self.bags = self.add_weight(
            (entities, longest), "zeros", "int64", trainable=False, name="bags"
        )

    def rows(self, ids: tf.Tensor, training: Training | None) -> tf.Tensor:
        return tf.cast(tf.maximum(tf.gather(self.bags, ids), 0), tf.int32)

    def combine(self, ids: tf.Tensor, values: tf.Tensor, training: Training | None) -> tf.Tensor:
        present = tf.cast(tf.gather(self.bags, ids) >= 0, values.dtype)
        shares = present / tf.reduce_sum(present, -1, keepdims=True)
        return tf.einsum("...w,...wd->...d", shares, values)

    def all_vectors(self, training: Training | None = None) -> tf.Tensor:
        # Word by word, so that [entities, longest, width] is never whole.
        present = tf.cast(self.bags.value >= 0, tf.float32)
        total = sum(
            tf.gather(self.kernel, words) * present[:, place, None]
            for place, words in enumerate(tf.unstack(tf.maximum(self.bags, 0), axis=1))
        )
        return total / tf.reduce_sum(present, 1, keepdims=True)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "words": self._kernel_rows, "longest": self.bags.shape[1]}
