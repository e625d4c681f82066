"""Relations that say what another says: inverses, duplicates, and symmetric ones."""

import numpy as np
import pandas as pd
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from common.arrays import Ints

ONE_WAY_SHARE, MUTUAL_SHARE = 0.8, 0.5
# With fewer pairs, one relation lies within another by chance.
FEWEST_PAIRS = 5


class Restatements:
    """For distinct triples [n, 3] of ids below `relations`. Id r + R is r read backwards.

    Attributes:
        table: rows of (relation, other, share): `other` links that share of `relation`'s pairs.
    """

    def __init__(self, triples: Ints, relations: int) -> None:
        heads, own, tails = triples.astype(np.int64).T
        entities, self._count = triples.max(initial=0) + 1, 2 * relations
        keys = np.concatenate([heads * entities + tails, tails * entities + heads])
        self._pairs, distinct = pd.factorize(keys)
        self._directed = np.concatenate([own, own + relations])
        links = scipy.sparse.csr_array(
            (np.ones(len(keys)), (self._directed, self._pairs)), (self._count, len(distinct))
        )
        overlap, sizes = (links @ links.T).tocoo(), np.bincount(self._directed)
        first, other = overlap.coords
        share = overlap.data / sizes[first]
        mutual = overlap.data >= MUTUAL_SHARE * np.maximum(sizes[first], sizes[other])
        within = (share >= ONE_WAY_SHARE) & (sizes[first] >= FEWEST_PAIRS)
        close = (first != other) & (mutual | within)
        self.table = pd.DataFrame({"relation": first, "other": other, "share": share})[close]

    def groups(self) -> Ints:
        """A number for each triple, which it shares with those that say the same."""
        edges = (np.ones(len(self.table)), (self.table["relation"], self.table["other"]))
        _, meanings = connected_components(scipy.sparse.coo_array(edges, (self._count,) * 2))
        statements = (self._pairs * self._count + meanings[self._directed]).reshape(2, -1)
        return pd.factorize(statements.min(axis=0))[0]
