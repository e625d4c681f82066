"""HypER and HypER+."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints
from common.dot_model import DotModel
from common.dropout import Training, dropout
from common.layouts import per_query
from common.model import Entities, Query
from common.weights import normal
from hyper_tf.convolution import by_convolution, by_matrix, map_moments
from hyper_tf.norm import Norm, weighted_moments
from hyper_tf.settings import HypERArchitecture

#: So many are convolved in less time than it takes to prepare the relations' matrices.
FEW_EXAMPLES = 256


@keras.saving.register_keras_serializable("kgkeras")
class HypER(DotModel[HypERArchitecture]):
    """Balažević, Allen and Hospedales (2019), and Magangane's (2020) HypER+.

    A hypernetwork turns the relation's vector into 1-D filters, which run over the subject:

        F = reshape(w_r H + c)      h = flatten(BN(BN(e_s) * F)) W + c'
        score = ReLU(BN(h)) . e_o + b_o

    HypER+ normalises w_r and applies dropout to it, has no last BN, and moves the hidden dropout
    behind the ReLU. Each of these is a field of `HypERArchitecture`.

    >>> HypER(entities=1000, relations=11)(np.array([[0, 3, 7]]))
    """

    architecture_type = HypERArchitecture
    has_entity_bias = True

    def create_weights(self) -> None:
        a, d, directed = self.architecture, self.architecture.dim, 2 * self.relations
        positions = d - a.filter_length + 1
        features = a.filters * positions

        def uniform(name: str, fan_in: float, *shape: int) -> keras.Variable:
            return self.new_weight(name, lambda random: random.uniform(-1, 1, shape) / fan_in**0.5)

        if a.bias_start:
            kernel = self.table.kernel
            kernel.assign(kernel + a.bias_start * tf.one_hot(d, kernel.shape[1]))
        relation_scale = a.relation_scale or (2 / (directed + d)) ** 0.5
        self.relation_vectors = self.new_weight("w", normal(relation_scale, directed, d))
        self.hypernetwork = uniform("H", d, d, a.filter_length, a.filters)
        self.filter_bias = uniform("c", d, a.filter_length, a.filters)
        projection_fan_in = 1 / (3 * a.projection_scale**2) if a.projection_scale else features
        self.projection = uniform("W", projection_fan_in, a.filters, positions, d)
        self.projection_bias = uniform("projection_bias", features, d)

        self.subject_norm = Norm(1, a.norm_momentum)
        self.map_norm = Norm(a.filters, a.norm_momentum)
        if a.statistics == "graph":
            # The query norm removes this shift, so its gradient is rounding noise. Adam would turn
            # that into a random walk, which the query norm's running mean cannot follow.
            self.map_norm.shift.trainable = False
        if a.relation_norm:
            self.relation_norm = Norm(d, a.norm_momentum)
        if a.query_norm:
            self.query_norm = Norm(d, a.norm_momentum, a.query_gain)
        if a.skip:
            self.diagonals = self.new_weight("diagonals", lambda _: np.ones((directed, d)))
        if a.self_loop:
            self.loops = self.new_weight("loops", lambda _: np.zeros(directed))

    @classmethod
    def weights_at_least(cls, architecture: HypERArchitecture, relations: int) -> int:
        return (2 * relations + architecture.filters * architecture.dim) * architecture.dim

    def adapt(self, facts: Ints, relation_text: Floats | None) -> None:
        super().adapt(facts, relation_text)
        if relation_text is not None:
            self.relation_vectors.assign(relation_text)

    def relation_embeddings(self) -> tf.Tensor:
        return self.relation_vectors[: self.relations]

    def query_vectors(
        self, subjects: tf.Tensor, relations: tf.Tensor, training: Training | None
    ) -> tf.Tensor:
        a = self.architecture
        x = self.subject_norm.normalise(subjects, training)
        x = dropout(x, a.input_dropout, training, "input")
        h = self._project(x, relations, training) + self.projection_bias
        if a.skip:
            h += a.skip * x * tf.gather(self.diagonals, relations)[:, None]
        if not a.hidden_dropout_last:
            h = dropout(h, a.hidden_dropout, training, "hidden")
        if a.query_norm:
            h = self.query_norm.normalise(h, training)
        if a.relu:
            h = tf.nn.relu(h)
        if training is None:
            # The bias learns popularity among training facts, which overstates it among new ones.
            return h * a.inference_gain
        return dropout(h, a.hidden_dropout, training, "hidden") if a.hidden_dropout_last else h

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        scores = super().score(query, candidates)
        if not self.architecture.self_loop:
            return scores
        # A symmetric relation scores the subject itself highly; this logit can say otherwise.
        loops = self.architecture.self_loop * tf.gather(self.loops, query.relations)
        is_subject = per_query(candidates.ids) == query.subjects.ids[..., None]
        return scores + tf.where(is_subject, loops[:, None, None], 0.0)

    def pair_vectors(
        self, subjects: tf.Tensor, objects: tf.Tensor, training: Training
    ) -> tf.Tensor:
        scale, shift = self.subject_norm.affine(*weighted_moments(subjects, training.mask, 1))
        x = dropout(subjects * scale + shift, self.architecture.input_dropout, training, "input")
        return x * objects

    def _project(self, x: tf.Tensor, relations: tf.Tensor, training: Training | None) -> tf.Tensor:
        """Convolve, normalise, drop whole maps and project. The middle two fold into filters."""
        a = self.architecture
        if a.statistics == "graph":
            every = self._filters(self.relation_vectors, self.relation_counts, training)
            filters = tf.gather(every, relations)
            # For inputs of unit variance, a map's variance is its filter's squared length.
            energy = tf.reduce_sum(tf.square(every), 1)
            moments = (0.0, weighted_moments(energy, self.relation_counts, a.filters)[0])
        else:
            counts = None if training is None else tf.reduce_sum(training.mask, 1)
            filters = self._filters(tf.gather(self.relation_vectors, relations), counts, training)
            batch = None if training is None else map_moments(x, filters, training.mask)
            moments = self.map_norm.track(batch)
        scale, shift = self.map_norm.affine(*moments)
        kept = dropout(tf.ones_like(filters[:, :1]), a.map_dropout, training, "maps")
        is_few = training is None and (x.shape[:2].num_elements() or np.inf) <= FEW_EXAMPLES
        route = by_convolution if is_few or x.shape[1] == 1 else by_matrix
        return route(x, filters * scale * kept, shift * kept, self.projection)

    def _filters(
        self, vectors: tf.Tensor, counts: tf.Tensor | None, training: Training | None
    ) -> tf.Tensor:
        """The hypernetwork. `counts` weigh each relation vector in its batch norm."""
        a = self.architecture
        if a.relation_norm:
            moments = None if counts is None else weighted_moments(vectors, counts, a.dim)
            if moments is None or a.statistics == "batch":
                moments = self.relation_norm.track(moments)
            scale, shift = self.relation_norm.affine(*moments)
            vectors = vectors * scale + shift
        vectors = dropout(vectors, a.relation_dropout, training, "relations")
        return tf.tensordot(vectors, self.hypernetwork, 1) + self.filter_bias
