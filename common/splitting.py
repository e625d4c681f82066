"""Holding out validation and test rows from one table of triples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from common.arrays import Bools, Ints, random_stream
from common.console import say
from common.graph import Split
from common.restatements import Restatements

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 10_000


class Holdable:
    """Distinct rows in groups that go together, numbered in the order in which they are held out.

    A fact goes with its restatements. Only rows of the `targets` relations, if any, count and take
    others with them. The `pinned` rows stay, and so does one fact of every entity and relation.

    Attributes:
        sizes: how many rows of each group count. 0 for a group that stays.
    """

    def __init__(
        self, rows: Split, seed: int, targets: Sequence[int] = (), pinned: Bools | None = None
    ) -> None:
        kept = _distinct_in_order(rows)
        self.rows = rows[kept]
        triples, facts = self.rows.triples, self.rows.truth
        groups = Restatements(triples, triples[:, 1].max() + 1).groups()
        self.groups = groups = random_stream(seed, "split").permutation(groups.max() + 1)[groups]
        counted = np.isin(triples[:, 1], targets) if targets else np.ones(len(triples), bool)
        self.counted = int(counted.sum())

        self.sizes = sizes = np.bincount(groups[counted], minlength=groups.max() + 1)
        if pinned is not None:
            sizes[groups[pinned[kept]]] = 0
        # A label that no other group is sure to keep keeps its last.
        turns = np.where(sizes[groups] > 0, groups, len(sizes))
        for labels in (triples[:, [0, 2]].T, triples[:, [1]].T):
            last = np.full(labels.max() + 1, -1)
            for side in labels:
                np.maximum.at(last, side[facts], turns[facts])
            sizes[last[(last >= 0) & (last < len(sizes))]] = 0
            sizes[groups[(last[labels] < 0).any(axis=0)]] = 0  # labels of false rows alone

    @property
    def share(self) -> float:
        return float(self.sizes.sum() / max(self.counted, 1))


def hold_out(
    rows: Split,
    splits: Sequence[str],
    seed: int,
    targets: Sequence[int] = (),
    pinned: Bools | None = None,
) -> dict[str, Split]:
    """Cut `splits` out of `rows`, whose order does not matter, and leave the rest as "train"."""
    holdable = Holdable(rows, seed, targets, pinned)
    sizes, aim = holdable.sizes, min(HELD_OUT_SHARE * holdable.counted, MOST_HELD_OUT)
    each = min(aim, sizes.sum() / (len(splits) + 1))  # train gets its part of those too
    if each < aim:
        say(
            f"Only {holdable.share:.1%} of the rows can be held out: the others are an entity's "
            f"or a relation's last{', or were trained on' * (pinned is not None)}."
        )
    part = np.where(sizes > 0, (np.cumsum(sizes) - sizes) // max(each, 1), len(splits))
    part = part[holdable.groups]
    chosen = {"train": part >= len(splits)} | {name: part == n for n, name in enumerate(splits)}
    return {name: holdable.rows[own] for name, own in chosen.items()}


def _distinct_in_order(rows: Split) -> Ints:
    heads, relations, tails = rows.triples.astype(np.int64).T
    queries = pd.factorize(heads * (relations.max() + 1) + relations, sort=True)[0]
    return np.unique((queries * (tails.max() + 1) + tails) * 2 + rows.truth, return_index=True)[1]
