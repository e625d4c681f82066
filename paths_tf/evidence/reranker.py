"""A scorer that puts the network's logits in the place of the model's, on each shortlist."""

from collections import deque
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from common.arrays import Floats, Ints
from common.index import AnswerIndex, query_keys
from common.probability import sample_questions
from common.progress import tracked
from common.score_rows import ScoreRows
from paths_tf.evidence.grounds import Grounds
from paths_tf.evidence.lessons import teach_ranking
from paths_tf.evidence.network import Weigher, folds_of
from paths_tf.evidence.shortlists import Shortlister, Shortlists, places_of

#: Over all validation questions: the candidates to aim at, and the most to hold for fitting.
CANDIDATES, MOST_CANDIDATES = 3_200_000, 4_000_000
SHORTEST_LIST, LONGEST_LIST = 96, 400
#: Thorough evidence multiplies all but the longest list by this.
THOROUGH = 3


class Weighed(NamedTuple):
    entities: Ints
    #: NaN for a known answer.
    logits: Floats
    #: What to add to the model's logit of any other entity.
    shifts: Floats


def list_size(questions: int, grounds: Grounds) -> int:
    wanted = _effort(grounds) * max(CANDIDATES // questions, SHORTEST_LIST)
    return min(wanted, LONGEST_LIST, grounds.edges.entities)


def _effort(grounds: Grounds) -> int:
    return THOROUGH if grounds.scrutiny else 1


@dataclass(frozen=True)
class Reranker:
    """Its scores are logits. A triple by itself has no shortlist, and keeps the model's score."""

    shortlister: Shortlister
    weigher: Weigher
    #: The latest block, since its explanation asks for it again.
    _latest: deque[tuple[Ints, Weighed]] = field(
        default_factory=lambda: deque(maxlen=1), init=False
    )

    @property
    def queries_per_block(self) -> int:
        return self.shortlister.questions_per_block

    def score_all(self, subjects: Ints, relations: Ints) -> ScoreRows:
        scores = self.shortlister.scorer.score_all(subjects, relations)
        questions = np.column_stack([subjects, relations])
        entities, logits, shifts = weighed = self._weigh(questions, scores)
        self._latest.append((questions, weighed))
        listed = ~np.isnan(logits.ravel())
        scores = scores.scaled(1 / self.shortlister.temperature, shifts)
        return scores.replaced(places_of(entities)[listed], logits.flat[listed])

    def score_triples(self, triples: Ints) -> Floats:
        return self.shortlister.scorer.score_triples(triples)

    def shortlisted(self, questions: Ints) -> Ints:
        """The entities whose scores use evidence, and -1 in the places of known answers."""
        found = self._recalled(questions)
        found = found or self._weigh_lists(self.shortlister.of_questions(questions))
        return np.where(np.isnan(found.logits), -1, found.entities)

    def _recalled(self, questions: Ints) -> Weighed | None:
        for latest, weighed in self._latest.copy():
            same = query_keys(questions)[:, None] == query_keys(latest)
            if same.any(axis=1).all():
                return Weighed._make(own[same.argmax(axis=1)] for own in weighed)
        return None

    def _weigh(self, questions: Ints, scores: ScoreRows) -> Weighed:
        return self._weigh_lists(self.shortlister(questions, scores))

    def _weigh_lists(self, lists: Shortlists) -> Weighed:
        found = self.weigher.weigh(lists.features, lists.questions[:, 1].astype(np.int32))
        logits, shifts = (self._of_folds(own.numpy(), lists.questions) for own in found)
        shifts = (shifts - lists.log_totals).astype(np.float32)
        return Weighed(lists.entities, np.where(lists.open, logits, np.nan), shifts)

    def _of_folds(self, values: Floats, questions: Ints) -> Floats:
        return values.mean(0)


@dataclass(frozen=True)
class CrossFitted(Reranker):
    """For validation data: each question goes to the one network that has not learned from it."""

    #: The questions that were fitted on, with their results. Validation asks them again.
    kept: tuple[pd.Index, Weighed] | None = None

    @classmethod
    def fit(cls, shortlister: Shortlister, missing: AnswerIndex, seed: int) -> Self:
        """`missing` has the validation facts that are not in the training graph."""
        most = _effort(shortlister.grounds) * MOST_CANDIDATES
        asked = sample_questions(missing, most // shortlister.size)
        asked, size = asked[np.lexsort(asked.T)], shortlister.questions_per_block
        blocks = np.resize(asked, (-(-len(asked) // size), size, 2))
        with closing(tracked(blocks, "gathering evidence")) as shown:
            every = Shortlists.joined(map(shortlister.of_questions, shown), blocks.size // 2)
        weigher = Weigher(every.features.shape[2], 2 * shortlister.grounds.edges.relations, seed)
        teach_ranking(weigher, every.only(slice(len(asked))), missing, seed)
        fitted = cls(shortlister, weigher)
        parts = (
            fitted._weigh_lists(every.only(slice(first, first + size)))
            for first in range(0, len(every.questions), size)
        )
        weighed = Weighed._make(map(np.concatenate, zip(*parts, strict=True)))
        return cls(shortlister, weigher, (pd.Index(query_keys(asked)), weighed))

    def _weigh(self, questions: Ints, scores: ScoreRows) -> Weighed:
        if self.kept and (rows := self.kept[0].get_indexer(query_keys(questions))).min() >= 0:
            return Weighed._make(own[rows] for own in self.kept[1])
        return super()._weigh(questions, scores)

    def _of_folds(self, values: Floats, questions: Ints) -> Floats:
        return values[folds_of(questions), np.arange(len(questions))]
