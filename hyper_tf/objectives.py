"""The 1-vs-all objectives: exact, and sampled."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import tensorflow as tf

from common.dot_model import EXCLUDED
from common.dropout import Training
from common.fact_filter import FactFilter
from common.layouts import per_query
from common.model import Entities, GraphModel, Query
from common.trainer import Batch

ROWS_PER_LOGARITHM = 8


@dataclass
class ExactOneVsAll:
    """Sigmoid cross-entropy of every entity, for `QueryExamples`."""

    label_smoothing: float = 0.0
    entity_fields: tuple[str, ...] = ("subjects", "answers")

    def __call__(
        self,
        model: GraphModel[Any],
        batch: Batch,
        entities: Mapping[str, Entities],
        training: Training,
    ) -> tf.Tensor:
        subjects, relations = entities["subjects"], batch["relations"]
        query = model.ask(subjects, relations, training)
        logits = model.score_everyone(query, model.table.all_vectors(training))
        penalty = training.mean(model.penalty(query, entities["answers"], training))
        # That loss is a mean over the entities too.
        return fused_cross_entropy(logits, batch, self.label_smoothing) + penalty / logits.shape[1]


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


class Rivals(NamedTuple):
    """Each field is [G * B, C]."""

    logits: tf.Tensor
    log_counts: tf.Tensor
    excluded: tf.Tensor


@dataclass
class SampledSoftmax:
    """Softmax over the answer, the subject and sampled rivals, for `TripleExamples`.

    Subtracting the log of each entity's expected number of draws undoes the sampler's bias. The
    subject always takes part: it is a query's most tempting wrong answer, and rarely drawn.

    Args:
        known: the facts whose answers are no rivals. Without it, only the example's own is none.
        block_rivals: the other answers of a block are rivals too. They are of the right type, and
            already embedded. The examples must count them, with `block_answers`.
        neighbour_weight: how many rivals the batch's `neighbours` each count for.
    """

    known: FactFilter | None = None
    block_rivals: bool = False
    neighbour_weight: float = 0.0

    def __post_init__(self) -> None:
        neighbours = ["neighbours"] if self.neighbour_weight else []
        self.entity_fields = ("subjects", "answers", "negatives", *neighbours)

    def __call__(
        self,
        model: GraphModel[Any],
        batch: Batch,
        entities: Mapping[str, Entities],
        training: Training,
    ) -> tf.Tensor:
        subjects, answers, negatives = (entities[name] for name in self.entity_fields[:3])
        query = model.ask(subjects, batch["relations"], training)
        is_loop = subjects.ids == answers.ids
        true = model.score_answers(query, answers)
        itself = tf.where(is_loop, EXCLUDED, model.score_answers(query, subjects))
        drawn = [(negatives, batch["negatives_log_count"])]
        if self.block_rivals:
            # Padding counts as drawn endlessly often, and so has no weight.
            drawn.append((answers, batch["answers_log_count"] - EXCLUDED * (1 - training.mask)))
        if self.neighbour_weight:
            drawn.append((entities["neighbours"], tf.constant([-math.log(self.neighbour_weight)])))
        rivals = [self._rivals(model, query, answers, *group) for group in drawn]
        true_log_count = tf.where(is_loop, 0.0, batch["answers_log_count"])
        losses = self._losses(true, true_log_count, itself, rivals)
        return training.mean(losses + model.penalty(query, answers, training))

    def _losses(
        self, true: tf.Tensor, log_count: tf.Tensor, itself: tf.Tensor, rivals: list[Rivals]
    ) -> tf.Tensor:
        totals = [
            tf.reduce_logsumexp(tf.where(own.excluded, EXCLUDED, own.logits - own.log_counts), 1)
            for own in rivals
        ]
        true -= log_count
        parts = [true, itself, *(tf.reshape(total, true.shape) for total in totals)]
        return tf.reduce_logsumexp(parts, 0) - true

    def _rivals(
        self,
        model: GraphModel[Any],
        query: Query,
        answers: Entities,
        rivals: Entities,
        log_counts: tf.Tensor,
    ) -> Rivals:
        logits, ids, subjects = (
            model.score(query, rivals),
            per_query(rivals.ids),
            query.subjects.ids,
        )
        if self.known:
            is_true = self.known.holds(subjects, query.relations[:, None], ids)
        else:
            is_true = ids == answers.ids[..., None]

        def flat(x: tf.Tensor) -> tf.Tensor:
            # With three axes, XLA transposes the gradient element by element, at a third of a step.
            return tf.reshape(tf.broadcast_to(x, logits.shape), (-1, logits.shape[-1]))

        excluded = flat(is_true | (ids == subjects[..., None]))
        return Rivals(flat(logits), flat(per_query(log_counts)), excluded)


class SampledSigmoid(SampledSoftmax):
    """The same rivals under the logistic loss, each weighted by the inverse of its count.

    Their total T counts as log(1 + T), which is T when the model is right. Undamped, one rival that
    stands for hundreds wrecks the step.
    """

    def _losses(
        self, true: tf.Tensor, log_count: tf.Tensor, itself: tf.Tensor, rivals: list[Rivals]
    ) -> tf.Tensor:
        total = tf.nn.softplus(itself)
        for own in rivals:
            weights = tf.where(own.excluded, 0.0, tf.exp(-own.log_counts))
            total += tf.reshape(tf.reduce_sum(weights * tf.nn.softplus(own.logits), 1), true.shape)
        return tf.nn.softplus(-true) + tf.math.log1p(total)
