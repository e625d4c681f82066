"""Filtered ranking: count the rivals of each true answer."""

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints
from common.blocks import PADDING, group_by_key
from common.errors import require_finite
from common.index import AnswerIndex, query_keys
from common.scoring import Scorer

ANSWERS_PER_ROW = 8


def filtered_ranks(scorer: Scorer, triples: Ints, known: AnswerIndex) -> Floats:
    """The rank of each (subject, relation, answer) among all entities.

    Other answers in `known` are left out. With G rivals above the answer and T level with it, the
    rank is 1 + G + T / 2, so a constant scorer comes out at chance.
    """
    size = scorer.queries_per_block
    # Triples that ask the same query share a row of scores. The fullest rows come first.
    _, query_of = np.unique(query_keys(triples), return_inverse=True)
    rows = group_by_key(np.arange(len(triples)), query_of, ANSWERS_PER_ROW)
    rows = rows[np.argsort(np.sum(rows == PADDING, 1), kind="stable")]
    ranks = np.empty(len(triples) + 1)  # the last place takes the padding
    for first in range(0, len(rows), size):
        # Filling the last block with repeats spares XLA a second shape.
        block = np.resize(rows[first : first + size], (size, ANSWERS_PER_ROW))
        block = block[:, block[0] != PADDING]
        ranks[block] = _rank_block(scorer, triples[block], known)
    return ranks[:-1]


def ranking_metrics(ranks: Floats) -> dict[str, float]:
    return {
        "mrr": float(np.mean(1 / ranks)),
        "mr": float(np.mean(ranks)),
        **{f"hits@{k}": float(np.mean(ranks <= k)) for k in (1, 3, 10)},
        "queries": len(ranks),
    }


def _rank_block(scorer: Scorer, triples: Ints, known: AnswerIndex) -> Floats:
    """Ranks of triples [rows, answers, 3], where each row's first triple gives its query."""
    subjects, relations, _ = triples[:, 0].T
    scores = scorer.score_all(subjects, relations)
    rows, others = known.answers(subjects, relations)
    their_scores = tf.gather_nd(scores, np.stack([rows, others], axis=1)).numpy()

    def ranks_of(answers: Ints) -> Floats:
        targets, ahead = (part.numpy() for part in _count_ahead(scores, answers.astype(np.int32)))
        require_finite(np.isfinite(ahead).all())
        counted = (np.sign(their_scores - targets[rows]) + 1) / 2 * (others != answers[rows])
        # `ahead` counts the answer itself as a tie, hence a half instead of 1.
        return 0.5 + ahead - np.bincount(rows, counted, len(answers))

    return np.stack([ranks_of(answers) for answers in triples[..., 2].T], axis=1)


@tf.function(jit_compile=True, autograph=False)
def _count_ahead(scores: tf.Tensor, answers: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Each answer's score, and G + T / 2 over all entities: NaN if a score is not finite."""
    targets = tf.gather(scores, answers[:, None], batch_dims=1)
    ahead = tf.where(scores > targets, 1.0, tf.where(scores == targets, 0.5, 0.0))
    return targets[:, 0], tf.reduce_sum(tf.where(tf.math.is_finite(scores), ahead, np.nan), 1)
