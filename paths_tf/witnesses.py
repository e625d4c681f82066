"""The likeliest path to each answer of a walk."""

from collections.abc import Sequence

import numpy as np

from common.arrays import Bools, Floats, Ints
from paths_tf.walker import Guess, Walker


class Witnesses:
    """A proved answer's path has known edges alone. Any other's may have guessed ones.

    Attributes:
        proved: marks the entities that known edges reach.
    """

    def __init__(
        self, walker: Walker, source: int, steps: Sequence[int], guesses: Sequence[Guess]
    ) -> None:
        self._walker, self._steps, self._parents = walker, steps, list[Ints]()
        self.proved: Bools = np.arange(walker.edges.entities) == source
        best = self.proved.astype(float)
        for relation, guess in zip(steps, guesses, strict=True):
            best = self._step(best, relation, guess)

    def trace(self, answers: Ints) -> tuple[Ints, Bools]:
        """Each answer's entities [answers, steps + 1], and which of its steps are guessed."""
        chain = [answers]
        for parents in reversed(self._parents):
            chain.insert(0, parents[chain[0]])
        entities = np.stack(chain, axis=1)
        triples = np.stack(np.broadcast_arrays(entities[:, :-1], self._steps, entities[:, 1:]), -1)
        known = self._walker.edges.index.contains(triples.reshape(-1, 3))
        return entities, ~known.reshape(triples.shape[:2])

    def _step(self, before: Floats, relation: int, guess: Guess) -> Floats:
        (subjects, answers), shares = self._walker.edges.of(relation), self._walker.shares(relation)
        best, parents = np.zeros_like(before), np.zeros(len(before), int)
        for subject, chances in zip(*guess, strict=True):
            own = before[subject] * shares.kept[subject] * chances.astype(float)
            np.copyto(parents, subject, where=own > best)
            np.maximum(best, own, out=best)
        proved = np.zeros_like(self.proved)
        proved[answers[self.proved[subjects]]] = True
        best[proved] = 0
        along = before[subjects] * shares.of_edges * (self.proved[subjects] | ~proved[answers])
        np.maximum.at(best, answers, along)
        wins = (along == best[answers]) & (along > 0)
        parents[answers[wins]] = subjects[wins]
        self._parents.append(parents)
        self.proved = proved
        return best / best.max()
