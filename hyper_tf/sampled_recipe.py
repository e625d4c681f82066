"""Settings for sampled 1-vs-all training of any model, adapted to the graph."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from common.recipes import Profile

#: For each setting, its value on a sparse graph and on a dense one.
Ranges = Mapping[str, tuple[float, float]]

# Facts per entity at and beyond which a graph counts as wholly sparse or wholly dense.
SPARSE, DENSE = 3.0, 15.0
# The same for the share of missing facts that restate a known link, and for the number of facts.
FEW_RESTATED, MOST_RESTATED = 0.4, 0.8
SMALL, LARGE = 10_000, 50_000
FEWEST_STEPS, MOST_EPOCHS = 1000, 100
#: For a set whose makers removed the held-out facts of entities that are linked in training.
NO_LINKED_PAIRS = {"neighbours": 4, "neighbour_weight": 100.0, "hinting_share": 1.0}


def sampled_training(
    ranges: Ranges, restated: Ranges, small: Mapping[str, float], graph: Profile
) -> dict[str, Any]:
    """`ranges` must have `epochs` and `negatives`. The other two change some of its settings."""
    density = _position(math.log(graph.triples / graph.entities), math.log(SPARSE), math.log(DENSE))
    values = {name: _between(*ends, density) for name, ends in ranges.items()}
    recall = _position(graph.restated, FEW_RESTATED, MOST_RESTATED)
    for name, ends in restated.items():
        values[name] = _between(values[name], _between(*ends, density), recall)
    size = _position(graph.triples, SMALL, LARGE)
    values |= {name: _between(value, values[name], size) for name, value in small.items()}
    # Every step updates all relations' weights, so many relations call for fewer, larger steps.
    crowding = _position(graph.relations, 500, 1000)
    examples = 2 * graph.triples
    batch_size = int(np.clip(examples / 20, 200, _between(2000, 4000, crowding)))
    blocks = int(np.clip(2 * graph.relations, 20, _between(32, 64, crowding)))
    epochs = min(MOST_EPOCHS, max(values["epochs"], round(FEWEST_STEPS * batch_size / examples)))
    negatives = min(graph.entities, values["negatives"])
    return values | {
        "screen_text": True,
        "objective": "sampled",
        "batch_size": batch_size,
        "block_size": math.ceil(batch_size / blocks),
        "shuffle_blocks": True,
        "sampler": "degree" if negatives < graph.entities else "uniform",
        "negatives": negatives,
        "share_negatives": "batch",
        "block_rivals": negatives < graph.entities,
        # Masked, the chief rivals left to a query with many answers are its missing ones.
        "mask_known": recall * density < 0.5,
        "epochs": epochs,
        "table_update": "rows",
        "warmup_steps": 50,
        "fade_share": 0.5,
        "validate_every": math.ceil(epochs / 5),
    }


def _position(value: float, low: float, high: float) -> float:
    return float(np.interp(value, [low, high], [0, 1]))


def _between(first: float, second: float, position: float) -> Any:
    """A whole number between whole numbers."""
    return round(first + position * (second - first), None if isinstance(first, int) else 4)
