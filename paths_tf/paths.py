"""Examples of path queries: a source, some relations, and an entity that they reach."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from common.arrays import Bools, Ints

NO_STEP = -1


@dataclass(frozen=True, eq=False)
class Paths:
    sources: Ints
    #: [examples, width] directed relations. A short path has NO_STEP on its left.
    steps: Ints
    targets: Ints

    @classmethod
    def of_triples(cls, triples: Ints) -> Self:
        return cls(triples[:, 0], triples[:, 1:2], triples[:, 2])

    @classmethod
    def joined(cls, *parts: Paths) -> Self:
        width = max(part.steps.shape[1] for part in parts)
        columns = zip(
            *((p.sources, widened(p.steps, width), p.targets) for p in parts), strict=True
        )
        return cls(*(np.concatenate(column, dtype=np.int32) for column in columns))

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, chosen: Ints | Bools | slice) -> Paths:
        return Paths(self.sources[chosen], self.steps[chosen], self.targets[chosen])

    @property
    def is_edge(self) -> Bools:
        return widened(self.steps[:, -2:], 2)[:, 0] == NO_STEP

    def backwards(self, relations: int) -> Paths:
        """From each target to its source, for a graph of this many undirected `relations`."""
        turned = self.steps[:, ::-1]
        order = np.argsort(turned != NO_STEP, axis=1, kind="stable")
        inverses = np.where(turned == NO_STEP, NO_STEP, (turned + relations) % (2 * relations))
        return Paths(self.targets, np.take_along_axis(inverses, order, axis=1), self.sources)


class PathSplits(NamedTuple):
    train: Paths
    valid: Paths
    test: Paths

    def checksum(self) -> str:
        digest = hashlib.sha256()
        for array in (array for paths in self for array in vars(paths).values()):
            digest.update(array.tobytes())
        return digest.hexdigest()


def widened(steps: Ints, width: int) -> Ints:
    return np.pad(steps, ((0, 0), (width - steps.shape[1], 0)), constant_values=NO_STEP)
