"""The objective of Guu, Miller and Liang's code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import tensorflow as tf

from common.dropout import Training
from common.model import Entities
from common.trainer import Batch
from paths_tf.routes import approach


@dataclass
class TwoSidedMargin:
    """A hinge against false targets plus one against false sources, for `TwoSidedExamples`.

    Each is the `hinge` (mean or maximum) over its negatives. False sources go along the same path.
    """

    margin: float = 1.0
    hinge: Literal["mean", "max"] = "mean"
    entity_fields: tuple[str, ...] = ("subjects", "answers", "false_subjects", "false_answers")

    def __call__(
        self, model: Any, batch: Batch, entities: Mapping[str, Entities], training: Training
    ) -> tf.Tensor:
        subjects, answers, false_subjects, false_answers = (entities[x] for x in self.entity_fields)
        blocks, size, negatives = false_subjects.ids.shape

        def flat(x: tf.Tensor) -> tf.Tensor:
            return tf.reshape(x, (blocks, size * negatives, *x.shape[3:]))

        true_source = Entities(subjects.ids, approach(model, batch, subjects.vectors))
        query = model.ask(true_source, batch["relations"], training)
        true = model.score_answers(query, answers)
        moved = (false_subjects.ids, approach(model, batch, false_subjects.vectors))
        rivals = model.ask(Entities(*map(flat, moved)), batch["relations"], training)
        repeated = Entities(*(tf.repeat(part, negatives, axis=1) for part in answers[:2]))
        false = {
            "answers": model.score(query, false_answers),
            "subjects": tf.reshape(
                model.score_answers(rivals, repeated), (blocks, size, negatives)
            ),
        }
        losses = model.penalty(query, answers, training)
        for side, scores in false.items():
            mask = batch[f"false_{side}_mask"]
            hinges = mask * tf.nn.relu(self.margin - true[..., None] + scores)
            if self.hinge == "max":
                losses += tf.reduce_max(hinges, -1)
            else:
                losses += tf.reduce_sum(hinges, -1) / tf.maximum(tf.reduce_sum(mask, -1), 1)
        return training.mean(losses)
