"""The further features of thorough evidence: facts that stand alone, and a closer read of text."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy.sparse

from common.arrays import Floats, Ints
from common.words import prose_words
from paths_tf.edges import Edges
from paths_tf.evidence.wording import HALF_WEIGHT_AT, MOST_WORDS, Wording

#: Counts of the facts whose two entities have no other link. A missing fact is often of that kind.
OF_SOLE_LINKS = ("link_sole_answers", "link_sole_subjects", "link_sole_degree")
#: Whether one's description has the other's whole name, and the candidate's share of the answers
#: of those that are described like the subject.
OF_DESCRIPTIONS = ("words_mentions", "words_mentioned", "words_peers")
LONGEST_NAME, MOST_NAMESAKES = 6, 16
SHARPNESS, RESOLUTION = 3, 300


def find_mentions(names: Sequence[str], descriptions: Sequence[str]) -> Ints:
    """Rows of (described entity, named entity, place of the name's first word)."""
    named, found = defaultdict(list), dict[tuple[int, int], int]()
    for entity, name in enumerate(names):
        named[tuple(prose_words(name))].append(entity)
    for entity, description in enumerate(descriptions):
        words = prose_words(description)[:MOST_WORDS]
        for first in reversed(range(len(words))):
            for last in range(first, min(first + LONGEST_NAME, len(words))):
                others = named.get(tuple(words[first : last + 1]), ())
                found |= {(entity, other): first for other in others[:MOST_NAMESAKES]}
    return np.array([(*pair, place) for pair, place in found.items()], np.int32).reshape(-1, 3)


class Scrutiny:
    def __init__(self, edges: Edges, wording: Wording | None, mentions: Ints) -> None:
        self._edges, self.mentions, size = edges, mentions, edges.entities
        self._wording = wording if wording and (wording.columns % 2).any() else None
        self.feature_names = [*OF_SOLE_LINKS, *OF_DESCRIPTIONS * bool(self._wording)]
        weights = 1 + 1 / (1 + mentions[:, 2] / HALF_WEIGHT_AT)
        self._mentions = scipy.sparse.csr_array((weights, mentions[:, :2].T), (size, size))
        subjects, relations, answers = edges.listed()
        _, pair, links = np.unique(subjects * np.int64(size) + answers, False, True, True)
        self._sole = scipy.sparse.csr_array(
            (1.0 * (links[pair] == 1), (subjects, relations)), (size, 2 * edges.relations)
        )
        self._sole_degrees = self._sole.sum(1)

    def features(self, questions: Ints, shortlists: Ints) -> Floats:
        subjects, relations = np.repeat(questions, shortlists.shape[1], axis=0).T
        candidates = shortlists.ravel()
        counts = [
            self._sole[subjects, relations],
            self._sole[candidates, self._edges.inverse(relations)],
            self._sole_degrees[candidates],
        ]
        parts = [*np.log1p(counts)]
        if self._wording:
            parts += [self._mentions[subjects, candidates], self._mentions[candidates, subjects]]
            parts.append(np.log1p(RESOLUTION * self._votes(questions, shortlists).ravel()))
        return np.stack(parts, axis=1, dtype=np.float32).reshape(*shortlists.shape, -1)

    def _votes(self, questions: Ints, shortlists: Ints) -> Floats:
        rows, columns = self._descriptions
        alike, shares = rows[questions[:, 0]] @ columns, np.empty(shortlists.shape)
        alike.data **= SHARPNESS
        for number, (subject, relation) in enumerate(questions):
            weights, own = np.zeros(self._edges.entities), slice(*alike.indptr[number : number + 2])
            weights[alike.indices[own]] = alike.data[own]
            weights[subject] = 0
            peers, answers = self._edges.of(relation)
            total = weights[peers[np.diff(peers, prepend=-1) > 0]].sum()
            votes = np.bincount(answers, weights[peers], len(weights))
            shares[number] = votes[shortlists[number]] / (total + 1e-9)
        return shares

    @cached_property
    def _descriptions(self) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
        """Unit vectors of their words, by rarity, and the transpose."""
        assert self._wording
        words, starts, size = self._wording.columns, self._wording.starts, self._edges.entities
        holders, rows = np.bincount(words)[words], np.repeat(np.arange(size), np.diff(starts))
        rarity = np.log1p(size / holders) * (words % 2) * (holders > 1)
        lengths = np.sqrt(np.bincount(rows, rarity**2))[rows] + 1e-9
        vectors = scipy.sparse.csr_array((rarity / lengths, words, starts), copy=True)
        vectors.eliminate_zeros()
        return vectors, vectors.T.tocsr()
