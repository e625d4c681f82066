"""Answering a path with known edges and guessed ones, step by step, for any model.

A walk holds a weight for every entity, so a hub costs no more than a leaf. At each step an entity
passes its weight along its known edges, and keeps back a share for those that it may lack. The
model deals that out.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
import tensorflow as tf

from common.arrays import Floats, Ints
from common.compiling import compiled
from common.gaps import Gaps
from common.long_rows import log_sum_exp
from common.score_rows import MOST_HELD_ENTITIES, ScoreRows
from paths_tf.edges import Edges
from paths_tf.paths import NO_STEP
from paths_tf.scoring import PathScorer

MISSING_SHARE = 0.1
#: From how many entities a step guesses, without and with a model that composes.
BEAM, COMPOSING_BEAM = 4, 2
#: Of a guess: the part that a model trained on paths makes from the whole path so far.
COMPOSED_SHARE = 0.5
#: Of a guessed step: the part that the same relation, walked backwards, brings back.
RETURNING_SHARE = 0.5


class StepScorer(Protocol):
    def score_all(self, subjects: Ints, relations: Ints) -> ScoreRows:
        """Scores [queries, entities]."""


class Shares(NamedTuple):
    """What part of its weight an entity passes along each known edge, and keeps back."""

    of_edges: Floats
    kept: Floats


class Guess(NamedTuple):
    """One step's guesses: from these subjects [beam], with these chances [beam, entities]."""

    subjects: Ints
    chances: Floats


@dataclass
class Walk:
    weights: Floats
    #: The steps that no later one has undone, with the weight that each kept back.
    trail: list[tuple[int, Floats]] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)


class Walker:
    """`temperature` turns the model's scores into chances."""

    def __init__(
        self,
        edges: Edges,
        scorer: StepScorer,
        temperature: float,
        composer: PathScorer | None = None,
    ) -> None:
        self.edges, self._scorer, self._composer = edges, scorer, composer
        self._sharpness = np.float32(1 / temperature)
        self._gaps = Gaps(edges.index, 2 * edges.relations)
        self.shares = lru_cache(maxsize=64)(self._shares)

    def score_paths(self, sources: Ints, steps: Ints) -> tf.Tensor:
        return tf.constant(np.stack([walk.weights for walk in self.walk(sources, steps)]))

    def walk(self, sources: Ints, steps: Ints, remember: bool = False) -> list[Walk]:
        """With `remember`, each walk keeps its guesses."""
        walks = [Walk(np.eye(1, self.edges.entities, own, np.float32)[0]) for own in sources]
        size = 1 if len(walks) == 1 or self.edges.entities > MOST_HELD_ENTITIES else 32
        for number, column in enumerate(steps.T):
            under_way = np.flatnonzero(column != NO_STEP)
            for first in range(0, len(under_way), size):
                own = under_way[first : first + size]
                padded = np.resize(own, size)
                paths = (sources[padded], steps[padded, : number + 1])
                self._step([walks[i] for i in own], *paths, remember)
        return walks

    def _step(self, walks: list[Walk], sources: Ints, steps: Ints, remember: bool) -> None:
        relations = steps[:, -1]
        beam = min(COMPOSING_BEAM if self._composer else BEAM, self.edges.entities)
        if (steps[:, :-1] == NO_STEP).all():  # all the weight is still on the source
            beam = 1
        kept = [
            walk.weights * self.shares(r).kept for walk, r in zip(walks, relations, strict=False)
        ]
        subjects, parts = (np.zeros((len(sources), beam), kind) for kind in (int, np.float32))
        for i, own in enumerate(kept):
            subjects[i] = _largest(own, beam)
            parts[i] = own[subjects[i]] / own[subjects[i]].sum()
        scores = self._scorer.score_all(subjects.ravel(), np.repeat(relations, beam)).whole()
        guessed = _mixed(scores, parts, self._sharpness)
        if self._composer:
            composed = _chances(self._composer.score_paths(sources, steps), self._sharpness)
            guessed += COMPOSED_SHARE * (composed - guessed)
        for i, (walk, own) in enumerate(zip(walks, guessed.numpy(), strict=False)):
            self._advance(walk, relations[i], kept[i], own)
            if remember:
                chances = _chances(scores[i * beam : (i + 1) * beam], self._sharpness)
                walk.guesses.append(Guess(subjects[i], chances.numpy()))

    def _advance(self, walk: Walk, relation: int, kept: Floats, guessed: Floats) -> None:
        subjects, answers = self.edges.of(relation)
        weights = kept.sum() * guessed
        np.add.at(weights, answers, walk.weights[subjects] * self.shares(relation).of_edges)
        if walk.trail and walk.trail[-1][0] == self.edges.inverse(relation):
            weights += RETURNING_SHARE * walk.trail.pop()[1]
            scale = 1 / weights.sum()
        else:
            scale = 1 / weights.sum()
            walk.trail.append((relation, scale * kept))
        walk.weights = scale * weights

    def _shares(self, relation: int) -> Shares:
        subjects, _ = self.edges.of(relation)
        lacking = MISSING_SHARE * np.exp(self._gaps.lacking(relation))
        totals = np.maximum(np.bincount(subjects, minlength=self.edges.entities), 1) + lacking
        return Shares(
            (1 / totals[subjects]).astype(np.float32), (lacking / totals).astype(np.float32)
        )


def _largest(values: Floats, count: int) -> Ints:
    """For so few, repeated passes are quicker than a partition."""
    values, places = values.copy(), np.empty(count, int)
    for i in range(count):
        places[i] = values.argmax()
        values[places[i]] = -1
    return places


@compiled
def _chances(scores: tf.Tensor, sharpness: tf.Tensor) -> tf.Tensor:
    # The floor keeps later products clear of denormal numbers, which are slow.
    logs = scores * sharpness - log_sum_exp(scores, sharpness)[:, None]
    return tf.exp(tf.maximum(logs, -46))


@compiled
def _mixed(scores: tf.Tensor, parts: tf.Tensor, sharpness: tf.Tensor) -> tf.Tensor:
    rows = tf.reshape(_chances(scores, sharpness), (*parts.shape, -1))
    return tf.add_n([parts[:, i, None] * rows[:, i] for i in range(parts.shape[1])])
