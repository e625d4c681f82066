"""ER-MLP, the network of the Knowledge Vault."""

import keras
import tensorflow as tf

from common.dropout import Training
from common.layouts import paired
from common.model import Entities, GraphModel, Query
from common.weights import normal
from experiments.baselines.settings import ERMLPArchitecture


@keras.saving.register_keras_serializable("kgkeras")
class ERMLP(GraphModel[ERMLPArchitecture]):
    """Dong and others (2014): score = beta . tanh(A [e_s; w_r; e_o]).

    A is kept as its three parts, so that each entity is multiplied once.
    """

    architecture_type = ERMLPArchitecture

    def create_weights(self) -> None:
        d, h = self.architecture.dim, self.architecture.hidden
        self.relation_vectors = self.new_weight("w", normal(1.0, 2 * self.relations, d))
        self.of_subject, self.of_relation, self.of_answer = (
            self.new_weight(f"A_{part}", normal(d**-0.5, d, h)) for part in "sro"
        )
        self.beta = self.new_weight("beta", normal(h**-0.5, h))

    def query_vectors(
        self, subjects: tf.Tensor, relations: tf.Tensor, training: Training | None
    ) -> tf.Tensor:
        asked = tf.matmul(tf.gather(self.relation_vectors, relations), self.of_relation)
        return tf.tensordot(subjects, self.of_subject, 1) + asked[:, None]

    def candidate_features(self, vectors: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(vectors, self.of_answer, 1)

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        hidden = tf.tanh(tf.add(*paired(query.vectors, self.features_of(candidates))))
        return tf.reduce_sum(hidden * (self.architecture.logit_scale * self.beta), -1)

    @property
    def floats_per_score(self) -> int:
        return self.architecture.hidden

    def relation_embeddings(self) -> tf.Tensor:
        return self.relation_vectors[: self.relations]
