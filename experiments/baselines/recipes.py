"""The settings, recipes and search space of the models that compose."""

import math
from functools import partial
from typing import Any

import numpy as np

from common.recipes import Profile, Recipe
from common.settings import ComposableArchitecture
from common.space import Interval, Space
from paths_tf.settings import PathSettings

MOST_WALKS = 10_000_000


class ComposableSettings(PathSettings, ComposableArchitecture):
    pass


FAST = {
    "rescal": {"logit_scale": 16.0, "learning_rate": 0.002},
    "distmult": {"logit_scale": 16.0, "learning_rate": 0.01},
    "transe": {"logit_scale": 8.0, "learning_rate": 0.002, "table_rate": 0.1},
}


def fast(model: str, graph: Profile) -> dict[str, Any]:
    batch_size = int(np.clip(2 ** round(math.log2(graph.triples / 16)), 256, 4096))
    values = {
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
        "epochs": 4,
        "table_update": "rows",
        "table_rate": 0.06,
        "warmup_steps": 20,
        "fade_share": 0.5,
        "validate_every": 4,
        **FAST[model],
    }
    if graph.paths:
        values |= {
            "single_epochs": 2,
            "single_table_rate": 0.05,
            "walks": min(20.0, MOST_WALKS / graph.triples),
            "epochs": 12,
        }
    return values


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


def recipes(model: str) -> dict[str, Recipe]:
    single = {"freebase": {"epochs": 60, "learning_rate": 0.05}}
    stages = {"single_epochs": 60, "single_learning_rate": 0.05, "epochs": 70}
    with_paths = {"freebase": single["freebase"] | stages}
    return {
        "fast": Recipe(partial(fast, model)),
        "paper": Recipe(partial(paper, model), "none", single, with_paths=with_paths),
    }


def near_recipe(recipe: ComposableSettings) -> Space:
    return {
        "learning_rate": Interval.around(recipe.learning_rate, 3),
        "table_rate": Interval.around(recipe.table_rate or recipe.learning_rate, 3),
        "logit_scale": Interval.around(recipe.logit_scale, 2),
        "entity_dropout": Interval(0.0, 0.3),
    }


SPACES = {"default": near_recipe}
