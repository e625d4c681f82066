"""Hard false answers: the subject's neighbours under other relations."""

import numpy as np
import scipy.sparse

from common.arrays import Ints

TRIES = 4


class NeighbourSampler:
    """Draws neighbours of each query's subject, by relations that do not hint at the query's.

    Linked entities have related vectors, so a model ranks them high under every relation, and a
    sample of all entities hardly ever corrects it. A neighbour under a hinting relation, such as
    the inverse, may well be a missing answer.

    Args:
        count: how many to draw for each query.
        hinting_share: a relation hints at any other that links more than this share of its pairs.
    """

    def __init__(
        self, triples: Ints, entities: int, relations: int, count: int, hinting_share: float
    ) -> None:
        self._count = count
        self._edges = triples[np.argsort(triples[:, 0], kind="stable")]
        self._degrees = np.bincount(triples[:, 0], minlength=entities)
        self._starts = np.cumsum(self._degrees) - self._degrees
        _, pairs = np.unique(triples[:, [0, 2]] @ np.array([entities, 1]), return_inverse=True)
        links = scipy.sparse.csr_array(
            (np.ones(len(triples), bool), (pairs, triples[:, 1])), (pairs.max() + 1, relations)
        ).astype(np.int32)
        shared = (links.T @ links).tocoo()
        hinting = shared.data > hinting_share * shared.diagonal()[shared.row]
        self._hints = scipy.sparse.csr_array((hinting, shared.coords), shared.shape)
        self._hints.eliminate_zeros()

    def draw(self, random: np.random.Generator, subjects: Ints, relations: Ints) -> Ints:
        """[..., count] neighbours. The subject is never its own rival, so it stands for "none"."""
        subjects, relations = subjects[..., None], relations[..., None]
        shape = (TRIES, *subjects.shape[:-1], self._count)
        offsets = random.random(shape) * self._degrees[subjects]
        edges = self._edges[self._starts[subjects] + offsets.astype(int)]
        asked = np.broadcast_to(relations, shape)
        fit = ~self._hints[edges[..., 1].ravel(), asked.ravel()].reshape(shape)
        drawn = np.take_along_axis(edges[..., 2], fit.argmax(0)[None], 0)[0]
        return np.where(fit.any(0), drawn, subjects)
