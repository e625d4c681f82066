"""Arranging examples into blocks that share a relation, and blocks into batches."""

import math
from functools import lru_cache

import numpy as np

from common.arrays import Floats, Ints, random_stream

PADDING = -1


def group_by_key(rows: Ints, keys: Ints, size: int) -> Ints:
    """Lay `rows` out as [blocks, size], one key to a block, ending in PADDING where short."""
    if size == 1:
        return rows[:, None]
    rows = rows[np.argsort(keys[rows], kind="stable")]
    counts = np.bincount(keys[rows])
    gaps = -counts % size
    gaps_before = np.repeat(np.cumsum(gaps) - gaps, counts)
    slots = np.full(len(rows) + gaps.sum(), PADDING)
    slots[np.arange(len(rows)) + gaps_before] = rows
    return slots.reshape(-1, size)


class BatchPlan:
    """Which examples each step trains on: a function of the seed and the step.

    Args:
        relations: the relation of each example.
        batch_size: examples in a step.
        block_size: examples in a block.
        shuffle_blocks: if true, an epoch is cut into blocks that are dealt out to the steps, which
            wastes little on padding. If false, each step takes a plain random sample of the
            examples, and then groups it.
        keep: each example's chance of being part of a pass over the examples.
        epoch_steps: the steps of an epoch, if that is not one pass.
        shares: the replicas that split each step. Each has a call of `rows` to itself.
    """

    def __init__(
        self,
        relations: Ints,
        batch_size: int,
        block_size: int,
        shuffle_blocks: bool,
        seed: int,
        keep: Floats | None = None,
        epoch_steps: int | None = None,
        shares: int = 1,
    ) -> None:
        self._relations, self._keep, self._seed = relations, keep, seed
        self._batch_size = batch_size = math.ceil(min(batch_size, len(relations)) / shares)
        self._block_size = block_size = min(block_size, batch_size)
        self._shuffle_blocks = shuffle_blocks
        self._order = lru_cache(maxsize=2)(self._draw_order)
        first_epoch = len(self._order(0))
        blocks = math.ceil(batch_size / block_size)
        if shuffle_blocks:
            self._steps_per_pass = math.ceil(first_epoch / blocks)
        else:
            # Batch norm has no variance to measure in a last batch of one.
            self._steps_per_pass = max(1, math.ceil((first_epoch - 1) / batch_size))
            blocks = min(batch_size, blocks + len(np.unique(relations)) - 1)
        self.shape = (blocks, block_size)
        self.steps_per_epoch = epoch_steps or math.ceil(self._steps_per_pass / shares)
        examples = int(np.sum(self._order(0) != PADDING))
        self.examples_per_epoch = examples * shares * self.steps_per_epoch // self._steps_per_pass

    def rows(self, step: int) -> Ints:
        """Example numbers for one step or share, of `shape`, with PADDING in unused places."""
        epoch, position = divmod(step, self._steps_per_pass)
        order, blocks = self._order(epoch), self.shape[0]
        if self._shuffle_blocks:
            return order.take(np.arange(blocks) + position * blocks, axis=0, mode="wrap")
        sample = order[position * self._batch_size :][: self._batch_size]
        grouped = group_by_key(sample, self._relations, self._block_size)
        return np.pad(grouped, ((0, blocks - len(grouped)), (0, 0)), constant_values=PADDING)

    def _draw_order(self, epoch: int) -> Ints:
        random = random_stream(self._seed, "epoch", epoch)
        rows = random.permutation(len(self._relations))
        if self._keep is not None:
            # Systematic thinning keeps the same number of examples in every epoch.
            kept_so_far = np.ceil(np.cumsum(self._keep[rows]))
            rows = rows[np.diff(kept_so_far, prepend=0) > 0]
        if not self._shuffle_blocks:
            return rows
        return random.permutation(group_by_key(rows, self._relations, self._block_size))
