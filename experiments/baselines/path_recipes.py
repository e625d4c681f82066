"""The recipes for training on paths, and Guu, Miller and Liang's."""

import math
from functools import partial
from typing import Any

import numpy as np

from common.recipes import Profile, Recipe

MOST_WALKS = 10_000_000
LIKE_DISTMULT = {"logit_scale": 16.0, "learning_rate": 0.01}
ALONG_PATHS: dict[str, dict[str, Any]] = {
    "rescal": {"logit_scale": 16.0, "learning_rate": 0.002},
    "transe": {"logit_scale": 8.0, "learning_rate": 0.002, "table_rate": 0.1},
    "lfm": {"logit_scale": 16.0, "learning_rate": 0.004},
    "hole": {"logit_scale": 16.0, "learning_rate": 0.002},
    "toruse": {"logit_scale": 0.5, "learning_rate": 0.002, "unit_entities": False},
}


def along_paths(model: str, graph: Profile) -> dict[str, Any]:
    batch_size = int(np.clip(2 ** round(math.log2(graph.triples / 16)), 256, 4096))
    return {
        "screen_text": True,
        "word_length": 1.0,
        "entity_scale": 0.02,
        "unit_entities": True,
        "relation_identity": True,
        "relation_scale": 0.001,
        "objective": "sampled",
        "batch_size": batch_size,
        "block_size": batch_size // (16 if graph.relations < 16 else 32),
        "shuffle_blocks": True,
        "sampler": "range",
        "degree_power": 0.5,
        "untyped_share": 0.12,
        "negatives": min(256, graph.entities),
        "epoch_steps": int(np.clip(graph.triples // 10_000 * 25, 100, 250)),
        "epochs": 12,
        "table_update": "rows",
        "table_rate": 0.06,
        "warmup_steps": 20,
        "fade_share": 0.5,
        "validate_every": 4,
        "single_epochs": 2,
        "single_table_rate": 0.05,
        "walks": min(20.0, MOST_WALKS / graph.triples),
        **ALONG_PATHS.get(model, LIKE_DISTMULT),
    }


def paper(model: str, graph: Profile) -> dict[str, Any]:
    """Guu, Miller and Liang's code. An epoch is a thousand steps."""
    values = {
        "entity_scale": 0.1,
        "unit_entities": True,
        "objective": "two-sided",
        "hinge": "max" if model == "rescal" else "mean",
        "batch_size": 300,
        "block_size": 10,
        "corrupt": "tail",
        "tie_inverses": True,
        "table_update": "clipped",
        "touched_l2": 2e-4,
        "epoch_steps": 1000,
        "epochs": 40,
        "learning_rate": 0.1,
        "validate_every": 5,
    }
    stages = {"single_epochs": 40, "single_learning_rate": 0.1, "learning_rate": 0.01}
    return values | stages if graph.paths else values


def paper_recipe(model: str) -> Recipe:
    single = {"freebase": {"epochs": 60, "learning_rate": 0.05}}
    stages = {"single_epochs": 60, "single_learning_rate": 0.05, "epochs": 70}
    with_paths = {"freebase": single["freebase"] | stages}
    return Recipe(partial(paper, model), "none", single, with_paths=with_paths)
