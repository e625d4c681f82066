"""Asking a model for the missing third of triples, a block of questions at a time.

A question is a pair of ids, and with an answer it makes a row of three.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import tensorflow as tf

from common.arrays import Bools, Floats, Ints
from common.errors import require_finite
from common.graph import Graph, invert
from common.index import AnswerIndex
from common.progress import tracked
from common.score_rows import ScoreRows
from common.scoring import Scorer

TRIPLES_PER_BLOCK = 2**14
#: The sizes of a block, short of a full one.
FEW_QUESTIONS = (1, 2, 4, 8)


class Questions(Protocol):
    @property
    def per_block(self) -> int: ...

    def scores(self, asked: Ints) -> ScoreRows:
        """[questions or more, candidates]"""

    def index(self, facts: Ints) -> AnswerIndex:
        """The answers that these facts give."""


@dataclass(frozen=True)
class EntityQuestions:
    """(subject, relation) asks for an entity."""

    scorer: Scorer
    graph: Graph

    @property
    def per_block(self) -> int:
        return self.scorer.queries_per_block

    def scores(self, asked: Ints) -> ScoreRows:
        return self.scorer.score_all(*self.padded(asked).T)

    def padded(self, asked: Ints) -> Ints:
        """XLA compiles each shape, so there are only a few."""
        size = next((size for size in FEW_QUESTIONS if size >= len(asked)), self.per_block)
        return np.resize(asked, (size, 2))

    def index(self, facts: Ints) -> AnswerIndex:
        return AnswerIndex(self.graph.both_directions(facts), len(self.graph.entities))


@dataclass(frozen=True)
class RelationQuestions:
    """(head, tail) asks for a relation, which gets the mean score of its two directions."""

    scorer: Scorer
    graph: Graph

    @property
    def per_block(self) -> int:
        return max(1, TRIPLES_PER_BLOCK // len(self.graph.relations))

    def scores(self, asked: Ints) -> ScoreRows:
        relations = len(self.graph.relations)
        grid = np.broadcast_arrays(asked[:, :1], np.arange(relations), asked[:, 1:])
        scores = in_both_directions(self.scorer, np.stack(grid, -1).reshape(-1, 3), relations)
        return ScoreRows.of(tf.constant(scores.mean(1).reshape(len(asked), relations)))

    def index(self, facts: Ints) -> AnswerIndex:
        return AnswerIndex(
            facts[:, [0, 2, 1]], max(map(len, (self.graph.entities, self.graph.relations)))
        )


def in_both_directions(scorer: Scorer, triples: Ints, relations: int) -> Floats:
    """[triples, 2]: the tail's score as an answer, and the head's."""
    both = np.concatenate([triples, invert(triples, relations)])
    return scorer.score_triples(both).reshape(2, -1).T


class Answers(NamedTuple):
    """Answers to a block's questions, each question's best first."""

    #: The place of the question in its block.
    places: Ints
    #: [answers, 3]: the question and the answer.
    rows: Ints
    scores: Floats
    #: The log of a softmax over the question's unknown answers. NaN for a known one.
    log_shares: Floats
    #: The log of the share that all unknown answers would have beside the known ones.
    log_room: Floats
    known_counts: Ints

    def only(self, chosen: Ints | Bools) -> Answers:
        return Answers._make(part[chosen] for part in self)

    @staticmethod
    def joined(*parts: Answers) -> Answers:
        none, nothing = np.zeros(0, int), np.zeros(0, np.float32)
        empty = Answers(none, none.reshape(0, 3), nothing, nothing, nothing, none)
        return Answers._make(map(np.concatenate, zip(empty, *parts, strict=True)))


class Block:
    """Every candidate's score for some questions, with the `known` answers set apart."""

    def __init__(self, questions: Questions, asked: Ints, known: AnswerIndex) -> None:
        self.asked, scores = asked, questions.scores(asked)
        self._known = np.stack(known.answers(*asked.T), axis=1)
        self._known_scores, self._unknown = scores.at(self._known), scores.without(self._known)

    def at(self, places: Ints, answers: Ints) -> Floats:
        return self._unknown.at(np.stack([places, answers], axis=1))

    def log_totals(self, temperature: float) -> Floats:
        """The softmax's normaliser over each question's unknown answers."""
        return self._checked(self._unknown.log_totals(temperature))

    def best(
        self, top: int, temperature: float, among: Ints | None = None, with_known: bool = False
    ) -> Answers:
        """The `top` unknown answers to each question, and perhaps all known ones too."""
        scores, answers, totals = self._unknown.best(top, temperature, among)
        totals = self._checked(totals).astype(np.float64)
        places, ranks = np.nonzero(scores[: len(self.asked)] > -np.inf)
        scores, answers = scores[places, ranks], answers[places, ranks]
        log_shares = np.minimum(scores / temperature - totals[places], 0)
        if with_known:
            own = slice(None) if among is None else np.isin(self._known[:, 1], among)
            places, answers = np.concatenate([[places, answers], self._known[own].T], axis=1)
            scores = np.concatenate([scores, self._known_scores[own]])
            log_shares = np.pad(
                log_shares, (0, len(scores) - len(log_shares)), constant_values=np.nan
            )
        with_all = totals.copy()
        np.logaddexp.at(with_all, self._known[:, 0], self._known_scores / temperature)
        counts = np.bincount(self._known[:, 0], minlength=len(self.asked))
        rows = np.column_stack([self.asked[places], answers])
        found = Answers(
            places, rows, scores, log_shares, (totals - with_all)[places], counts[places]
        )
        return found.only(np.lexsort([-scores, places])) if with_known else found

    def _checked(self, log_totals: Floats) -> Floats:
        require_finite((log_totals[: len(self.asked)] < np.inf).all())
        return log_totals[: len(self.asked)]


def blocks(questions: Questions, asked: Ints, known: AnswerIndex, purpose: str) -> Iterator[Block]:
    for first in tracked(range(0, len(asked), questions.per_block), purpose):
        yield Block(questions, asked[first : first + questions.per_block], known)
