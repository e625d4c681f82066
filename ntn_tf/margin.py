"""The contrastive max-margin objective."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import tensorflow as tf

from common.dropout import Training
from common.model import Entities, GraphModel
from common.trainer import Batch


@dataclass
class MaxMargin:
    """[margin - score(true) + score(corrupted)]+ over the pairs of `TripleExamples`.

    Args:
        reduction: the mean or the sum over all pairs.
        l2: the weight of the norm of all parameters, the entity table included.
        l2_squared: whether that norm is squared.
        replicas: how many share a batch. Their losses are averaged, so a sum is made up for that.
    """

    margin: float = 1.0
    reduction: Literal["mean", "sum"] = "mean"
    l2: float = 0.0
    l2_squared: bool = True
    replicas: int = 1
    entity_fields: tuple[str, ...] = ("subjects", "answers", "negatives")

    def __call__(
        self,
        model: GraphModel[Any],
        batch: Batch,
        entities: Mapping[str, Entities],
        training: Training,
    ) -> tf.Tensor:
        query = model.ask(entities["subjects"], batch["relations"], training)
        true = model.score_answers(query, entities["answers"])
        false = model.score(query, entities["negatives"])
        hinges = tf.reduce_mean(tf.nn.relu(self.margin - true[..., None] + false), -1)
        loss = training.mean(hinges + model.penalty(query, entities["answers"], training))
        if self.reduction == "sum":
            loss *= tf.reduce_sum(training.mask) * false.shape[-1] * self.replicas
        if self.l2:
            squares = tf.add_n([tf.reduce_sum(tf.square(w)) for w in model.trainable_weights])
            loss += self.l2 * (squares if self.l2_squared else tf.sqrt(squares))
        return loss
