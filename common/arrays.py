"""Array types, the random streams that fill them, and small operations on them."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
MANY_LOOK_UPS, ROWS_PER_CHUNK = 100_000, 2**16


def random_stream(seed: int, purpose: str, position: int = 0) -> np.random.Generator:
    """A generator that depends on its arguments alone, whatever was drawn before."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), position])


def row_chunks(rows: int) -> list[slice]:
    """For work on a large table whose intermediate results should not be as large."""
    return [slice(first, first + ROWS_PER_CHUNK) for first in range(0, rows, ROWS_PER_CHUNK)]


def unit_rows(vectors: Floats) -> Floats:
    """A row of zeros stays so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def places_in_sorted(keys: Ints, sought: Ints) -> Ints:
    """`np.searchsorted`. Millions of look-ups are ten times as fast in order, within the cache."""
    if sought.size < MANY_LOOK_UPS:
        return np.searchsorted(keys, sought)
    order, places = np.argsort(sought, axis=None), np.empty(sought.size, int)
    places[order] = np.searchsorted(keys, sought.take(order))
    return places.reshape(sought.shape)


def turns_within(groups: Ints) -> Ints:
    """For each item, how many before it are of its group."""
    order, turns = np.argsort(groups, kind="stable"), np.empty(len(groups), int)
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return turns


def largest_among(values: Floats, among: Ints, top: int | None) -> Ints:
    """The `top` of the places `among`, or all, by falling value."""
    if top is not None and top < len(among):
        among = among[np.argpartition(-values[among], top)[:top]]
    return among[np.lexsort([among, -values[among]])]
