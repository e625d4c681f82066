"""A question's shortlist, with all that the network is told of each candidate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from common.arrays import Bools, Floats, Ints
from common.errors import require_finite
from common.score_rows import MOST_HELD_ENTITIES, ScoreRows
from common.scoring import ModelScorer
from paths_tf.evidence.grounds import Grounds

OF_MODEL = ("model_share", "model_place", "model_unlisted")
OF_REVERSE = ("reverse_asked", "reverse_share", "reverse_score")
#: The part of a shortlist that is the model's best, whatever the graph says.
FIXED_SHARE = 0.6
MOST_QUESTIONS_PER_BLOCK = 128
#: The question is turned round for so many candidates, and the subject set against so many others.
REVERSED, REVERSE_RIVALS = 32, 31
#: Below this, a log share is compressed.
FLOOR = -15.0
#: The unlisted share is what the listed ones leave, so a smaller one would be rounding error.
LEAST_UNLISTED = 1e-5


class Shortlists(NamedTuple):
    questions: Ints
    #: [questions, size], distinct within a row, and the most promising first.
    entities: Ints
    #: False for a known answer, which fills a place where the graph has too few others.
    open: Bools
    #: In half precision.
    features: Floats
    #: The log of the model's softmax total over unknown answers, and the unlisted ones' log share.
    log_totals: Floats
    unlisted: Floats

    def only(self, chosen: slice) -> Shortlists:
        return Shortlists._make(part[chosen] for part in self)

    @staticmethod
    def joined(blocks: Iterator[Shortlists], total: int) -> Shortlists:
        """Filled in place, since the features may take half a gigabyte."""
        first, done = next(blocks), 0
        every = Shortlists._make(np.empty((total, *own.shape[1:]), own.dtype) for own in first)
        for block in chain([first], blocks):
            for whole, part in zip(every, block, strict=True):
                whole[done : done + len(part)] = part
            done += len(block.questions)
        return every


@dataclass(frozen=True)
class Shortlister:
    """Sees the model, the training graph and the question, and never an answer."""

    scorer: ModelScorer
    grounds: Grounds
    #: Of the model's softmax.
    temperature: float
    size: int

    @property
    def feature_names(self) -> list[str]:
        return [*OF_MODEL, *OF_REVERSE, *self.grounds.feature_names]

    @property
    def questions_per_block(self) -> int:
        """A question costs several times the model's, and a block should cost about the same."""
        if self.grounds.edges.entities > MOST_HELD_ENTITIES:  # then the model's pass costs most
            return self.scorer.queries_per_block
        return min(self.scorer.queries_per_block, MOST_QUESTIONS_PER_BLOCK)

    def of_questions(self, questions: Ints) -> Shortlists:
        return self(questions, self.scorer.score_all(*questions.T))

    def __call__(self, questions: Ints, scores: ScoreRows) -> Shortlists:
        """`scores` are the model's."""
        known = np.stack(self.grounds.edges.index.answers(*questions.T), axis=1)
        unknown = scores.without(known)
        _, best, totals = unknown.best(self.size, self.temperature)
        require_finite((totals < np.inf).all())
        entities, features, promise = self.grounds.describe(
            questions, best, round(FIXED_SHARE * self.size)
        )
        logits = unknown.at(places_of(entities)).reshape(entities.shape) / self.temperature
        totals = np.nan_to_num(totals, neginf=0)
        listed = np.exp(logits - totals[:, None]).sum(1)
        unlisted = np.log(np.maximum(1 - listed, LEAST_UNLISTED))
        places = _places(logits)
        shares = _compressed(logits - totals[:, None]), unlisted[:, None]
        of_model = np.stack(np.broadcast_arrays(shares[0], np.log1p(places), shares[1]), axis=2)
        in_turns = np.argsort(np.minimum(places, _places(promise) + 0.5))
        order = np.arange(len(places))[:, None], in_turns
        parts = [of_model[order], self._reverse(questions, entities[order]), features[order]]
        features = tf.cast(np.concatenate(parts, axis=2, dtype=np.float32), tf.float16).numpy()
        is_open = logits[order] > -np.inf
        return Shortlists(questions, entities[order], is_open, features, totals, unlisted)

    def _reverse(self, questions: Ints, entities: Ints) -> Floats:
        """How the subject does as an answer for each candidate, beside others of the relation."""
        found = np.zeros((*entities.shape, len(OF_REVERSE)), np.float32)
        if not self.scorer.model.scores_everyone:  # or each would cost as much as the question
            subjects, relations = questions.T
            asked = (entities[:, :REVERSED], self.grounds.edges.inverse(relations))
            answers = np.column_stack([subjects, self._rivals[relations]])
            scores = self.scorer.score_groups(*asked, answers).numpy() / self.temperature
            share = _compressed(scores[..., 0] - _log_sum_exp(scores[..., 1:]))
            found[:, :REVERSED] = np.stack([np.ones_like(share), share, scores[..., 0]], axis=2)
        return found

    @cached_property
    def _rivals(self) -> Ints:
        """For each relation, subjects from evenly spaced facts."""
        edges = self.grounds.edges
        subjects = (edges.of(relation)[0] for relation in range(2 * edges.relations))
        spaced = (np.arange(REVERSE_RIVALS) + 0.5) / REVERSE_RIVALS
        return np.array([np.append(own, 0)[(spaced * len(own)).astype(int)] for own in subjects])


def places_of(entities: Ints) -> Ints:
    """Rows of (question, entity)."""
    rows = np.repeat(np.arange(len(entities)), entities.shape[1])
    return np.column_stack([rows, entities.ravel()])


def _places(values: Floats) -> Floats:
    """Each one's place in its row, from 0 for the largest."""
    places = np.empty(values.shape, np.float32)
    np.put_along_axis(places, np.argsort(-values), np.arange(values.shape[1]), axis=1)
    return places


def _log_sum_exp(logits: Floats) -> Floats:
    """SciPy's takes ten times as long."""
    largest = np.maximum(logits.max(-1), -1e30)
    with np.errstate(divide="ignore"):
        return largest + np.log(np.exp(logits - largest[..., None]).sum(-1))


def _compressed(logs: Floats) -> Floats:
    below = np.clip(FLOOR - logs, 0, 1e4)
    return np.maximum(logs, FLOOR) - np.log1p(below)
