"""Paths as training examples."""

import numpy as np

from common.arrays import Floats, Ints
from common.blocks import PADDING, BatchPlan
from common.examples import Arrays, Examples
from paths_tf.edges import Edges, members
from paths_tf.paths import Paths
from paths_tf.routes import Router

MOST_DRAWS = 100


class RoutedExamples(Examples):
    """Adds to `inner`, whose examples are the paths' last steps, the routes of `AlongPaths`."""

    def __init__(self, inner: Examples, paths: Paths, relations: int) -> None:
        super().__init__(inner.subjects, inner.relations, inner.plan, inner.seed)
        self._inner, self._steps = inner, paths.steps[:, :-1]
        self._router = Router(self._steps, int(np.prod(self.plan.shape)), 2 * relations)

    def targets(self, rows: Ints, random: np.random.Generator) -> Arrays:
        routes = self._router.route(self._steps[rows], rows != PADDING)
        return self._inner.targets(rows, random) | routes


class TwoSidedExamples(Examples):
    """Paths with false targets and false sources, for `TwoSidedMargin`.

    Adds `answers` [G, B]; `false_answers` and `false_subjects` [G, B, C], distinct entities of the
    right type that the training graph does not connect; a mask for each; and the routes.
    """

    def __init__(
        self, paths: Paths, plan: BatchPlan, edges: Edges, negatives: int, seed: int
    ) -> None:
        super().__init__(paths.sources, paths.steps[:, -1], plan, seed)
        self._paths, self._edges, self._negatives = paths, edges, min(negatives, MOST_DRAWS)
        self._ranges = edges.index.ranges(2 * edges.relations)
        self._router = Router(paths.steps[:, :-1], int(np.prod(plan.shape)), 2 * edges.relations)

    def targets(self, rows: Ints, random: np.random.Generator) -> Arrays:
        real = rows != PADDING
        forwards = self._paths[rows[real]]
        both = Paths.joined(forwards, forwards.backwards(self._edges.relations))
        fields = {"answers": self._paths.targets[rows]}
        for suffix, drawn in zip(("", "_mask"), self._false_ends(both, random), strict=True):
            for name, half in zip(("answers", "subjects"), np.split(drawn, 2), strict=True):
                field = np.zeros_like(half, shape=(*rows.shape, self._negatives))
                field[real], fields[f"false_{name}{suffix}"] = half, field
        return fields | self._router.route(self._paths.steps[rows, :-1], real)

    def _false_ends(self, paths: Paths, random: np.random.Generator) -> tuple[Ints, Floats]:
        starts, ends = (self._ranges.indptr[paths.steps[:, -1:] + i] for i in (0, 1))
        drawn = self._ranges.indices[random.integers(starts, ends, (len(paths), MOST_DRAWS))]
        order = np.argsort(drawn, axis=1, kind="stable")
        fit = ~members(self._edges.denotations(paths.sources, paths.steps), drawn)
        is_first = np.diff(np.take_along_axis(drawn, order, 1), prepend=-1) > 0
        np.put_along_axis(fit, order, np.take_along_axis(fit, order, 1) & is_first, 1)
        chosen = np.argsort(~fit, axis=1, kind="stable")[:, : self._negatives]
        masks = np.take_along_axis(fit, chosen, 1).astype(float)
        return np.take_along_axis(drawn, chosen, 1), masks
