"""The recipes of HypER and HypER+."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from common.recipes import Profile, Recipe

Ranges = Mapping[str, tuple[float, float]]

PLUS = {"relation_norm": True, "query_norm": False, "hidden_dropout_last": True}

# Facts per entity at and beyond which a graph counts as wholly sparse or wholly dense.
SPARSE, DENSE = 3.0, 15.0
FAST: Ranges = {
    "filters": (8, 4),
    "negatives": (600, 450),
    "epochs": (36, 18),
    "learning_rate": (0.006, 0.012),
    "word_length": (5.0, 2.5),
    "degree_power": (0.5, 0.6),
    "neighbour_weight": (25.0, 10.0),
    "thinning": (0.0, 0.25),
    "input_dropout": (0.3, 0.2),
    "hidden_dropout": (0.1, 0.0),
    "query_gain": (0.15, 0.3),
    "inference_gain": (1.6, 1.3),
    "entity_scale": (0.005, 0.02),
    "skip": (0.0, 3.0),
    "relation_prediction": (0.0, 1.0),
    "cubic_penalty": (0.1, 0.1),
}
# Where most missing facts restate a known link, a model must remember more than it generalises.
FEW_RESTATED, MOST_RESTATED = 0.4, 0.8
FAST_RESTATED: Ranges = {
    "negatives": (600, 1200),
    "epochs": (24, 12),
    "learning_rate": (0.006, 0.016),
    "thinning": (0.0, 0.0),
    "input_dropout": (0.075, 0.05),
    "inference_gain": (1.1, 1.3),
    "cubic_penalty": (0.01, 0.01),
}
BEST: Ranges = {
    **FAST,
    "dim": (200, 400),
    "negatives": (1200, 1200),
    "epochs": (54, 26),
    "word_length": (6.0, 3.0),
}
BEST_RESTATED: Ranges = {**FAST_RESTATED, "negatives": (1200, 2000), "epochs": (36, 15)}
# A graph with few facts takes many epochs to fill its steps, and so needs dropout.
SMALL, LARGE = 10_000, 50_000
WHEN_SMALL = {"input_dropout": 0.3, "hidden_dropout": 0.15}
FEWEST_STEPS, MOST_EPOCHS = 1000, 100


def sampled(ranges: Ranges, restated: Ranges, graph: Profile) -> dict[str, Any]:
    """HypER with a sampled softmax. A range runs from a sparse graph's value to a dense one's."""
    density = _position(math.log(graph.triples / graph.entities), math.log(SPARSE), math.log(DENSE))
    values = {name: _between(*ends, density) for name, ends in ranges.items()}
    recall = _position(graph.restated, FEW_RESTATED, MOST_RESTATED)
    for name, ends in restated.items():
        values[name] = _between(values[name], _between(*ends, density), recall)
    # Vectors that start from text have less far to go.
    values["table_rate"] = 0.17 if graph.has_words else _between(0.3, 0.17, density)
    size = _position(graph.triples, SMALL, LARGE)
    values |= {name: _between(small, values[name], size) for name, small in WHEN_SMALL.items()}
    # Every step updates all relations' weights, so many relations call for fewer, larger steps.
    crowding = _position(graph.relations, 500, 1000)
    examples = 2 * graph.triples
    batch_size = int(np.clip(examples / 20, 200, _between(2000, 4000, crowding)))
    blocks = int(np.clip(2 * graph.relations, 20, _between(32, 64, crowding)))
    epochs = min(MOST_EPOCHS, max(values["epochs"], round(FEWEST_STEPS * batch_size / examples)))
    negatives = min(graph.entities, values["negatives"])
    return values | {
        "map_dropout": 0.0,
        "relu": False,
        "statistics": "graph",
        "norm_momentum": 0.98,
        "relation_scale": 1.0,
        "projection_scale": 0.05,
        "self_loop": 20.0,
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


def sampled_plus(ranges: Ranges, restated: Ranges, graph: Profile) -> dict[str, Any]:
    return sampled(ranges, restated, graph) | {"relation_norm": True, "hidden_dropout_last": True}


def paper(graph: Profile) -> dict[str, Any]:
    """The thesis's settings, which it used for every data set."""
    return {
        "relation_words": True,
        "objective": "exact",
        "label_smoothing": 0.1,
        "batch_size": 128,
        "epochs": 500,
        "learning_rate": 0.001,
        "epoch_decay": 0.99,
        "validate_every": 2,
    }


def paper_plus(graph: Profile) -> dict[str, Any]:
    return paper(graph) | PLUS | {"relation_dropout": 0.2}


AUTHORS_SETTINGS = {
    "fb15k": {"learning_rate": 0.005, "epoch_decay": 0.995, "label_smoothing": 0.0},
    "wn18": {"epoch_decay": 1.0},
    "fb15k-237": {"learning_rate": 0.0001, "epoch_decay": 0.995, "input_dropout": 0.3},
    "wn18rr": {"learning_rate": 0.005, "epoch_decay": 1.0},
}
# The thesis's logged runs on these two sets had no hidden dropout.
THESIS_SETTINGS = {name: {"hidden_dropout": 0.0} for name in ("wn18", "fb15k")}

BEST_SETTINGS = {
    # Its makers removed the held-out facts whose entities are linked in training.
    "fb15k-237": {
        "block_size": 32,
        "negatives": 450,
        "neighbours": 4,
        "neighbour_weight": 100.0,
        "hinting_share": 1.0,
    },
}


def _sampled_recipes(model: Callable[[Ranges, Ranges, Profile], Any]) -> dict[str, Recipe]:
    fast, best = partial(model, FAST, FAST_RESTATED), partial(model, BEST, BEST_RESTATED)
    return {"fast": Recipe(fast), "best": Recipe(best, "builtin", BEST_SETTINGS, descriptions=True)}


RECIPES = _sampled_recipes(sampled) | {"paper": Recipe(paper, "none", AUTHORS_SETTINGS)}
PLUS_RECIPES = _sampled_recipes(sampled_plus) | {
    "paper": Recipe(paper_plus, "none", THESIS_SETTINGS)
}
