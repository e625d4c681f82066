"""Negative samplers: where false answers come from. None checks that a draw is false."""

from typing import Protocol

import numpy as np
import pandas as pd
import scipy.sparse

from common.arrays import Floats, Ints


class Sampler(Protocol):
    """`relations` broadcasts against the ids, whose last axis counts the draws."""

    def draw(self, random: np.random.Generator, relations: Ints, shape: tuple[int, ...]) -> Ints:
        """Entity ids of `shape`."""

    def chance(self, ids: Ints, relations: Ints) -> Floats:
        """The probability that one draw gives each id."""


class DegreeSampler:
    """Draws in proportion to degree ** power. Power 0 is uniform."""

    def __init__(self, degrees: Ints, power: float) -> None:
        weights = (degrees + 1.0) ** power
        self._chance = weights / weights.sum()
        self._upper_edges = np.cumsum(self._chance)[:-1]
        self._uniform = power == 0

    def draw(self, random: np.random.Generator, relations: Ints, shape: tuple[int, ...]) -> Ints:
        quantiles = _stratified(random, shape)
        if self._uniform:
            return (quantiles * len(self._chance)).astype(int)
        return np.searchsorted(self._upper_edges, quantiles)

    def chance(self, ids: Ints, relations: Ints) -> Floats:
        return self._chance[ids]


class TypedSampler:
    """Draws uniformly from the entities that answer the same relation in training."""

    def __init__(self, ranges: scipy.sparse.csr_array) -> None:
        self._members, self._starts = ranges.indices, ranges.indptr
        self._sizes = np.diff(ranges.indptr)

    def draw(self, random: np.random.Generator, relations: Ints, shape: tuple[int, ...]) -> Ints:
        offsets = (_stratified(random, shape) * self._sizes[relations]).astype(int)
        return self._members[self._starts[relations] + offsets]

    def chance(self, ids: Ints, relations: Ints) -> Floats:
        return np.broadcast_to(1 / self._sizes[relations], ids.shape)


class RangeSampler:
    """Draws by (how often an entity answers the relation) ** power, and a share uniformly."""

    def __init__(self, triples: Ints, entities: int, power: float, untyped_share: float) -> None:
        self._entities, self._untyped = entities, untyped_share
        keys = triples[:, 1].astype(np.int64) * entities + triples[:, 2]
        self._keys, counts = np.unique(keys, return_counts=True)
        relations = self._keys // entities
        self._chance = counts**power / np.bincount(relations, counts**power)[relations]
        # Each relation that has answers owns one unit of this line.
        self._upper_edges, self._units = (
            np.cumsum(self._chance),
            np.cumsum(np.bincount(relations) > 0) - 1,
        )
        self._places = pd.Index(self._keys)

    def draw(self, random: np.random.Generator, relations: Ints, shape: tuple[int, ...]) -> Ints:
        quantiles, untyped = _stratified(random, shape), self._untyped
        within = np.clip((quantiles - untyped) / max(1 - untyped, 1e-9), 1e-9, 1 - 1e-9)
        places = np.searchsorted(self._upper_edges[:-1], self._units[relations] + within)
        anyone = random.integers(self._entities, size=shape)
        return np.where(quantiles < untyped, anyone, self._keys[places] % self._entities)

    def chance(self, ids: Ints, relations: Ints) -> Floats:
        keys = relations.astype(np.int64) * self._entities + ids
        places = self._places.get_indexer(keys.ravel()).reshape(keys.shape)
        typed = np.where(places < 0, 1e-12, self._chance[places])
        return (1 - self._untyped) * typed + self._untyped / self._entities


class AnswerShares:
    """The chance that an example of a relation has an entity as its answer.

    `weights` are the triples' chances of being part of an epoch.
    """

    def __init__(self, triples: Ints, weights: Floats, entities: int) -> None:
        relations, answers = triples[:, 1], triples[:, 2]
        shares = weights / np.bincount(relations, weights)[relations]
        # A hash table, since a sparse matrix scans a whole row for each look-up.
        totals = pd.Series(shares).groupby(relations.astype(int) * entities + answers).sum()
        self._keys, self._entities = totals.index, entities
        self._shares = np.append(totals, 0.0)  # a missing key gives the last place

    def chance(self, ids: Ints, relations: Ints) -> Floats:
        keys = relations.astype(int) * self._entities + ids
        return self._shares[self._keys.get_indexer(keys.ravel())].reshape(keys.shape)


def _stratified(random: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """One number from each equal slice of [0, 1): the same expectation, with few repeats."""
    return (np.arange(shape[-1]) + random.random(shape, np.float32)) / shape[-1]
