"""Filtered ranking: count the rivals of each true answer."""

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints
from common.index import AnswerIndex
from common.scoring import Scorer, require_finite


def filtered_ranks(scorer: Scorer, triples: Ints, known: AnswerIndex) -> Floats:
    """The rank of each (subject, relation, answer) among all entities.

    Other answers in `known` are left out. With G rivals above the answer and T level with it, the
    rank is 1 + G + T / 2, so a constant scorer comes out at chance.
    """
    size = scorer.queries_per_block
    # Filling the last block with repeats spares XLA a second shape.
    blocks = np.resize(triples, (-(-len(triples) // size), size, 3))
    return np.concatenate([_rank_block(scorer, block, known) for block in blocks])[: len(triples)]


def ranking_metrics(ranks: Floats) -> dict[str, float]:
    return {
        "mrr": float(np.mean(1 / ranks)),
        "mr": float(np.mean(ranks)),
        **{f"hits@{k}": float(np.mean(ranks <= k)) for k in (1, 3, 10)},
        "queries": len(ranks),
    }


def _rank_block(scorer: Scorer, triples: Ints, known: AnswerIndex) -> Floats:
    subjects, relations, answers = triples.T
    scores = scorer.score_all(subjects, relations)
    targets, ahead = (part.numpy() for part in _count_ahead(scores, answers.astype(np.int32)))
    require_finite(np.isfinite(ahead).all())
    queries, others = known.answers(subjects, relations)
    their_scores = tf.gather_nd(scores, np.stack([queries, others], axis=1)).numpy()
    counted = (np.sign(their_scores - targets[queries]) + 1) / 2 * (others != answers[queries])
    # `ahead` counts the answer itself as a tie, hence a half instead of 1.
    return 0.5 + ahead - np.bincount(queries, counted, len(triples))


@tf.function(jit_compile=True, autograph=False)
def _count_ahead(scores: tf.Tensor, answers: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Each answer's score, and G + T / 2 over all entities: NaN if a score is not finite."""
    targets = tf.gather(scores, answers[:, None], batch_dims=1)
    ahead = tf.where(scores > targets, 1.0, tf.where(scores == targets, 0.5, 0.0))
    return targets[:, 0], tf.reduce_sum(tf.where(tf.math.is_finite(scores), ahead, np.nan), 1)
