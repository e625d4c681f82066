"""A graph of any size, with structure to learn.

python -m experiments.benchmarks.generated ENTITIES FILE
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from common.arrays import random_stream
from common.graph import COLUMNS

FACTS_PER_ENTITY, COMMUNITY, KINDS = 10, 40, 4
LOCAL_RELATIONS, HUB_RELATIONS, HUBS, HUB_SHARE = 32, 8, 200, 0.1


def generate(entities: int, seed: int = 0) -> pd.DataFrame:
    """Ten distinct facts for each entity, in communities of 40 that hold four kinds of entity.

    A local relation leads from one kind to another within a community, to some members more often
    than to others. A hub relation leads to the hub that the whole community shares, and the largest
    hubs have a fixed share of all facts. Labels say nothing of any of this.
    """
    random, count = random_stream(seed, "generated"), FACTS_PER_ENTITY * entities
    drawn, communities, members = 2 * count, entities // COMMUNITY, COMMUNITY // KINDS
    community = random.integers(communities, size=drawn)
    is_hub = random.random(drawn) < HUB_SHARE
    relations = np.where(
        is_hub,
        LOCAL_RELATIONS + random.integers(HUB_RELATIONS, size=drawn),
        random.integers(LOCAL_RELATIONS, size=drawn),
    )
    heads = COMMUNITY * community + KINDS * random.integers(members, size=drawn) + relations % KINDS
    favourite = (random.choice(members, drawn, p=_zipf(members)) + relations) % members
    neighbours = COMMUNITY * community + KINDS * favourite + relations // KINDS % KINDS
    hubs = random.choice(entities, HUBS, replace=False)
    hub_of = random.choice(hubs, (communities, HUB_RELATIONS), p=_zipf(HUBS))
    tails = np.where(is_hub, hub_of[community, relations % HUB_RELATIONS], neighbours)

    keys = pd.Series((heads * (LOCAL_RELATIONS + HUB_RELATIONS) + relations) * entities + tails)
    kept = np.flatnonzero(~keys.duplicated() & (heads != tails))[:count]
    labels = "e" + pd.Index(random.permutation(entities)).astype("str")
    names = "r" + pd.RangeIndex(LOCAL_RELATIONS + HUB_RELATIONS).astype("str")
    columns = labels[heads[kept]], names[relations[kept]], labels[tails[kept]]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def write(entities: int, path: Path) -> None:
    generate(entities).to_csv(path, sep="\t", index=False)


def _zipf(count: int) -> list[float]:
    weights = 1 / np.arange(1, count + 1)
    return list(weights / weights.sum())


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
