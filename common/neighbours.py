"""Hard false answers: the subject's neighbours under other relations."""

import numpy as np
import scipy.sparse

from common.arrays import Bools, Ints

TRIES = 4
# A relation hints at any other that links more than this share of the former's pairs.
HINTING_SHARE = 0.1


class NeighbourSampler:
    """Draws a neighbour of each query's subject, by a relation that does not hint at the query's.

    Linked entities have related vectors, so a model ranks them high under every relation, and a
    sample of all entities hardly ever corrects it. A neighbour under a hinting relation, such as
    the inverse, may well be a missing answer.
    """

    def __init__(self, triples: Ints, entities: int, relations: int) -> None:
        self._edges = triples[np.argsort(triples[:, 0], kind="stable")]
        self._degrees = np.bincount(triples[:, 0], minlength=entities)
        self._starts = np.cumsum(self._degrees) - self._degrees
        _, pairs = np.unique(triples[:, [0, 2]] @ np.array([entities, 1]), return_inverse=True)
        links = scipy.sparse.csr_array(
            (np.ones(len(triples), bool), (pairs, triples[:, 1])), (pairs.max() + 1, relations)
        ).astype(np.int32)
        shared = (links.T @ links).tocoo()
        hinting = shared.data > HINTING_SHARE * shared.diagonal()[shared.row]
        self._hints = scipy.sparse.csr_array((hinting, shared.coords), shared.shape)
        self._hints.eliminate_zeros()

    def draw(
        self, random: np.random.Generator, subjects: Ints, relations: Ints
    ) -> tuple[Ints, Bools]:
        """For each query a neighbour, and whether a fit one was found."""
        offsets = random.random((TRIES, *subjects.shape)) * self._degrees[subjects]
        edges = self._edges[self._starts[subjects] + offsets.astype(int)]
        asked = np.broadcast_to(relations, offsets.shape)
        fit = ~self._hints[edges[..., 1].ravel(), asked.ravel()].reshape(offsets.shape)
        return np.take_along_axis(edges[..., 2], fit.argmax(0)[None], 0)[0], fit.any(0)
