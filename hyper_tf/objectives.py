"""The 1-vs-all objectives: exact, and a sampled softmax."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from common.dropout import Training
from common.model import Entities, GraphModel, per_query
from common.trainer import Batch

EXCLUDED = -1e9
ROWS_PER_LOGARITHM = 8


@dataclass
class ExactOneVsAll:
    """Sigmoid cross-entropy of every entity, for `QueryExamples`."""

    label_smoothing: float = 0.0
    entity_fields: tuple[str, ...] = ("subjects",)

    def __call__(
        self,
        model: GraphModel[Any],
        batch: Batch,
        entities: Mapping[str, Entities],
        training: Training,
    ) -> tf.Tensor:
        everyone = model.table.all_vectors()
        logits = model.one_vs_all(entities["subjects"], batch["relations"], everyone, training)
        return fused_cross_entropy(logits, batch, self.label_smoothing)


def fused_cross_entropy(logits: tf.Tensor, batch: Batch, smoothing: float) -> tf.Tensor:
    """Mean cross-entropy of logits [n, N] with y = (1 - smoothing) t + 1 / N, never building y.

    Without smoothing y = t. The gradient is the sigmoid, corrected at the few positives.
    """
    entities, positives = logits.shape[1], batch["positives"]
    floor = 1 / entities if smoothing else 0.0
    mask = tf.reshape(batch["mask"], (-1, 1))
    scale = 1 / (tf.reduce_sum(mask) * entities)
    lifts = (1 - smoothing) * batch["positives_mask"]

    @tf.custom_gradient
    def loss(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            errors = (tf.sigmoid(x) - floor) * (mask * scale * upstream)
            return tf.tensor_scatter_nd_sub(errors, positives, lifts * scale * upstream)

        total = _loss_if_all_false(x, mask, floor)
        return scale * (total - tf.reduce_sum(lifts * tf.gather_nd(x, positives))), gradient

    return loss(logits)


def _loss_if_all_false(logits: tf.Tensor, mask: tf.Tensor, floor: float) -> tf.Tensor:
    """The sum of softplus(x) - floor * x, where softplus(x) = relu(x) + log(1 + exp(-|x|)).

    On a CPU, summing tf.nn.softplus takes an eighth of the step. Here rows share one logarithm of
    their product, and a matrix product does the sum.
    """
    parts = math.gcd(logits.shape[0], ROWS_PER_LOGARITHM)
    product, linear = 1.0, 0.0
    for x, real in zip(tf.split(logits, parts), tf.split(mask, parts), strict=True):
        product *= 1 + real * tf.exp(-tf.abs(x))
        linear += real * (tf.nn.relu(x) - floor * x)
    terms = tf.math.log(product) + linear
    return tf.reduce_sum(tf.matmul(tf.ones((1, terms.shape[0])), terms))


@dataclass
class SampledSoftmax:
    """Softmax over the answer, the subject and sampled rivals, for `TripleExamples`.

    Subtracting the log of each entity's expected number of draws undoes the sampler's bias. The
    subject always takes part: it is a query's most tempting wrong answer, and rarely drawn.
    """

    entity_fields: tuple[str, ...] = ("subjects", "answers", "negatives")

    def __call__(
        self,
        model: GraphModel[Any],
        batch: Batch,
        entities: Mapping[str, Entities],
        training: Training,
    ) -> tf.Tensor:
        subjects, answers, negatives = (entities[name] for name in self.entity_fields)
        query = model.ask(subjects, batch["relations"], training)
        is_loop = subjects.ids == answers.ids
        true = model.score_answers(query, answers)
        true -= tf.where(is_loop, 0.0, batch["answers_log_count"])
        itself = tf.where(is_loop, EXCLUDED, model.score_answers(query, subjects))
        logits = model.score(query, negatives)
        drawn = per_query(negatives.ids)
        repeated = (drawn == answers.ids[..., None]) | (drawn == subjects.ids[..., None])
        log_counts = per_query(batch["negatives_log_count"])

        def flat(x: tf.Tensor) -> tf.Tensor:
            # With three axes, XLA transposes the gradient element by element, at a third of a step.
            return tf.reshape(tf.broadcast_to(x, logits.shape), (-1, logits.shape[-1]))

        rivals = tf.where(flat(repeated), EXCLUDED, flat(logits) - flat(log_counts))
        rivals = tf.reshape(tf.reduce_logsumexp(rivals, 1), true.shape)
        losses = tf.reduce_logsumexp([true, itself, rivals], 0) - true
        return training.mean(losses + model.penalty(query, answers, training))
