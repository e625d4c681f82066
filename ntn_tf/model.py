"""The neural tensor network."""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.dropout import Training
from common.layouts import products
from common.model import Entities, GraphModel, Query
from ntn_tf.settings import NTNArchitecture


@keras.saving.register_keras_serializable("kgkeras")
class NTN(GraphModel[NTNArchitecture]):
    """Socher, Chen, Manning and Ng (2013). Each relation r has k slices:

        z_i = e_s' W_r[i] e_o + V_r[i] . [e_s; e_o] + b_r[i]        score = u_r . tanh(z)

    For a given subject z is affine in the answer, so a query is k vectors, each ending in its
    offset. There are no inverse parameters: a head query swaps the sides of W and V.

    >>> NTN(entities=1000, relations=11, slices=4)(np.array([[0, 3, 7]]))
    """

    architecture_type = NTNArchitecture

    def create_weights(self) -> None:
        r, k, d = self.relations, self.architecture.slices, self.architecture.dim
        self.tensors = self.new_weight("W", self._tensor_start)
        self.side_weights = self.new_weight("V", lambda _: np.zeros((r, 2, k, d)))
        self.biases = self.new_weight("b", lambda _: np.zeros((r, k)))
        self.slice_weights = self.new_weight("u", lambda _: np.ones((r, k)))

    def query_vectors(
        self, subjects: tf.Tensor, relations: tf.Tensor, training: Training | None
    ) -> tf.Tensor:
        inverse = (relations >= self.relations)[:, None, None, None]
        relations = relations % self.relations
        tensors, sides = tf.gather(self.tensors, relations), tf.gather(self.side_weights, relations)
        tensors = tf.where(inverse, tf.transpose(tensors, (0, 3, 2, 1)), tensors)
        on_subject, on_answer = tf.unstack(tf.where(inverse, sides[:, ::-1], sides), 2, axis=1)
        slopes = tf.einsum("gbi,gikj->gbkj", subjects, tensors) + on_answer[:, None]
        offsets = products(subjects, on_subject) + tf.gather(self.biases, relations)[:, None]
        return tf.concat([slopes, offsets[..., None]], -1)

    def score(self, query: Query, candidates: Entities) -> tf.Tensor:
        slopes, offsets = tf.split(query.vectors, [self.architecture.dim, 1], -1)
        hidden = tf.tanh(products(slopes, candidates.vectors, query.precision) + offsets)
        weights = tf.gather(self.slice_weights, query.relations % self.relations)
        weighted = weights[:, None, :, None] * hidden
        if candidates.vectors.shape.rank == 2:  # along long rows, XLA's reduction takes twice this
            return tf.add_n(tf.unstack(weighted, axis=2))
        return tf.reduce_sum(weighted, 2)

    @property
    def floats_per_score(self) -> int:
        return self.architecture.slices

    @classmethod
    def weights_at_least(cls, architecture: NTNArchitecture, relations: int) -> int:
        return relations * architecture.slices * architecture.dim**2

    def _tensor_start(self, random: np.random.Generator) -> Floats:
        """W as [relation, head, slice, tail], the order that its product reads."""
        settings, d = self.architecture, self.architecture.dim
        shape = (self.relations, d, settings.slices, d)
        if settings.tensor_start == "truncated-normal":
            start = keras.random.truncated_normal(shape, seed=int(random.integers(2**31))).numpy()
        else:
            start = random.uniform(-1, 1, shape) * (settings.tensor_scale or (2 * d) ** -0.5)
        return start + settings.identity * np.eye(d)[:, None]
