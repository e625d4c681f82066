"""Some queries' scores for every entity. On a large graph, a block of candidates at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf

from common.arrays import Bools, Floats, Ints, turns_within
from common.compiling import compiled
from common.index import query_keys
from common.long_rows import log_sum_exp, top_k

#: Each block's first entity, and its scores [queries, candidates].
Blocks = Iterator[tuple[int, tf.Tensor]]
#: Beyond so many entities, no query's scores are held whole.
MOST_HELD_ENTITIES = 2**17
FLOATS_PER_CANDIDATE_BLOCK, FEWEST_CANDIDATES = 2**23, 1024


class Best(NamedTuple):
    """Each row's largest scores in falling order, their entities, and its softmax's normaliser."""

    scores: Floats
    entities: Ints
    log_totals: Floats


@dataclass(frozen=True)
class ScoreRows:
    """A matrix [queries, entities]. Places in it are rows of (query, entity)."""

    blocks: Callable[[], Blocks]
    at: Callable[[Ints], Floats]
    #: Whether it is one block, in memory. Otherwise each walk over the blocks scores them again.
    is_held: bool = False

    @staticmethod
    def of(scores: tf.Tensor) -> ScoreRows:
        return ScoreRows(
            lambda: iter([(0, scores)]), lambda places: tf.gather_nd(scores, places).numpy(), True
        )

    def whole(self) -> tf.Tensor:
        return tf.concat([scores for _, scores in self.blocks()], 1)

    def replaced(self, places: Ints, values: Floats) -> ScoreRows:
        """With other values in these places. If one is listed twice, `at` cannot be used."""

        def blocks() -> Blocks:
            for first, scores in self.blocks():
                own, inside = places_within(places, first, scores)
                if len(inside):
                    scores = tf.tensor_scatter_nd_update(scores, inside, values[own])
                yield first, scores

        def at(asked: Ints) -> Floats:
            found = pd.Index(query_keys(places)).get_indexer(query_keys(asked))
            return np.where(found < 0, self.at(asked), np.append(values, np.float32(0))[found])

        return self._changed(blocks, at)

    def without(self, places: Ints) -> ScoreRows:
        return self.replaced(places, np.full(len(places), -np.inf, np.float32))

    def scaled(self, factor: float, shifts: Floats) -> ScoreRows:
        """Each row times `factor`, plus its shift."""
        scale = np.float32(factor)
        return self._changed(
            lambda: ((first, _scaled(scores, scale, shifts)) for first, scores in self.blocks()),
            lambda places: self.at(places) * scale + shifts[places[:, 0]],
        )

    def log_totals(self, temperature: float) -> Floats:
        totals = [_log_totals(scores, temperature) for _, scores in self.blocks()]
        return _log_sum(totals)

    def best(self, count: int, temperature: float, among: Ints | None = None) -> Best:
        """In one walk. Entities outside `among` score -inf, but count in the totals."""
        count, totals = count if among is None else min(count, len(among)), []
        for first, scores in self.blocks():
            totals.append(_log_totals(scores, temperature))
            if among is not None:
                scores = tf.where(_marks(among - first, scores.shape[1]), scores, -np.inf)
            if not first:
                tops, entities = top_k(scores, count)
                continue
            is_full = tops.shape[1] == count and tops.min() > -np.inf
            values, places = _above(scores, tops[:, -1]) if is_full else top_k(scores, count)
            tops, entities = np.hstack([tops, values]), np.hstack([entities, first + places])
            kept = np.arange(len(tops))[:, None], np.argsort(-tops, kind="stable")[:, :count]
            tops, entities = tops[kept], entities[kept]
        return Best(tops, entities, _log_sum(totals))

    def _changed(self, blocks: Callable[[], Blocks], at: Callable[[Ints], Floats]) -> ScoreRows:
        return ScoreRows.of(next(blocks())[1]) if self.is_held else ScoreRows(blocks, at)


def candidates_per_block(entities: int, floats_per_candidate: int) -> int:
    if entities <= MOST_HELD_ENTITIES:
        return entities
    fitting = FLOATS_PER_CANDIDATE_BLOCK // floats_per_candidate
    return max(1, fitting // FEWEST_CANDIDATES) * FEWEST_CANDIDATES


def places_within(places: Ints, first: int, scores: tf.Tensor) -> tuple[Bools, Ints]:
    """Which places lie in a block, and where in it."""
    own = (first <= places[:, 1]) & (places[:, 1] < first + scores.shape[1])
    return own, places[own] - [0, first]


def _above(scores: tf.Tensor, floors: Floats) -> tuple[Floats, Ints]:
    """Each row's few scores above its floor, and their places. -inf fills the shorter rows."""
    places = tf.where(scores > floors[:, None]).numpy()
    rows = places[:, 0]
    turns = turns_within(rows)
    shape = (len(floors), turns.max(initial=0) + 1)
    values, columns = np.full(shape, -np.inf, np.float32), np.zeros(shape, int)
    values[rows, turns], columns[rows, turns] = tf.gather_nd(scores, places), places[:, 1]
    return values, columns


def _marks(columns: Ints, width: int) -> Bools:
    return np.bincount(columns[(columns >= 0) & (columns < width)], minlength=width) > 0


def _log_totals(scores: tf.Tensor, temperature: float) -> Floats:
    return log_sum_exp(scores, np.float32(1 / temperature)).numpy()


def _log_sum(totals: list[Floats]) -> Floats:
    with np.errstate(invalid="ignore"):  # callers report a NaN
        return np.logaddexp.reduce(totals)


@compiled
def _scaled(scores: tf.Tensor, factor: tf.Tensor, shifts: tf.Tensor) -> tf.Tensor:
    return scores * factor + shifts[:, None]
