"""The model contract: score queries against candidates, in blocks that share a relation."""

from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats, random_stream
from common.dropout import Training
from common.graph import Graph
from common.settings import Architecture, ComposableArchitecture
from common.tables import EntityTable, FreeTable

A = TypeVar("A", bound=Architecture)
# Matrix products run a fifth faster at 208 columns than at 201, so zeros follow the bias.
LANES = 16


class Entities(NamedTuple):
    """Entity ids of any shape, and their vectors along one more axis."""

    ids: tf.Tensor
    vectors: tf.Tensor


class Query(NamedTuple):
    """G blocks of B questions (subject, relation, ?), with the vectors that a model made."""

    subjects: Entities
    relations: tf.Tensor
    vectors: tf.Tensor
    precision: tf.DType = tf.float32


def products(
    vectors: tf.Tensor, candidates: tf.Tensor, precision: tf.DType = tf.float32
) -> tf.Tensor:
    """Dot products of vectors [G, B, ..., d] with candidates, as [G, B, ..., C].

    The candidates belong to the batch [C, d], to each block [G, C, d] or to each query
    [G, B, C, d].
    """
    vectors, candidates = tf.cast(vectors, precision), tf.cast(candidates, precision)
    if candidates.shape.rank == 2:
        # Through einsum, XLA would transpose the scores' gradient in a pass of its own.
        flat = tf.matmul(tf.reshape(vectors, (-1, vectors.shape[-1])), candidates, transpose_b=True)
        scores = tf.reshape(flat, tf.concat([tf.shape(vectors)[:-1], tf.shape(flat)[1:]], 0))
    else:
        own, slices = "gb"[: candidates.shape.rank - 2], "k" * (vectors.shape.rank - 3)
        scores = tf.einsum(f"gb{slices}d,{own}cd->gb{slices}c", vectors, candidates)
    return tf.cast(scores, tf.float32)


def per_query(values: tf.Tensor) -> tf.Tensor:
    """Make one value per candidate ([C], [G, C] or [G, B, C]) broadcast against the scores."""
    return values[:, None] if values.shape.rank == 2 else values


