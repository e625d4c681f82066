"""Walking a batch along its paths within the compiled step.

A block shares only its last relation. For each earlier step the batch is regrouped into blocks that
share that step's, so that traversal too is a matrix product.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from common.arrays import Ints
from common.blocks import PADDING, group_by_key
from common.composable import ComposableModel
from common.dropout import Training
from common.examples import Arrays
from common.model import Entities
from common.trainer import Batch, Objective
from paths_tf.paths import NO_STEP


class Router:
    """Plans the regrouping of batches of `size`, for the `steps` before each example's last."""

    def __init__(self, steps: Ints, size: int, relations: int) -> None:
        self._block = int(np.clip(2 ** round(math.log2(size / relations / 4)), 1, 64))
        # A batch may be all long paths. Past six standard deviations, examples are left out.
        active = np.count_nonzero(steps != NO_STEP, axis=0)
        rows = np.minimum(size * active / active.max(initial=1) + 3 * math.sqrt(size), size)
        self._blocks = np.minimum(np.ceil(rows / self._block) + relations, size).astype(int)

    def route(self, steps: Ints, mask: Ints) -> Arrays:
        """For one batch's steps [G, B, width] and its mask, which loses what finds no room."""
        fields, size = dict[str, Any](), mask.size
        # Each step reads the subjects, followed by the step before's results.
        places, mask = np.arange(size), mask.copy()
        for number, column in enumerate(steps.reshape(size, -1).T):
            rows = np.flatnonzero((column != NO_STEP) & mask.ravel())
            slots = group_by_key(rows, column, self._block)
            slots, left_out = np.split(slots, [self._blocks[number]])
            mask.flat[left_out[left_out != PADDING]] = False
            spare = (0, self._blocks[number] - len(slots))
            fields[f"route_{number}"] = np.pad(places[slots], (spare, (0, 0)))
            fields[f"route_relations_{number}"] = np.pad(column[slots[:, 0]], spare)
            filled = np.flatnonzero(slots != PADDING)
            places = np.arange(size)
            places[slots.flat[filled]] = size + filled
        return fields | {"route_end": places.reshape(mask.shape), "mask": mask.astype(float)}


def approach(model: ComposableModel[Any], batch: Batch, vectors: tf.Tensor) -> tf.Tensor:
    """Take vectors [G, B, ..., d] along all but the last step of their examples' paths."""
    pool = subjects = tf.reshape(vectors, (-1, *vectors.shape[2:]))
    for number in range(sum(name.startswith("route_relations") for name in batch)):
        slots = batch[f"route_{number}"]
        blocks = tf.reshape(tf.gather(pool, slots), (slots.shape[0], -1, vectors.shape[-1]))
        moved = model.traverse(blocks, batch[f"route_relations_{number}"])
        pool = tf.concat([subjects, tf.reshape(moved, (-1, *vectors.shape[2:]))], 0)
    return tf.gather(pool, batch["route_end"])


@dataclass
class AlongPaths:
    """Any objective of triples, with each subject first taken along its route."""

    objective: Objective

    def __post_init__(self) -> None:
        self.entity_fields = self.objective.entity_fields

    def __call__(
        self, model: Any, batch: Batch, entities: Mapping[str, Entities], training: Training
    ) -> tf.Tensor:
        routed = training._replace(approach=partial(approach, model, batch))
        return self.objective(model, batch, entities, routed)
