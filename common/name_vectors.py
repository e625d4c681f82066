"""Starting values from the names of entities and relations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse

from common.arrays import Bools, Floats, Ints, random_stream, row_chunks
from common.graph import Graph
from common.word_vectors import look_up
from common.words import word_bags


@dataclass(frozen=True)
class TextVectors:
    """One vector for each word or name; zero where not `known`. The first `trained` rows belong
    to training entities, and they alone decide how the vectors are transformed."""

    vectors: Floats
    known: Bools
    trained: int

    def start(self, noise: Floats, length: float | None, seed: int) -> Floats:
        """Starting rows, shaped like the random start `noise`.

        With a `length`, the vectors are centred, scaled to it and added to the noise. Without, they
        are taken as they are, and unknown rows are drawn from N(0, 1 / (d - 1)).
        """
        dim, random = noise.shape[1], random_stream(seed, "unnamed")
        (mean, axes), start = self._frame(dim, centred=bool(length)), np.empty_like(noise)
        for rows in row_chunks(len(noise)):
            known = self.known[rows, None]
            vectors = ((self.vectors[rows] - mean) * known) @ axes
            if length:
                lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
                start[rows] = noise[rows] + vectors * length / np.maximum(lengths, 1e-3)
            else:
                unknown = random.normal(0, max(dim - 1, 1) ** -0.5, vectors.shape)
                start[rows] = np.where(known, vectors, unknown)
        return start

    def _frame(self, dim: int, centred: bool) -> tuple[Floats, Floats]:
        """The origin, and the matrix that pads a vector to `dim` or takes its main axes."""
        reference = self.vectors[: self.trained][self.known[: self.trained]]
        width = reference.shape[1]
        mean = reference.mean(0, np.float64) if centred and len(reference) else np.zeros(width)
        if width <= dim:
            return mean, np.eye(width, dim)
        reference -= mean
        return mean, np.linalg.eigh((reference.T @ reference).astype(float))[1][:, -dim:]


def mean_start(
    texts: Sequence[TextVectors], noise: Floats, length: float | None, seed: int
) -> Floats:
    """For each row, the mean of the starts of those texts that it has."""
    known = np.array([text.known for text in texts])
    weights = (known | ~known.any(0))[..., None]
    starts = (text.start(noise, length, seed) for text in texts)
    total = next(starts)
    total *= weights[0]
    for weight, start in zip(weights[1:], starts, strict=True):
        total += weight * start
    total /= weights.sum(0)
    return total


class NameVectors:
    """The words of a graph's names, with their vectors from `source`.

    An inverse relation is named as its relation, and "reverse".
    """

    def __init__(self, graph: Graph, source: str, distinct: bool = False) -> None:
        self._trained = graph.trained_entities
        entity_words, self.bags = word_bags(graph.entity_text, distinct)
        relation_words, self._relation_bags = word_bags(
            [*graph.relations, *(f"{name} reverse" for name in graph.relations)]
        )
        self._entity_words = len(entity_words)
        self._relation_bags[self._relation_bags >= 0] += len(entity_words)
        self._vectors, self._known = look_up(source, entity_words + relation_words)

    def words(self) -> TextVectors:
        """The words of entity names, numbered as in `bags`."""
        own, trained = slice(self._entity_words), self.bags[: self._trained].max() + 1
        return TextVectors(self._vectors[own], self._known[own], trained)

    def entities(self) -> TextVectors:
        return self._mean_of_known(self.bags, self._trained)

    def relations(self) -> TextVectors:
        return self._mean_of_known(self._relation_bags, len(self._relation_bags))

    def coverage(self) -> dict[str, dict[str, int]]:
        """How many names have a vector for all, some or none of their words."""
        forward = self._relation_bags[: len(self._relation_bags) // 2]
        return {"entities": self._coverage(self.bags), "relations": self._coverage(forward)}

    def _known_in(self, bags: Ints) -> Bools:
        return (bags >= 0) & self._known[bags]

    def _mean_of_known(self, bags: Ints, trained: int) -> TextVectors:
        known = self._known_in(bags)
        names, counts = np.nonzero(known)[0], known.sum(1)
        shares = (1 / counts[names]).astype(np.float32)
        means = scipy.sparse.csr_array(
            (shares, (names, bags[known])), (len(bags), len(self._known))
        )
        return TextVectors(means @ self._vectors, counts > 0, trained)

    def _coverage(self, bags: Ints) -> dict[str, int]:
        known, words = self._known_in(bags).sum(1), (bags >= 0).sum(1)
        whole, none = int(np.sum(known == words)), int(np.sum(known == 0))
        return {"all": whole, "some": len(bags) - whole - none, "none": none}
