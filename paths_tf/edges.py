"""A graph's edges by relation, and the sets that paths reach along them."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.arrays import Bools, Ints
from common.index import AnswerIndex
from paths_tf.paths import NO_STEP

#: [entities, words]: bit q of an entity's row says whether it is in the set of query q.
Sets = NDArray[np.uint32]
WORD = 32
ROWS_PER_GATHER = 2048


class Edges:
    """The facts of `index`, which has both directions of each of `relations` undirected ones."""

    def __init__(self, index: AnswerIndex, relations: int) -> None:
        self.index, self.entities, self.relations = index, index.entities, relations
        subjects, asked = index.queries()
        places, self._answers = index.answers(subjects, asked)
        self._subjects = subjects.astype(np.int32)[places]
        self._bounds = np.searchsorted(asked[places], np.arange(2 * relations + 1))
        self._bundles = cache(self._bundle)

    def inverse[Ids: (int, Ints)](self, relation: Ids) -> Ids:
        return (relation + self.relations) % (2 * self.relations)

    def of(self, relation: int) -> tuple[Ints, Ints]:
        """Subjects, in rising order, and answers."""
        own = slice(*self._bounds[relation : relation + 2])
        return self._subjects[own], self._answers[own]

    def listed(self) -> tuple[Ints, Ints, Ints]:
        """Subjects, relations and answers, in the order of the relations."""
        relations = np.repeat(np.arange(2 * self.relations), np.diff(self._bounds))
        return self._subjects, relations, self._answers

    def denotations(self, sources: Ints, steps: Ints) -> Sets:
        """What each path reaches. All share one pass over the edges, so a hub costs no more."""
        sets, queries = self._empty(len(sources)), np.arange(len(sources))
        first_steps = np.argmax(steps != NO_STEP, axis=1)
        for number, column in enumerate(steps.T):
            under_way, before, sets = first_steps < number, sets, self._empty(len(sources))
            for relation in np.unique(column[under_way]):
                mask = _packed(under_way & (column == relation))
                first, last = np.flatnonzero(mask)[[0, -1]]
                words = slice(first, last + 1)
                for answers, subjects in self._bundles(relation):
                    reached = np.bitwise_or.reduce(before[subjects, words], axis=0)
                    sets[answers, words] |= reached & mask[words]
            starting = queries[first_steps == number]
            places, answers = self.index.answers(sources[starting], column[starting])
            bits = np.uint32(1) << (starting[places] % WORD).astype(np.uint32)
            np.bitwise_or.at(sets, (answers, starting[places] // WORD), bits)
        return sets

    def ranges(self, relations: Ints) -> Sets:
        """For each of the relations, whatever answers it somewhere."""
        sets = self._empty(len(relations))
        for relation in np.unique(relations):
            sets[np.unique(self.of(self.inverse(relation))[0])] |= _packed(relations == relation)
        return sets

    def _empty(self, queries: int) -> Sets:
        return np.zeros((self.entities, -(-queries // WORD)), np.uint32)

    def _bundle(self, relation: int) -> list[tuple[Ints, Ints]]:
        """Answers [n] with their subjects [k, n], repeated up to a power of two.

        So each bundle is one gather and one reduction. NumPy's `reduceat` is many times slower.
        """
        answers, subjects = self.of(self.inverse(relation))
        distinct, firsts, counts = np.unique(answers, return_index=True, return_counts=True)
        sizes, bundles = 2 ** np.ceil(np.log2(counts)).astype(int), []
        for size in np.unique(sizes):
            own = np.flatnonzero(sizes == size)
            for part in np.array_split(own, min(len(own), len(own) * size // ROWS_PER_GATHER + 1)):
                places = firsts[part] + np.minimum(np.arange(size)[:, None], counts[part] - 1)
                bundles.append((distinct[part], subjects[places]))
        return bundles


def members(sets: Sets, entities: Ints) -> Bools:
    """For entities [queries, n], whether each is in its query's set."""
    queries = np.arange(len(entities))[:, None]
    return (sets[entities, queries // WORD] >> queries % WORD) & 1 > 0


def _packed(marks: Bools) -> NDArray[Any]:
    return np.packbits(np.pad(marks, (0, -len(marks) % WORD)), bitorder="little").view("<u4")