class GraphModel(keras.Model, Generic[A]):
    """Base of all models. A subclass writes `create_weights` and `query_vectors`.

    Called on integer triples [n, 3], it gives their scores [n]; higher is more plausible.

    Args:
        entities: an entity table, or the number of entities for a free one.
        relations: the number of relations R. Id `r + R` asks for the head of `r`.
        seed: decides the starting weights.
        **settings: fields of the subclass's `architecture_type`.
    """

    architecture_type: ClassVar[type[Architecture]] = Architecture
    #: Whether column `dim` of the table is a bias, which query vectors meet with a constant 1.
    has_entity_bias: ClassVar[bool] = False

    def __init__(
        self,
        entities: EntityTable | int,
        relations: int,
        seed: int = 0,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(name=name)
        self.architecture: A = self.architecture_type(**settings)  # type: ignore[assignment]
        self.relations, self.seed = relations, seed
        self.table = entities if isinstance(entities, EntityTable) else FreeTable(entities)
        dim = self.architecture.dim
        width = dim + LANES - dim % LANES if self.has_entity_bias else dim
        self.table.allocate(width, self._table_start)
        self._call_seeds = keras.random.SeedGenerator(seed)
        self.create_weights()
        self.built = True

    def create_weights(self) -> None:
        raise NotImplementedError

    def query_vectors(
        self, subjects: tf.Tensor, relations: tf.Tensor, training: Training | None
    ) -> tf.Tensor:
        """From subject vectors [G, B, d] and relation ids [G], what `score` needs."""
        raise NotImplementedError

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        """Scores [G, B, C] of candidates in any of the three layouts of `products`."""
        vectors = query.vectors
        if self.has_entity_bias:
            width, dim = self.table.kernel.shape[1], self.architecture.dim
            vectors = tf.pad(vectors, [[0, 0], [0, 0], [0, width - dim]]) + tf.one_hot(dim, width)
        return products(vectors, candidates.vectors, query.precision)

    @property
    def floats_per_score(self) -> int:
        """How many numbers `score` holds for each query and candidate, to bound its memory."""
        return 1

    def penalty(self, query: Query, answers: Entities, training: Training) -> tf.Tensor:
        """A further loss for each true triple [G, B]."""
        return tf.zeros_like(training.mask)

    def adapt(self, graph: Graph, relation_text: Floats | None) -> None:
        """Take what the model needs from the training facts, and from relation names."""

    def relation_embeddings(self) -> tf.Tensor | None:
        """[R, d], for a model that has one vector for each relation."""
        return None

    def ask(self, subjects: Entities, relations: tf.Tensor, training: Training | None) -> Query:
        vectors = self.query_vectors(
            subjects.vectors[..., : self.architecture.dim], relations, training
        )
        return Query(subjects, relations, vectors, training.precision if training else tf.float32)

    def score_answers(self, query: Query, answers: Entities) -> tf.Tensor:
        """Scores [G, B] of one answer for each query."""
        candidates = Entities(answers.ids[:, :, None], answers.vectors[:, :, None])
        return self.score(query, candidates)[..., 0]

    def one_vs_all(
        self,
        subjects: Entities,
        relations: tf.Tensor,
        all_vectors: tf.Tensor,
        training: Training | None = None,
    ) -> tf.Tensor:
        """Scores [G * B, N] of every entity: for exact training, evaluation and prediction.

        The training step compiles this inline. Nested as a tf.function, its gradient would make XLA
        treat the table as a constant, and compile again at every step.
        """
        everyone = Entities(tf.range(self.table.entities), all_vectors)
        scores = self.score(self.ask(subjects, relations, training), everyone)
        return tf.reshape(scores, (-1, self.table.entities))

    def call(self, triples: tf.Tensor, training: bool = False) -> tf.Tensor:
        heads, relations, tails = tf.unstack(tf.cast(triples, tf.int32)[:, None], 3, axis=2)
        context = None
        if training:
            seed = tf.cast(self._call_seeds.next(), tf.int32)
            context = Training(tf.ones_like(heads, tf.float32), seed)
        query = self.ask(Entities(heads, self.table(heads)), relations[:, 0], context)
        return self.score_answers(query, Entities(tails, self.table(tails)))[:, 0]

    def new_weight(self, name: str, start: Callable[[np.random.Generator], Any]) -> keras.Variable:
        """A trainable weight, whose starting value is drawn from a stream of its own."""
        value = np.asarray(start(random_stream(self.seed, name)), np.float32)
        return self.add_weight(value.shape, lambda shape, dtype: value, name=name)

    def _table_start(self, shape: tuple[int, int], dtype: str) -> Floats:
        rows, dim = shape[0], self.architecture.dim
        scale = self.architecture.entity_scale or (2 / (rows + dim)) ** 0.5
        start = random_stream(self.seed, "table").standard_normal(shape, np.float32) * scale
        start[:, dim:] = 0
        return start

    def get_config(self) -> dict[str, Any]:
        return {
            "entities": keras.saving.serialize_keras_object(self.table),
            "relations": self.relations,
            "seed": self.seed,
            "name": self.name,
            **self.architecture.model_dump(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(
            **config | {"entities": keras.saving.deserialize_keras_object(config["entities"])}
        )


class ComposableModel(GraphModel[ComposableArchitecture]):
    """A model whose query vector lies in entity space, and so can take a further step.

    A subclass writes `identity`, `move` and `transposed`.
    """

    architecture_type = ComposableArchitecture

    def identity(self) -> Floats:
        """The weights of one relation that leads every vector to itself."""
        raise NotImplementedError

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """Vectors [G, B, d], after one step under each block's relation weights."""
        raise NotImplementedError

    def transposed(self, weights: Floats) -> Floats:
        """The weights that give a head query the scores that these relations give a tail query."""
        raise NotImplementedError

    def create_weights(self) -> None:
        self.relation_weights = self.new_weight("relations", self._relation_start)

    def traverse(self, vectors: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        return self.move(vectors, tf.gather(self.relation_weights, relations))

    def query_vectors(
        self, subjects: tf.Tensor, relations: tf.Tensor, training: Training | None
    ) -> tf.Tensor:
        if training and training.approach:
            subjects = training.approach(subjects)
        return self.traverse(subjects, relations)

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        scaled = self.architecture.logit_scale * query.vectors
        return super().score(query._replace(vectors=scaled), candidates)

    def relation_embeddings(self) -> tf.Tensor:
        return tf.reshape(self.relation_weights[: self.relations], (self.relations, -1))

    def tie_inverses(self) -> None:
        forward = self.relation_weights.numpy()[: self.relations]
        self.relation_weights.assign(np.concatenate([forward, self.transposed(forward)]))

    def _relation_start(self, random: np.random.Generator) -> Floats:
        identity, settings = self.identity(), self.architecture
        noise = random.normal(0, settings.relation_scale, (2 * self.relations, *identity.shape))
        return noise + settings.relation_identity * identity
