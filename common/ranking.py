"""Filtered ranking: count the rivals of each true answer."""

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints
from common.blocks import PADDING, group_by_key
from common.compiling import compiled
from common.errors import require_finite
from common.index import AnswerIndex, query_keys
from common.progress import tracked
from common.score_rows import places_within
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
    for first in tracked(range(0, len(rows), size), "ranking"):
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
    scores, count = scorer.score_all(subjects, relations), len(triples)
    answers = np.stack(np.broadcast_arrays(np.arange(count), triples[..., 2].T), axis=2)
    targets = scores.at(answers.reshape(-1, 2)).reshape(-1, count)
    others = np.stack(known.answers(subjects, relations), axis=1)
    # Every entity is counted. Then the known answers, and the answer itself, are taken off again.
    left_out = [
        np.concatenate([own, others[others[:, 1] != own[others[:, 0], 1]]]) for own in answers
    ]
    ranks = np.ones(targets.shape)
    for first, block in scores.blocks():
        for rank, target, places in zip(ranks, targets, left_out, strict=True):
            rank += _count_ahead(block, target).numpy()
            require_finite(np.isfinite(rank).all())
            if len(inside := places_within(places, first, block)[1]):
                gaps = tf.gather_nd(block, inside).numpy() - target[inside[:, 0]]
                rank -= np.bincount(inside[:, 0], (np.sign(gaps) + 1) / 2, count)
    return ranks.T


@compiled
def _count_ahead(scores: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """G + T / 2 for each row: NaN if a score is not finite."""
    targets = targets[:, None]
    ahead = tf.where(scores > targets, 1.0, tf.where(scores == targets, 0.5, 0.0))
    return tf.reduce_sum(tf.where(tf.math.is_finite(scores), ahead, np.nan), 1)
