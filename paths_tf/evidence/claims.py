"""A scorer that judges single triples by their evidence, for triple classification."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints, random_stream
from common.graph import Split, invert
from common.plausibility import Plausibility
from common.score_rows import ScoreRows
from common.scoring import Scorer
from paths_tf.evidence.grounds import Grounds
from paths_tf.evidence.network import Lists, Weigher, fold_batches, folds_of, steps_for

CLAIMS_PER_BLOCK, LARGEST_LOGIT = 1024, 8.0


@dataclass(frozen=True)
class ClaimDescriber:
    scorer: Scorer
    plausibility: Plausibility
    grounds: Grounds

    def __call__(self, triples: Ints) -> Floats:
        """[triples, 1, features]: the model's logit, and the evidence from either end."""
        _, margins, _ = self.plausibility.judge(self.scorer, triples)
        logits = np.interp(margins, *self.plausibility.curve).clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        ends = (triples, invert(triples, self.grounds.edges.relations))
        found = [self.grounds.describe(own[:, :2], own[:, 2:], 1).features for own in ends]
        of_model = np.column_stack([logits, margins])[:, None]
        return np.concatenate([of_model, *found], axis=2, dtype=np.float32)


@dataclass(frozen=True)
class ClaimWeigher:
    """A triple's score is its logit, whichever way it is read. Rankings are the model's."""

    describer: ClaimDescriber
    weigher: Weigher
    #: For validation data: each triple goes to the one network that has not learned from it.
    cross_fitted: bool = False

    @classmethod
    def fit(cls, describer: ClaimDescriber, rows: Split, seed: int) -> Self:
        features, relations = describer(rows.triples), rows.triples[:, 1]
        weigher = Weigher(features.shape[2], describer.grounds.edges.relations, seed)
        weigher.adapt(features, features[:, 0])
        truth = rows.truth.astype(np.float32)

        def batches() -> Iterator[tuple[Lists, Floats]]:
            for own in fold_batches(folds_of(rows.triples), random_stream(seed, "claims")):
                yield Lists(features[own], features[own, 0], relations[own]), truth[own]

        weigher.learn(batches(), steps_for(len(rows)), _losses)
        return cls(describer, weigher, cross_fitted=True)

    @property
    def queries_per_block(self) -> int:
        return self.describer.scorer.queries_per_block

    def score_all(self, subjects: Ints, relations: Ints) -> ScoreRows:
        return self.describer.scorer.score_all(subjects, relations)

    def score_triples(self, triples: Ints) -> Floats:
        count = self.describer.grounds.edges.relations
        forward = np.where(triples[:, 1:2] < count, triples, triples[:, ::-1] - [0, count, 0])
        distinct, places = np.unique(forward.astype(np.int64), return_inverse=True, axis=0)
        return self._remembered(distinct.tobytes())[places]

    @cached_property
    def _remembered(self) -> Any:
        """Thresholds, figures and calibration all ask about the same rows in turn."""
        return lru_cache(1)(lambda key: self._logits(np.frombuffer(key, np.int64).reshape(-1, 3)))

    def _logits(self, triples: Ints) -> Floats:
        features, logits = self.describer(triples), np.empty(len(triples), np.float32)
        for first in range(0, len(triples), CLAIMS_PER_BLOCK):
            own = np.resize(np.arange(len(triples))[first:][:CLAIMS_PER_BLOCK], CLAIMS_PER_BLOCK)
            found = self.weigher.weigh(features[own], triples[own, 1].astype(np.int32))[0].numpy()
            held_out = found[folds_of(triples[own]), np.arange(len(own)), 0]
            logits[own] = held_out if self.cross_fitted else found[..., 0].mean(0)
        return logits


def _losses(logits: tf.Tensor, shifts: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    return tf.nn.sigmoid_cross_entropy_with_logits(truth, logits[..., 0] + 0 * shifts)
