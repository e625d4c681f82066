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
    scores, (count, width) = scorer.score_all(subjects, relations), triples.shape[:2]
    own = np.column_stack([np.repeat(np.arange(count), width), triples[..., 2].ravel()])
    targets = scores.at(own).reshape(count, width).T
    others = np.stack(known.answers(subjects, relations), axis=1)
    asked = np.column_stack([subjects[own[:, 0]], relations[own[:, 0]], own[:, 1]])
    unknown = np.flatnonzero(~known.contains(asked))
    # Every entity is counted. Then the known answers, and the answer itself, are taken off again.
    ranks = np.ones(targets.shape)
    for first, block in scores.blocks():
        rows, left_out = _scores_within(others, first, block)
        for rank, target in zip(ranks, targets, strict=True):
            rank += _count_ahead(block, target).numpy()
            require_finite(np.isfinite(rank).all())
            rank -= np.bincount(rows, _share_ahead(left_out, target[rows]), count)
        inside = unknown[places_within(own[unknown], first, block)[0]]
        slots = inside % width, inside // width
        ranks[slots] -= _share_ahead(_scores_within(own[inside], first, block)[1], targets[slots])
    return ranks.T


def _scores_within(places: Ints, first: int, block: tf.Tensor) -> tuple[Ints, Floats]:
    """The rows and the scores of the places that lie in a block."""
    inside = places_within(places, first, block)[1]
    scores = tf.gather_nd(block, inside).numpy() if len(inside) else np.zeros(0, np.float32)
    return np.ascontiguousarray(inside[:, 0]), scores


def _share_ahead(scores: Floats, targets: Floats) -> Floats:
    return (np.sign(scores - targets) + 1) / 2


@compiled
def _count_ahead(scores: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """G + T / 2 for each row: NaN if a score is not finite."""
    targets = targets[:, None]
    ahead = tf.where(scores > targets, 1.0, tf.where(scores == targets, 0.5, 0.0))
    return tf.reduce_sum(tf.where(tf.math.is_finite(scores), ahead, np.nan), 1)
