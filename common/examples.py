"""Training examples, in batches for the step."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from common.arrays import Floats, Ints, random_stream
from common.blocks import PADDING, BatchPlan
from common.index import AnswerIndex
from common.neighbours import NeighbourSampler
from common.pipeline import pipeline
from common.samplers import AnswerShares, Sampler

Arrays = dict[str, NDArray[Any]]
Sharing = Literal["batch", "block", "example"]


class Examples(ABC):
    """Batches of G blocks of B queries, each batch a function of the seed and the step.

    Every batch has `subjects` [G, B], `relations` [G], `mask` [G, B] (0 for padding) and the
    step's dropout `seed` [2]. Subclasses add the targets.
    """

    def __init__(self, subjects: Ints, relations: Ints, plan: BatchPlan, seed: int) -> None:
        self.subjects, self.relations, self.plan, self.seed = subjects, relations, plan, seed

    @abstractmethod
    def targets(self, rows: Ints, random: np.random.Generator) -> Arrays:
        """What the objective needs besides the queries, in shapes that never change."""

    def batch(self, step: int) -> Arrays:
        rows = self.plan.rows(step)
        random = random_stream(self.seed, "step", step)
        batch = {
            "subjects": self.subjects[rows],
            "relations": self.relations[rows[:, 0]],
            "mask": (rows != PADDING).astype(float),
            "seed": random.integers(2**31, size=2),
            **self.targets(rows, random),
        }
        return {
            name: array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
            for name, array in batch.items()
        }

    def dataset(self, first_step: int = 0) -> tf.data.Dataset:
        """An endless pipeline of batches, to pass to `fit` with `plan.steps_per_epoch`."""
        return pipeline(self.batch, first_step)


class TripleExamples(Examples):
    """Triples with sampled false answers. Pass inverse triples to corrupt the head.

    Adds `answers` [G, B]; `negatives` [C], [G, C] or [G, B, C], as `sharing` says; and for each
    of the two, the log of how often the sampler is expected to draw that entity.

    Args:
        block_answers: if a block's other answers are rivals too, they join those counts.
        neighbours: adds `neighbours` [G, B, K], hard false answers for each query.
    """

    def __init__(
        self,
        triples: Ints,
        plan: BatchPlan,
        sampler: Sampler,
        negatives: int,
        sharing: Sharing,
        seed: int,
        block_answers: AnswerShares | None = None,
        neighbours: NeighbourSampler | None = None,
    ) -> None:
        super().__init__(triples[:, 0], triples[:, 1], plan, seed)
        self._answers, self._sampler, self._negatives = triples[:, 2], sampler, negatives
        self._block_answers, self._neighbours = block_answers, neighbours
        self._own_axes = {"batch": 0, "block": 1, "example": 2}[sharing]

    def targets(self, rows: Ints, random: np.random.Generator) -> Arrays:
        answers, relations = self._answers[rows], self.relations[rows[:, :1]]
        shape = (*rows.shape[: self._own_axes], self._negatives)
        pools = relations[..., None] if len(shape) == 3 else relations
        negatives = self._sampler.draw(random, pools, shape)

        def log_count(ids: Ints, relations: Ints) -> Floats:
            count = self._negatives * self._sampler.chance(ids, relations)
            if self._block_answers:
                others = np.sum(rows != PADDING, 1, keepdims=True) - 1
                count = count + others * self._block_answers.chance(ids, relations)
            return np.log(count)

        targets = {
            "answers": answers,
            "negatives": negatives,
            "answers_log_count": log_count(answers, relations),
            "negatives_log_count": log_count(negatives, pools),
        }
        if self._neighbours:
            targets["neighbours"] = self._neighbours.draw(random, self.subjects[rows], relations)
        return targets


class QueryExamples(Examples):
    """The distinct queries of `index`, each with all its answers.

    Adds `positives` [P, 2], rows of (position in the flattened batch, answer), and
    `positives_mask` [P]. `answers` [G, B] has one of each query's, for the model's penalty.
    """

    def __init__(self, index: AnswerIndex, plan: BatchPlan, seed: int) -> None:
        super().__init__(*index.queries(), plan, seed)
        self._index = index
        counts = np.sort(index.counts(self.subjects, self.relations))
        self._capacity = int(counts[-np.prod(plan.shape) :].sum())

    def targets(self, rows: Ints, random: np.random.Generator) -> Arrays:
        places = np.flatnonzero(rows != PADDING)
        queries = rows.flat[places]
        positions, answers = self._index.answers(self.subjects[queries], self.relations[queries])
        positives = np.zeros((self._capacity, 2), np.int32)
        positives[: len(answers)] = np.stack([places[positions], answers], axis=1)
        mask = (np.arange(self._capacity) < len(answers)).astype(np.float32)
        counts, drawn = np.bincount(positions), np.zeros(rows.shape, int)
        drawn.flat[places] = answers[np.cumsum(counts) - counts + random.integers(counts)]
        return {"positives": positives, "positives_mask": mask, "answers": drawn}
