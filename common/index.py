"""The sparse index from (entity, relation) to answers."""

import numpy as np
import scipy.sparse

from common.arrays import Bools, Ints, places_in_sorted
from common.errors import UserError

#: For so few, SciPy's indexing takes several times as long as plain slices.
FEW_QUERIES = 32


class AnswerIndex:
    """The distinct answers of every query, in memory that grows with the triples alone.

    It serves training targets, the ranking filter and the samplers. Queries are ordered by
    relation, then subject.
    """

    def __init__(self, triples: Ints, entities: int) -> None:
        self.entities = entities
        keys, answers = self._sorted(triples)
        firsts = np.flatnonzero(_starts_run(keys))
        self._keys = keys[firsts]
        # The extra, empty row answers every query that the triples lack.
        bounds = np.append(firsts, [len(keys)] * 2).astype(np.int32)
        self._answers = scipy.sparse.csr_array(
            (np.ones(len(keys), bool), answers, bounds), (len(firsts) + 1, entities)
        )

    def queries(self) -> tuple[Ints, Ints]:
        """Subjects and relations of the queries that have an answer."""
        return self._keys % self.entities, self._keys // self.entities

    def counts(self, subjects: Ints, relations: Ints) -> Ints:
        """How many answers each query has."""
        rows = self._rows(subjects, relations)
        return self._answers.indptr[rows + 1] - self._answers.indptr[rows]

    def answers(self, subjects: Ints, relations: Ints) -> tuple[Ints, Ints]:
        """Every (position of the query, answer) pair, as two arrays."""
        rows = self._rows(subjects, relations)
        if len(rows) <= FEW_QUERIES:
            bounds = self._answers.indptr[rows[:, None] + [0, 1]]
            parts = [self._answers.indices[first:end] for first, end in [(0, 0), *bounds.tolist()]]
            return np.repeat(np.arange(len(rows)), np.diff(bounds)[:, 0]), np.concatenate(parts)
        found = self._answers[rows]
        return np.repeat(np.arange(len(subjects)), np.diff(found.indptr)), found.indices

    def contains(self, triples: Ints) -> Bools:
        if not len(triples):
            return np.zeros(0, bool)
        rows = self._rows(triples[:, 0], triples[:, 1])
        return np.asarray(self._answers[rows, triples[:, 2]], bool)

    def looping(self, relations: int) -> Bools:
        """Marks the relations that link some entity to itself."""
        subjects, asked = self.queries()
        loops = self.contains(np.column_stack([subjects, asked, subjects]))
        return np.bincount(asked[loops], minlength=relations) > 0

    def ranges(self, relations: int) -> scipy.sparse.csr_array:
        """A relations x entities matrix that marks whatever answers each relation somewhere."""
        subjects, queried = self.queries()
        positions, answers = self.answers(subjects, queried)
        marks = np.ones(len(answers), bool)
        return scipy.sparse.csr_array(
            (marks, (queried[positions], answers)), (relations, self.entities)
        )

    def _sorted(self, triples: Ints) -> tuple[Ints, Ints]:
        """The distinct triples' keys and answers. They sort far faster as one number each."""
        relations, width = (int(triples[:, i].max(initial=0)) + 1 for i in (1, 2))
        if relations * self.entities * width >= 2**63 or len(triples) >= 2**31:
            raise UserError("The graph is too large: see the limits in docs/scale.md.")
        numbers = self._key(triples[:, 0], triples[:, 1]) * width + triples[:, 2]
        numbers.sort()
        numbers = numbers[_starts_run(numbers)]
        answers = (numbers % width).astype(np.int32)
        numbers //= width
        return numbers, answers

    def _key(self, subjects: Ints, relations: Ints) -> Ints:
        return relations.astype(np.int64) * self.entities + subjects

    def _rows(self, subjects: Ints, relations: Ints) -> Ints:
        keys = self._key(subjects, relations)
        rows = places_in_sorted(self._keys, keys)
        if not len(self._keys):
            return rows
        found = self._keys.take(rows, mode="clip") == keys
        return np.where(found, rows, len(self._keys))


def _starts_run(values: Ints) -> Bools:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def query_keys(rows: Ints) -> Ints:
    """One number for each (subject, relation) that rows start with, in the order of relations."""
    return rows[:, :2] @ np.array([1, 2**32])
