"""Models whose query vector lies in entity space, and so can take a further step."""

import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.dot_model import DotModel
from common.dropout import Training
from common.model import Entities, Query
from common.settings import ComposableArchitecture


class ComposableModel[C: ComposableArchitecture](DotModel[C]):
    """A subclass writes `identity`, `move` and `transposed`.

    Unlike in most of these models' papers, a relation's inverse has weights of its own.
    """

    architecture_type = ComposableArchitecture

    def identity(self) -> Floats:
        """The weights of one relation that leads every vector to itself."""
        raise NotImplementedError

    def move(self, vectors: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """Vectors [G, B, d], after one step under each block's relation weights."""
        raise NotImplementedError

    def transposed(self, weights: tf.Tensor) -> tf.Tensor:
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

    def duals(self, query: Query, subjects: tf.Tensor, objects: tf.Tensor) -> list[tf.Tensor]:
        backwards = self.transposed(tf.gather(self.relation_weights, query.relations))
        return [query.vectors, objects, self.move(objects, backwards), subjects]

    def relation_embeddings(self) -> tf.Tensor:
        return tf.reshape(self.relation_weights[: self.relations], (self.relations, -1))

    def tie_inverses(self) -> None:
        forward = self.relation_weights[: self.relations]
        self.relation_weights.assign(tf.concat([forward, self.transposed(forward)], 0))

    def _relation_start(self, random: np.random.Generator) -> Floats:
        identity, settings = self.identity(), self.architecture
        noise = random.normal(0, settings.relation_scale, (2 * self.relations, *identity.shape))
        return noise + settings.relation_identity * identity


class TrilinearModel[C: ComposableArchitecture](ComposableModel[C]):
    """The score is also `pair_vectors` times the relation's vector, so it can rank relations."""

    def relation_factor(self, query: Query) -> tf.Tensor:
        return tf.gather(self.relation_weights, query.relations)[:, None]

    def relation_classes(self) -> tf.Tensor:
        return self.architecture.logit_scale * self.relation_weights

    def _create_relation_head(self) -> None:
        pass
