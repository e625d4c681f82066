"""The model contract: score queries against candidates, in blocks that share a relation."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints, random_stream
from common.dropout import Training
from common.layouts import products
from common.settings import Architecture
from common.space import Space
from common.tables import EntityTable, FreeTable
from common.weights import Start, new_weight

# Matrix products run a fifth faster at 208 columns than at 201, so zeros follow the bias.
LANES = 16


class Entities(NamedTuple):
    """Entity ids of any shape, and their vectors along one more axis."""

    ids: tf.Tensor
    vectors: tf.Tensor
    #: The model's `candidate_features` of these vectors, if they are at hand.
    features: tf.Tensor | None = None


class Rule(NamedTuple):
    """A chain of directed relations, and how much it counts towards the relation asked for."""

    steps: tuple[int, ...]
    weight: float


class Query(NamedTuple):
    """G blocks of B questions (subject, relation, ?), with the vectors that a model made."""

    subjects: Entities
    relations: tf.Tensor
    vectors: tf.Tensor
    precision: tf.DType = tf.float32


class GraphModel[A: Architecture](keras.Model):
    """Base of all models. A subclass writes `create_weights` and `query_vectors`.

    Called on integer triples [n, 3], it gives their scores [n]; higher is more plausible.

    Weights are made at once, so `build` has nothing to do.

    Args:
        entities: an entity table, or the number of entities for a free one.
        relations: the number of relations R. Id `r + R` asks for the head of `r`.
        seed: decides the starting weights.
        **settings: fields of the subclass's `architecture_type`.
    """

    architecture_type: ClassVar[type[Architecture]] = Architecture
    #: Whether column `dim` of the table is a bias, which query vectors meet with a constant 1.
    has_entity_bias: ClassVar[bool] = False
    #: Whether `ask` scores every entity, so that one candidate costs as much as all.
    scores_everyone: ClassVar[bool] = False
    learns_rules: ClassVar[bool] = False
    #: For a model from outside the package: its changes to the `fast` recipe and to the search.
    recipe_changes: ClassVar[Mapping[str, Any]] = {}
    search_space: ClassVar[Space] = {}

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
        self.table.allocate(width, self._table_start, seed)
        self._call_seeds = keras.random.SeedGenerator(seed)
        self._create_shared_weights()
        self.create_weights()
        self.built = True

    def _create_shared_weights(self) -> None:
        """For a base class, so that its subclasses need no call of super()."""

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

    def candidate_features(self, vectors: tf.Tensor) -> tf.Tensor | None:
        """What `score` works out of a candidate alone. Outside training, that is done once."""
        return None

    def features_of(self, candidates: Entities) -> tf.Tensor:
        cached = candidates.features
        return self.candidate_features(candidates.vectors) if cached is None else cached

    @property
    def floats_per_score(self) -> int:
        """How many numbers `score` holds for each query and candidate, to bound its memory."""
        return 1

    @classmethod
    def weights_at_least(cls, architecture: Any, relations: int) -> int:
        """How many it would have besides the entity table, to foresee a job's memory."""
        return relations * architecture.dim

    def penalty(self, query: Query, answers: Entities, training: Training) -> tf.Tensor:
        """A further loss for each true triple [G, B]."""
        return tf.zeros_like(training.mask)

    def adapt(self, facts: Ints, relation_text: Floats | None) -> None:
        """Take what the model needs from the training facts, and from relation names."""

    def relation_embeddings(self) -> tf.Tensor | None:
        """[R, d], for a model that has one vector for each relation."""
        return None

    def comparable(self, vectors: tf.Tensor) -> tf.Tensor:
        """Entity vectors in a form whose cosines tell how alike the entities are."""
        return vectors

    def rules(self, relation: int, top: int) -> list[Rule]:
        """The strongest rules for a directed relation, if the model `learns_rules`."""
        raise NotImplementedError

    def ask(self, subjects: Entities, relations: tf.Tensor, training: Training | None) -> Query:
        vectors = self.query_vectors(
            subjects.vectors[..., : self.architecture.dim], relations, training
        )
        return Query(subjects, relations, vectors, training.precision if training else tf.float32)

    def score_answers(self, query: Query, answers: Entities) -> tf.Tensor:
        """Scores [G, B] of one answer for each query."""
        candidates = Entities(answers.ids[:, :, None], answers.vectors[:, :, None])
        return self.score(query, candidates)[..., 0]

    def score_everyone(
        self, query: Query, all_vectors: tf.Tensor, all_features: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Scores [G * B, N] of every entity: for exact training, evaluation and prediction.

        The training step compiles this inline. Nested as a tf.function, its gradient would make XLA
        treat the table as a constant, and compile again at every step.
        """
        everyone = Entities(tf.range(self.table.entities), all_vectors, all_features)
        return tf.reshape(self.score(query, everyone), (-1, self.table.entities))

    def one_vs_all(
        self,
        subjects: Entities,
        relations: tf.Tensor,
        all_vectors: tf.Tensor,
        training: Training | None = None,
        all_features: tf.Tensor | None = None,
    ) -> tf.Tensor:
        query = self.ask(subjects, relations, training)
        return self.score_everyone(query, all_vectors, all_features)

    def call(self, triples: tf.Tensor, training: bool = False) -> tf.Tensor:
        heads, relations, tails = tf.unstack(tf.cast(triples, tf.int32)[:, None], 3, axis=2)
        context = None
        if training:
            seed = tf.cast(self._call_seeds.next(), tf.int32)
            context = Training(tf.ones_like(heads, tf.float32), seed)
        query = self.ask(Entities(heads, self.table(heads)), relations[:, 0], context)
        return self.score_answers(query, Entities(tails, self.table(tails)))[:, 0]

    def new_weight(self, name: str, start: Start) -> keras.Variable:
        """A trainable weight. `start` makes its first value from a NumPy generator."""
        return new_weight(self, self.seed, name, start)

    def _table_start(self, shape: tuple[int, int], dtype: str) -> Floats:
        rows, dim = shape[0], self.architecture.dim
        scale = self.architecture.entity_scale or (2 / (rows + dim)) ** 0.5
        start = random_stream(self.seed, "table").standard_normal(shape, np.float32)
        start *= scale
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
