"""How likely a question is to lack an answer, from the counts of known facts alone."""

from functools import lru_cache

import numpy as np
import scipy.sparse

from common.arrays import Floats, Ints
from common.index import AnswerIndex


class Gaps:
    """A person without a birthplace lacks one; a person with one, or a city, does not.

    Args:
        known: facts in both directions, under `relations` directed relations.
    """

    def __init__(self, known: AnswerIndex, relations: int) -> None:
        subjects, asked = known.queries()
        shape = (known.entities, relations)
        self._counts = scipy.sparse.csc_array(
            (known.counts(subjects, asked), (subjects, asked)), shape
        )
        self._roles = scipy.sparse.csr_array((np.ones(len(asked)), (subjects, asked)), shape)
        self._together = (self._roles.T @ self._roles).tocsc()
        self._holders = np.bincount(asked, minlength=relations)
        self._role_counts = np.maximum(self._roles.sum(1), 1)
        self._log_degrees = np.log1p(self._counts.sum(1))
        self.features = lru_cache(maxsize=2)(self._features)

    def askings(self) -> Ints:
        """Each relation in the direction that has fewer answers to a question."""
        forward, backward = self._holders.reshape(2, -1)
        return np.arange(len(forward)) + len(forward) * (backward > forward)

    def lacking(self, relation: int) -> Floats:
        """For each entity as the subject, the log of how many answers it may lack, roughly."""
        counts = self._answers(relation)
        # Good and Turing: questions that lack an answer at c are like those that have c + 1.
        at_least = np.cumsum(np.bincount(counts, minlength=counts.max() + 2)[::-1])[::-1]
        further = (counts + 1) * (at_least[counts + 1] + 0.1) / (at_least[counts] + 1)
        # With no answer yet, the entity's other roles tell whether it is of the kind that has one.
        kind = self._roles @ self._implied(relation) / self._role_counts
        return np.log(np.where(counts == 0, (kind + 1e-6) / (1.05 - kind), further))

    def usual(self, entity: int) -> Floats:
        """For each relation, the mean share of those with one of this entity's that have it."""
        roles = self._roles.indices[slice(*self._roles.indptr[entity : entity + 2])]
        return self._together[:, roles] @ (1 / (self._holders[roles] + 1)) / max(len(roles), 1)

    def _features(self, relation: int) -> Floats:
        """For each entity as the subject. The first is `lacking`."""
        counts, lacking = self._answers(relation), self.lacking(relation)
        none = counts == 0
        log_kind = self._roles @ np.log(self._implied(relation)) / self._role_counts
        parts = [
            lacking,
            none,
            none * lacking,
            none * log_kind,
            np.log1p(counts),
            self._log_degrees,
        ]
        return np.column_stack(parts)

    def _answers(self, relation: int) -> Ints:
        return self._counts[:, [relation]].toarray()[:, 0]

    def _implied(self, relation: int) -> Floats:
        """For each role, the share of its holders that have this relation too."""
        return (self._together[:, [relation]].toarray()[:, 0] + 0.01) / (self._holders + 1)
