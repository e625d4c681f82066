"""Models whose score is a query vector times the answer's, and their further losses."""

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints
from common.dropout import Training
from common.layouts import products
from common.model import Entities, GraphModel, Query
from common.settings import DotArchitecture

EXCLUDED = -1e9
# Lets the relation head learn at the rate that suits the other weights.
HEAD_GAIN = 10


class DotModel[D: DotArchitecture](GraphModel[D]):
    """Adds three losses for each fact, each weighted by the setting of its name.

    - `n3` (Lacroix, Usunier and Obozinski, 2018): the sum of |x|^3 over the score's `factors`.
    - `dura` (Zhang, Cai and Wang, 2020): the squared lengths of the query and the answer.
    - `relation_prediction` (Chen, Minervini, Riedel and Stenetorp, 2021): a softmax that tells a
      pair's relation from others. Only a `TrilinearModel` does so by its own scores, as they did.
      Any other has a head for it, which teaches the entity vectors alone.
    """

    architecture_type = DotArchitecture

    def _create_shared_weights(self) -> None:
        shape = (2 * self.relations,)
        self.relation_counts = self.add_weight(shape, "ones", trainable=False, name="counts")
        if self.architecture.relation_prediction:
            self._create_relation_head()

    def adapt(self, facts: Ints, relation_text: Floats | None) -> None:
        counts = np.bincount(facts[:, 1], minlength=self.relations)
        self.relation_counts.assign(np.tile(counts, 2))

    def penalty(self, query: Query, answers: Entities, training: Training) -> tf.Tensor:
        a, total = self.architecture, super().penalty(query, answers, training)
        subjects, objects = query.subjects.vectors[..., : a.dim], answers.vectors[..., : a.dim]
        if a.n3:
            cubes = sum(map(self.cubes, (self.relation_factor(query), subjects, objects)))
            total += a.n3 * tf.reduce_sum(cubes, -1)
        if a.dura:
            squares = sum(map(tf.square, self.duals(query, subjects, objects)))
            total += a.dura * tf.reduce_sum(squares, -1)
        if a.relation_prediction:
            pairs = self.pair_vectors(subjects, objects, training)
            total += a.relation_prediction * self._relation_loss(pairs, query.relations)
        return total

    def relation_factor(self, query: Query) -> tf.Tensor:
        """N3's third factor. The query stands in where the relation is no vector of the product."""
        return query.vectors

    def cubes(self, vectors: tf.Tensor) -> tf.Tensor:
        return tf.abs(vectors) * tf.square(vectors)

    def duals(self, query: Query, subjects: tf.Tensor, objects: tf.Tensor) -> list[tf.Tensor]:
        """The vectors whose product is the score, in each way that it can be written so."""
        return [query.vectors, objects]

    def pair_vectors(
        self, subjects: tf.Tensor, objects: tf.Tensor, training: Training
    ) -> tf.Tensor:
        """What `relation_classes` multiply to give a pair's logit for each relation."""
        return subjects * objects

    def relation_classes(self) -> tf.Tensor:
        """[2R, d]. A head of its own spares the model a query for every relation."""
        return HEAD_GAIN * self.relation_head

    def _create_relation_head(self) -> None:
        shape = (2 * self.relations, self.architecture.dim)
        self.relation_head = self.new_weight("relation_head", lambda _: np.zeros(shape))

    def _relation_loss(self, pairs: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        classes = self.relation_classes()
        if self.architecture.relation_rivals == "all":
            logits = products(pairs, classes)
            own = tf.one_hot(relations, classes.shape[0])[:, None]
        else:
            logits = products(pairs, tf.gather(classes, relations))
            logits -= tf.math.log(tf.gather(self.relation_counts, relations))
            own = tf.eye(relations.shape[0])[:, None]
            is_repeat = (relations[:, None, None] == relations) & (own == 0)
            logits = tf.where(is_repeat, EXCLUDED, logits)
        return tf.reduce_logsumexp(logits, -1) - tf.reduce_sum(own * logits, -1)
