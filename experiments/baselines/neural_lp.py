"""Neural LP, which learns chain rules."""

import heapq

import keras
import numpy as np
import tensorflow as tf

from common.dropout import Training
from common.model import Entities, GraphModel, Query, Rule
from common.weights import normal
from experiments.baselines.operators import Operators
from experiments.baselines.settings import NeuralLPArchitecture

# The weight of an entity that no rule reaches.
FLOOR = 1e-12


@keras.saving.register_keras_serializable("kgkeras")
class NeuralLP(GraphModel[NeuralLPArchitecture]):
    """Yang, Yang and Cohen (2017). From u_0, which marks the subject, with T = `rule_length`:

        u_t = sum_k a_t[k] M_k (sum_{i < t} b_t[i] u_i)        u = sum_{i <= T} b_{T+1}[i] u_i

    M_k is the matrix of relation k, and each u_t is scaled to sum to 1. An LSTM reads the relation
    T times and then an end mark; a_t = softmax(W h_t + c) and b_t[i] = softmax(h_{i+1} . h_t).
    The score is log u[answer]. A step hides the facts that it teaches.

    Departure: `hub_power` weighs down the edges of hubs, where their matrices hold ones.
    """

    architecture_type = NeuralLPArchitecture
    scores_everyone = learns_rules = True
    table: Operators

    def create_weights(self) -> None:
        d, directed = self.architecture.dim, 2 * self.relations
        self.relation_vectors = self.new_weight("w", normal(1, directed, d))
        self.end_mark = self.new_weight("end", normal(1, d))
        self.controller = keras.layers.LSTMCell(
            d,
            kernel_initializer=keras.initializers.GlorotUniform(self.seed),
            recurrent_initializer=keras.initializers.Orthogonal(seed=self.seed),
            seed=self.seed,
        )
        self.controller.build((None, d))
        self.choices = self.new_weight("W", normal(0.1 / d**0.5, directed, d))
        self.choice_bias = self.new_weight("c", lambda _: np.zeros(directed))

    def attention(self, relations: tf.Tensor) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        """For n relations: each a_t [2R, n], and each b_t [t, n], which are one more."""
        asked = tf.gather(self.relation_vectors, relations)
        state, outputs = [tf.zeros_like(asked)] * 2, []
        for word in [asked] * self.architecture.rule_length + [state[0] + self.end_mark]:
            output, state = self.controller(word, state)
            outputs.append(output)
        logits = (
            tf.matmul(h, self.choices, transpose_b=True) + self.choice_bias for h in outputs[:-1]
        )
        likeness = (
            tf.reduce_sum(tf.stack(outputs[: t + 1], 1) * h[:, None], -1)
            for t, h in enumerate(outputs)
        )
        mixes, recalls = (
            [tf.transpose(tf.nn.softmax(x)) for x in own] for own in (logits, likeness)
        )
        return mixes, recalls

    def ask(self, subjects: Entities, relations: tf.Tensor, training: Training | None) -> Query:
        """The query vector is u itself."""
        size, entities = subjects.ids.shape[1], self.table.entities
        mixes, recalls = self.attention(tf.repeat(relations, size))
        step = self.table.step(training)
        memory = [tf.one_hot(tf.reshape(subjects.ids, [-1]), entities, axis=0)]

        def recalled(shares: tf.Tensor) -> tf.Tensor:
            return tf.add_n([shares[i] * u for i, u in enumerate(memory)])

        for mix, shares in zip(mixes, recalls, strict=False):
            reached = step(recalled(shares), mix)
            totals = tf.reduce_sum(reached, 0)
            memory.append(reached / tf.where(totals > FLOOR, totals, 1.0))
        vectors = tf.reshape(tf.transpose(recalled(recalls[-1])), (-1, size, entities))
        return Query(subjects, relations, vectors)

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        own_axes = candidates.ids.shape.rank - 1
        return tf.math.log(
            tf.gather(query.vectors, candidates.ids, axis=2, batch_dims=own_axes) + FLOOR
        )

    @property
    def floats_per_score(self) -> int:
        return 16

    def relation_embeddings(self) -> tf.Tensor:
        return self.relation_vectors[: self.relations]

    def rules(self, relation: int, top: int) -> list[Rule]:
        """A rule's weight is the product of the attention along it, as in their Algorithm 1."""
        mixes, recalls = (
            [x.numpy()[:, 0] for x in own] for own in self.attention(tf.constant([relation]))
        )
        held: list[dict[tuple[int, ...], float]] = [{(): 1.0}]

        def recalled(shares: np.ndarray) -> list[Rule]:
            totals: dict[tuple[int, ...], float] = {}
            for share, rules in zip(shares, held, strict=True):
                for steps, weight in rules.items():
                    totals[steps] = totals.get(steps, 0.0) + float(share * weight)
            # One more than wanted, since the empty chain is no rule.
            best = heapq.nlargest(top + 1, totals.items(), key=lambda rule: rule[1])
            return [Rule(*rule) for rule in best]

        for mix, shares in zip(mixes, recalls, strict=False):
            likeliest = np.argsort(-mix)[:top].tolist()
            held.append(
                {
                    (*steps, k): weight * mix[k]
                    for steps, weight in recalled(shares)
                    for k in likeliest
                }
            )
        return [rule for rule in recalled(recalls[-1]) if rule.steps][:top]
