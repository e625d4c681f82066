"""Mean quantile and hits@10, against each query's exact negatives."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from common.arrays import Bools, Floats, Ints
from common.compiling import compiled
from common.errors import require_finite
from common.progress import tracked
from common.scoring import FLOATS_PER_BLOCK
from paths_tf.edges import WORD, Edges, members
from paths_tf.paths import Paths
from paths_tf.scoring import PathScorer
from paths_tf.settings import DEDUCTION, EDGE, INDUCTION, KINDS

BLOCKS_PER_CHUNK, MOST_WORDS = 8, 8
#: For each kind of example, what scores it. A kind that is left out counts as proved.
Method = Mapping[str, PathScorer]


class PathJudge:
    """Measures on held-out `paths`, whose negatives come from the `full` graph.

    A query's negatives answer its last relation somewhere, and are not reached by its path.
    """

    def __init__(self, paths: Paths, train: Edges, full: Edges) -> None:
        self._full = full
        self._block = WORD * int(np.clip(FLOATS_PER_BLOCK // full.entities // WORD, 1, MOST_WORDS))
        # Alike paths side by side share their passes over the edges.
        paths = paths[np.lexsort(paths.steps.T[::-1])]
        longer, edges = paths[~paths.is_edge], paths[paths.is_edge]
        proved = [
            members(train.denotations(part.sources, part.steps), part.targets[:, None])[:, 0]
            for part in self._chunks(longer)
        ]
        deduced: Bools = np.concatenate([np.zeros(0, bool), *proved])
        self.examples = {DEDUCTION: longer[deduced], INDUCTION: longer[~deduced], EDGE: edges}

    def measure(self, methods: Mapping[str, Method]) -> dict[str, dict[str, Any]]:
        """All in one pass, since finding the negatives costs as much as scoring them."""
        results = {name: {kind: [np.zeros((0, 2))] for kind in KINDS} for name in methods}
        chunks = [(kind, part) for kind in KINDS for part in self._chunks(self.examples[kind])]
        for kind, part in tracked(chunks, "judging paths"):
            scorers = {method[kind] for method in methods.values() if kind in method}
            ahead, negatives = self.count(part, list(scorers))
            for name, method in methods.items():
                own = ahead[method[kind]] if kind in method else np.zeros(len(part))
                results[name][kind].append(np.column_stack([own, negatives]))
        return {
            name: _figures(np.concatenate([part for kind in KINDS for part in found[kind]]))
            | {kind: _figures(rows) for kind in KINDS if len(rows := np.concatenate(found[kind]))}
            for name, found in results.items()
        }

    def count(
        self, paths: Paths, scorers: list[PathScorer]
    ) -> tuple[dict[PathScorer, Floats], Floats]:
        """For each example, the negatives that are not below its target, and all its negatives."""
        full, size = self._full, len(paths)
        # Filling the last block with repeats spares XLA a second shape.
        paths = paths[np.minimum(np.arange(size + -size % self._block), size - 1)]
        negatives = full.ranges(paths.steps[:, -1]) & ~full.denotations(paths.sources, paths.steps)
        ahead, totals = {scorer: list[Floats]() for scorer in scorers}, []
        for first in range(0, size, self._block):
            block = paths[first : first + self._block]
            words = tf.transpose(negatives[:, first // WORD : (first + self._block) // WORD])
            totals.append(_count_members(words).numpy())
            for scorer in scorers:
                scores = scorer.score_paths(block.sources, block.steps)
                ahead[scorer].append(_count_ahead(scores, block.targets, words).numpy())
                require_finite(np.isfinite(ahead[scorer][-1]).all())
        joined = {scorer: np.concatenate(parts)[:size] for scorer, parts in ahead.items()}
        return joined, np.concatenate(totals)[:size]

    def _chunks(self, paths: Paths) -> Iterator[Paths]:
        size = BLOCKS_PER_CHUNK * self._block
        return (paths[first : first + size] for first in range(0, len(paths), size))


def _figures(rows: Ints | Floats) -> dict[str, Any]:
    """From rows of (negatives ahead, negatives). An example without negatives is left out."""
    ahead, negatives = rows[rows[:, 1] > 0].T
    counts = {"examples": len(ahead), "left_out": len(rows) - len(ahead)}
    if not len(ahead):
        return counts
    quantile, hits = np.mean(1 - ahead / negatives), np.mean(ahead < 10)
    return {"mean_quantile": float(quantile), "hits@10": float(hits), **counts}


def _unpacked(words: tf.Tensor) -> tf.Tensor:
    bits = tf.constant(1 << np.arange(WORD, dtype=np.uint32)[:, None])
    return tf.reshape(words[:, None] & bits != 0, (-1, words.shape[1]))


@compiled
def _count_members(words: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(_unpacked(words), tf.float32), 1)


@compiled
def _count_ahead(scores: tf.Tensor, targets: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
    """NaN where the target's score is not finite. A rival's NaN counts as ahead."""
    own = tf.gather(scores, targets[:, None], batch_dims=1)
    ahead = tf.reduce_sum(tf.cast(_unpacked(words) & ~(scores < own), tf.float32), 1)
    return ahead + 0 * own[:, 0]
