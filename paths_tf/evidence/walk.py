"""Listing the paths that leave an entity, within bounds that no hub can break."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.arrays import Ints
from paths_tf.evidence.fans import Fans, edges_from, stride
from paths_tf.evidence.kernels import kernel

LONGEST, MOST_PATHS = 8, 2**18
#: Of one fan at the start: how many edges are listed, and how many are walked on from.
MOST_LINKS, MOST_ONWARD = 2**14, 256
#: A later fan that is larger says next to nothing about any one of its ends.
HUB = 1000
#: The mean number of paths from an entity that `choose_reach` aims at.
PATHS_PER_WALK = 8000

PATH = np.dtype(
    [
        ("rule", np.int64),  # its relations, as digits that start from 1
        ("end", np.int32),
        ("parent", np.int32),  # the row of the path without its last step
        ("length", np.int16),
        ("onward", np.bool_),
        ("spread", np.float32),  # 1 / the chance that a random walk takes it
        ("directness", np.float32),  # the product of its edges'
    ],
    align=True,
)
PathRows = NDArray[Any]


def path_buffer() -> PathRows:
    return np.empty(MOST_PATHS, PATH)


def steps_of(rule: int, directed_relations: int) -> tuple[int, ...]:
    rest, last = divmod(int(rule), directed_relations + 1)
    return (*steps_of(rest, directed_relations), last - 1) if rule else ()


@kernel
def list_paths(fans: Fans, source: int, reach: float, paths: PathRows) -> int:
    """Fill `paths` from row 1, shortest first, and return the number of rows.

    No path meets an entity twice. Past its second step, one goes on only while its `spread` stays
    within `reach`, so there are at most `reach` of each length: deep where the graph is thin.
    """
    base = fans.directed_relations + 1
    longest = min(LONGEST, int(62 / math.log2(base)))
    start = paths[0]
    start.rule, start.end, start.parent, start.length = 0, source, -1, 0
    start.spread, start.directness, start.onward = 1.0, 1.0, True
    rows, row = 1, -1
    while (row := row + 1) < rows and paths[row].length < longest:
        path = paths[row]
        low, high = edges_from(fans, path.end)
        spread = path.spread * (high - low)
        if not path.onward or (path.length >= 2 and spread > reach):
            continue
        for fan in range(fans.first_fan[path.end], fans.first_fan[path.end + 1]):
            low, high = fans.first_edge[fan], fans.first_edge[fan + 1]
            size = high - low
            if (row and size > HUB) or rows + min(size, MOST_LINKS) > len(paths):
                continue
            step = 1 if row else stride(size, MOST_LINKS)
            onward_step = 1 if row else step * stride(size // step, MOST_ONWARD)
            for edge in range(low, high, step):
                end, earlier = fans.end[edge], row
                while earlier >= 0 and paths[earlier].end != end:
                    earlier = paths[earlier].parent
                if earlier < 0:
                    new = paths[rows]
                    new.rule = path.rule * base + fans.relation[fan] + 1
                    new.end, new.parent, new.length = end, row, path.length + 1
                    new.spread, new.directness = spread, path.directness * fans.directness[edge]
                    new.onward = onward_step == 1 or (edge - low) % onward_step == 0
                    rows += 1
    return rows


def choose_reach(fans: Fans, sources: Ints) -> tuple[float, float]:
    """The largest reach at which these walks stay within the budget, and their mean size there."""
    paths = path_buffer()

    def mean_size(reach: float) -> float:
        return float(np.mean([list_paths(fans, int(own), reach, paths) for own in sources]))

    reach, size = 0.0, mean_size(0.0)
    for wider in 4.0 ** np.arange(4, 10):
        if (larger := mean_size(wider)) > PATHS_PER_WALK:
            break
        reach, size = float(wider), larger
    return reach, size
