"""The candidates of a question, scored, with the known ones marked."""

from typing import NamedTuple

import numpy as np

from common.arrays import Bools, Floats, Ints
from common.errors import require_finite
from common.graph import invert
from common.index import AnswerIndex
from common.scoring import Scorer


class Candidates(NamedTuple):
    """Both are [questions, candidates]."""

    scores: Floats
    known: Bools


def entity_candidates(
    scorer: Scorer, subjects: Ints, relations: Ints, known: AnswerIndex
) -> Candidates:
    """Every entity as the answer of each (subject, relation, ?)."""
    size = scorer.queries_per_block
    blocks = (slice(first, first + size) for first in range(0, len(subjects), size))
    scores = np.concatenate([scorer.score_all(subjects[b], relations[b]) for b in blocks])
    require_finite(np.isfinite(scores).all())
    marks = np.zeros(scores.shape, bool)
    marks[known.answers(subjects, relations)] = True
    return Candidates(scores, marks)


def relation_candidates(
    scorer: Scorer, heads: Ints, tails: Ints, relations: int, known: AnswerIndex
) -> Candidates:
    """Every relation as the link of each (head, ?, tail): the mean score of its two directions."""
    grid = np.broadcast_arrays(heads[:, None], np.arange(relations), tails[:, None])
    triples = np.stack(grid, axis=-1).reshape(-1, 3)
    scores = scorer.score_triples(np.concatenate([triples, invert(triples, relations)]))
    shape = (len(heads), relations)
    return Candidates(scores.reshape(2, *shape).mean(0), known.contains(triples).reshape(shape))
