"""Holding out validation and test rows from one table of triples."""

import numpy as np
import pandas as pd
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from common.arrays import Ints, random_stream
from common.graph import COLUMNS

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 10_000
RESTATING_OVERLAP = 0.8


def hold_out(rows: pd.DataFrame, splits: list[str], seed: int) -> dict[str, pd.DataFrame]:
    """Cut `splits` out of `rows`, and leave the rest as "train".

    Every held-out entity and relation keeps a training fact, and a fact stays with its
    restatements. The order of the rows does not matter.
    """
    rows = rows.drop_duplicates().sort_values([*COLUMNS, "truth"])
    ends, _ = pd.factorize(pd.concat([rows["head"], rows["tail"]]))
    heads, tails = ends.reshape(2, -1)
    relations, _ = pd.factorize(rows["relation"])
    groups = _restatement_groups(heads, relations, tails)
    groups = random_stream(seed, "split").permutation(groups.max() + 1)[groups]

    # Each label's last group stays in train; the earliest of the others are held out.
    facts, free = rows["truth"].to_numpy(), np.ones(len(rows), bool)
    for labels in (np.stack([heads, tails]), relations[None]):
        last = np.full(labels.max() + 1, -1)
        for side in labels:
            np.maximum.at(last, side[facts], groups[facts])
        free &= ~np.isin(groups, last) & (last[labels] >= 0).all(axis=0)
    sizes = np.bincount(groups[free], minlength=groups.max() + 1)
    wanted = min(HELD_OUT_SHARE * len(rows), MOST_HELD_OUT, sizes.sum() / len(splits))
    part = np.where(free, (np.cumsum(sizes) - sizes)[groups] // max(wanted, 1), len(splits))
    held = {name: rows[part == number] for number, name in enumerate(splits)}
    return {"train": rows[part >= len(splits)], **held}


def _restatement_groups(heads: Ints, relations: Ints, tails: Ints) -> Ints:
    """Number the rows so that those that say one thing in several ways share a number.

    Two relations restate each other if they link nearly the same pairs, in either direction. A
    symmetric relation restates itself.
    """
    entities, count = max(heads.max(), tails.max()) + 1, relations.max() + 1
    pairs, _ = pd.factorize(np.concatenate([heads * entities + tails, tails * entities + heads]))
    directed = np.concatenate([relations, relations + count])
    links = scipy.sparse.csr_array((np.ones(len(pairs)), (directed, pairs)))
    overlap, sizes = (links @ links.T).tocoo(), np.bincount(directed)
    close = overlap.data >= RESTATING_OVERLAP * np.maximum(sizes[overlap.row], sizes[overlap.col])
    edges = (overlap.data[close], (overlap.row[close], overlap.col[close]))
    _, meanings = connected_components(scipy.sparse.coo_array(edges, overlap.shape))
    statements = (pairs * 2 * count + meanings[directed]).reshape(2, -1)
    return pd.factorize(statements.min(axis=0))[0]
