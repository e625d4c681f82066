"""Negative samplers: where false answers come from. None checks that a draw is false."""

from typing import Protocol

import numpy as np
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


class AnswerShares:
    """The chance that an example of a relation has an entity as its answer.

    `weights` are the triples' chances of being part of an epoch.
    """

    def __init__(self, triples: Ints, weights: Floats, entities: int) -> None:
        relations, answers = triples[:, 1], triples[:, 2]
        shares = weights / np.bincount(relations, weights)[relations]
        shape = (relations.max() + 1, entities)
        self._shares = scipy.sparse.csr_array((shares, (relations, answers)), shape)

    def chance(self, ids: Ints, relations: Ints) -> Floats:
        ids, relations = np.broadcast_arrays(ids, relations)
        return self._shares[relations.ravel(), ids.ravel()].reshape(ids.shape)


def _stratified(random: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """One number from each equal slice of [0, 1): the same expectation, with few repeats."""
    return (np.arange(shape[-1]) + random.random(shape, np.float32)) / shape[-1]
