"""The words that entities' names and descriptions have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse

from common.arrays import Floats, Ints
from common.words import prose_words, split_words
from paths_tf.evidence.tally import OVERLAPS

MOST_WORDS, STEM = 48, 5
#: A word that more names or descriptions have is left out, as a hub is.
MOST_HOLDERS = 400
#: A description's word counts half after so many others: it starts with what matters most.
HALF_WEIGHT_AT = 8


@dataclass(frozen=True)
class Wording:
    """A CSR matrix of entities by words, with even columns for names and odd for descriptions."""

    starts: Ints
    columns: Ints
    weights: Floats

    @classmethod
    def of(cls, names: Sequence[str], descriptions: Sequence[str]) -> Self:
        ids: dict[str, int] = {}
        starts, columns, weights = [0], list[int](), list[float]()
        for name, description in zip(names, descriptions, strict=True):
            for field, text in enumerate([" ".join(split_words(name)), description]):
                for term, position in _terms(text).items():
                    columns.append(2 * ids.setdefault(term, len(ids)) + field)
                    weights.append(1 / (1 + field * position / HALF_WEIGHT_AT))
            starts.append(len(columns))
        return cls(np.array(starts), np.array(columns, np.int32), np.array(weights, np.float16))

    def is_sound(self, entities: int) -> bool:
        return bool(
            self.starts.shape == (entities + 1,)
            and self.starts[0] == 0 <= min(np.diff(self.starts).min(), self.columns.min(initial=0))
            and self.columns.shape == self.weights.shape == (self.starts[-1],)
        )

    def overlaps(self, subjects: Ints) -> tuple[Ints, Ints, Floats]:
        """A CSR matrix with a row for each subject, and for each entity its `OVERLAPS`."""
        asking, answering = self._factors
        product = asking[subjects] @ answering
        return product.indptr.astype(np.int64), product.indices.astype(np.int64), product.data

    @cached_property
    def _factors(self) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
        """A name's words share a weight of 1, by their rarity."""
        entities, width = len(self.starts) - 1, (self.columns.max(initial=0) | 1) + 1
        rows, field = np.repeat(np.arange(entities), np.diff(self.starts)), self.columns % 2
        holders = np.bincount(self.columns, minlength=width)[self.columns]
        rarity = np.log1p(entities / holders)
        of_name = rarity / np.maximum(np.bincount(rows, rarity * (field == 0))[rows], 1e-9)
        weights = np.where(field, self.weights, of_name).astype(np.float32)
        asking = scipy.sparse.csr_array((weights, self.columns, self.starts), (entities, width))
        # In two names, a word counts by its share of one. In two descriptions, by its rarity.
        answers = [np.where(field, weights, weights**0), weights * np.where(field, rarity / 10, 1)]
        kept, words = holders <= MOST_HOLDERS, self.columns - field
        places = (
            np.concatenate([words[kept] + side for side in (0, 1)]),
            np.concatenate([(len(OVERLAPS) * rows + field)[kept] + 2 * side for side in (0, 1)]),
        )
        values = np.concatenate([own[kept] for own in answers]).astype(np.float32)
        return asking, scipy.sparse.csr_array((values, places), (width, len(OVERLAPS) * entities))


def _terms(text: str) -> dict[str, int]:
    """Each word and its first letters, which a word of the same root shares, and where they are."""
    terms: dict[str, int] = {}
    for position, word in enumerate(prose_words(text)[:MOST_WORDS]):
        whole = word.removesuffix("s") or word
        terms.setdefault(whole, position)
        terms.setdefault(whole[:STEM], position)
    return terms
