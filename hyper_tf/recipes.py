"""The recipes of HypER and HypER+."""

import math
from typing import Any

import numpy as np

from common.recipes import Profile, Recipe

PLUS = {"relation_norm": True, "query_norm": False, "hidden_dropout_last": True}

# Facts per entity at and beyond which a graph counts as wholly sparse or wholly dense.
SPARSE, DENSE = 3.0, 15.0
FEWEST_STEPS, MOST_EPOCHS = 1000, 100
SPARSE_TO_DENSE = {
    "learning_rate": (0.006, 0.003),
    "table_rate": (0.17, 0.15),
    "word_length": (5.0, 3.0),
    "degree_power": (0.5, 0.6),
    "thinning": (0.0, 0.2),
    "input_dropout": (0.3, 0.4),
    "hidden_dropout": (0.1, 0.3),
    "map_dropout": (0.0, 0.1),
    "relation_dropout": (0.0, 0.1),
    "query_gain": (0.15, 1.0),
    "inference_gain": (1.5, 1.0),
    "entity_scale": (0.005, 0.02),
    "vector_penalty": (0.05, 0.0),
    "skip": (0.0, 2.0),
    "relation_prediction": (0.0, 0.3),
}


def fast_plus(graph: Profile) -> dict[str, Any]:
    density = np.interp(np.log(graph.triples / graph.entities), np.log([SPARSE, DENSE]), [0, 1])
    blended = {
        name: round(float(sparse + density * (dense - sparse)), 4)
        for name, (sparse, dense) in SPARSE_TO_DENSE.items()
    }
    examples = 2 * graph.triples
    batch_size = int(np.clip(examples / 20, 200, 2000 - 1000 * density))
    blocks = int(np.clip(2 * graph.relations, 20, 32))
    steps = max(FEWEST_STEPS, (35 - 15 * density) * examples / batch_size)
    epochs = min(MOST_EPOCHS, round(steps * batch_size / examples))
    # XLA's transposes are slow at multiples of a large power of two, hence 1,500, not 1,536.
    negatives = min(graph.entities, round(1500 - 500 * density))
    return blended | {
        **PLUS,
        "query_norm": True,
        "filters": 16,
        "relu": False,
        "statistics": "graph",
        "norm_momentum": 0.98,
        "relation_scale": 1.0,
        "projection_scale": 0.05,
        "self_loop": 20.0,
        "objective": "sampled",
        "batch_size": batch_size,
        "block_size": math.ceil(batch_size / blocks),
        "shuffle_blocks": True,
        "sampler": "degree" if negatives < graph.entities else "uniform",
        "negatives": negatives,
        "share_negatives": "batch",
        "epochs": epochs,
        "table_update": "rows",
        "warmup_steps": 50,
        "fade_share": 0.5,
        "validate_every": math.ceil(epochs / 5),
    }


def fast(graph: Profile) -> dict[str, Any]:
    return fast_plus(graph) | {
        "relation_norm": False,
        "relation_dropout": 0.0,
        "hidden_dropout_last": False,
    }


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

RECIPES = {"fast": Recipe(fast), "paper": Recipe(paper, "none", AUTHORS_SETTINGS)}
PLUS_RECIPES = {"fast": Recipe(fast_plus), "paper": Recipe(paper_plus, "none", THESIS_SETTINGS)}
