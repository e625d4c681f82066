"""The `fast` and `best` recipes of the comparison models, for single facts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from common.recipes import Profile, Recipe
from experiments.baselines.path_recipes import along_paths, paper_recipe
from hyper_tf.sampled_recipe import NO_LINKED_PAIRS, Ranges, sampled_training

SHARED: Ranges = {
    "dim": (200, 200),
    "negatives": (600, 450),
    "epochs": (20, 10),
    "learning_rate": (0.01, 0.01),
    "table_rate": (0.3, 0.3),
    "entity_scale": (0.02, 0.02),
    "entity_dropout": (0.0, 0.0),
    "word_length": (2.0, 2.0),
    "degree_power": (0.5, 0.6),
    "neighbour_weight": (25.0, 10.0),
    "thinning": (0.0, 0.25),
}


@dataclass(frozen=True)
class Tuned:
    """One model's changes to `SHARED`. See `sampled_training` for the ranges."""

    ranges: Ranges = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    small: Mapping[str, float] = field(default_factory=dict)

    def settings(self, graph: Profile) -> dict[str, Any]:
        ranges, restated = {**SHARED, **self.ranges}, {"thinning": (0.0, 0.0)}
        values = sampled_training(ranges, restated, self.small, graph)
        values["dim"] += values["dim"] % 2  # ComplEx needs halves
        return values | {"validate_every": math.ceil(values["epochs"] / 2), **self.fixed}

    def changed(self, **ranges: tuple[float, float]) -> Tuned:
        return replace(self, ranges={**self.ranges, **ranges})


DIAGONAL = Tuned({"learning_rate": (0.04, 0.025), "relation_prediction": (0.0, 1.0)})
COMPLEX = DIAGONAL.changed(dura=(0.05, 0.04), relation_scale=(1.0, 0.05), epochs=(16, 10))
# Their scores cost far more than a product, so they meet few rivals, of the right type.
FEW_RIVALS = {
    "sampler": "range",
    "share_negatives": "block",
    "untyped_share": 0.25,
    "block_rivals": False,
}
FAST = {
    "rescal": Tuned(
        {
            "dim": (128, 100),
            "dura": (0.07, 0.04),
            "learning_rate": (0.006, 0.004),
            "epochs": (16, 6),
        },
        {"relation_scale": 0.07},
    ),
    "lfm": Tuned(
        {"dim": (100, 100), "dura": (0.04, 0.02), "epochs": (14, 8)},
        {"link": "sigmoid", "sparsity": 1e-4, "relation_scale": 0.7},
    ),
    "transe": Tuned(
        {"table_rate": (0.1, 0.05), "learning_rate": (0.004, 0.004), "epochs": (14, 6)},
        {"distance": "l2", "logit_scale": 4.0, "relation_scale": 0.02},
    ),
    "distmult": DIAGONAL.changed(n3=(0.1, 0.05), relation_scale=(1.0, 0.05)),
    "complex": COMPLEX,
    "hole": Tuned(
        {
            "dura": (0.05, 0.04),
            "learning_rate": (0.003, 0.008),
            "relation_scale": (0.07, 0.05),
            "epochs": (12, 6),
        }
    ),
    "toruse": Tuned(
        {
            "dim": (100, 100),
            "table_rate": (0.05, 0.03),
            "learning_rate": (0.004, 0.004),
            "epochs": (12, 6),
        },
        {"logit_scale": 0.7, "relation_scale": 0.1},
    ),
    "er-mlp": Tuned(
        {
            "dim": (64, 64),
            "hidden": (64, 64),
            "negatives": (48, 48),
            "entity_scale": (0.1, 0.1),
            "epochs": (20, 8),
            "entity_dropout": (0.25, 0.05),
            "learning_rate": (0.006, 0.006),
        },
        FEW_RIVALS | {"logit_scale": 4.0},
        {"hidden": 128},
    ),
    "conve": Tuned(
        {
            "filters": (6, 6),
            "epochs": (30, 14),
            "n3": (0.05, 0.04),
            "input_dropout": (0.2, 0.15),
            "relation_scale": (0.05, 0.1),
            "query_gain": (0.5, 0.3),
        },
        {"map_dropout": 0.0, "hidden_dropout": 0.0, "norm_momentum": 0.98},
    ),
    "rtn": Tuned(
        {
            "dim": (48, 32),
            "negatives": (128, 128),
            "entity_scale": (0.1, 0.1),
            "learning_rate": (0.006, 0.006),
            "epochs": (10, 3),
            "entity_dropout": (0.3, 0.15),
        },
        {"table": "rtn", "table_edges": 2, "identity": 0.3, "tensor_scale": 0.02, "slices": 4},
    ),
    "r-gcn": Tuned(
        {"dim": (100, 100), "n3": (0.08, 0.04), "epochs": (10, 4), "relation_scale": (1.0, 1.0)},
        {"table": "r-gcn"},
    ),
}
COMPARISON_MODELS = (*FAST, "neural-lp")
UNKNOWN_MODEL = Tuned({"dura": (0.05, 0.03), "learning_rate": (0.004, 0.004)})
BEST_COMPLEX = replace(
    COMPLEX.changed(
        dim=(600, 1600),
        epochs=(36, 24),
        negatives=(600, 300),
        dura=(0.065, 0.0),
        n3=(0.0, 0.06),
        relation_prediction=(0.0, 1.5),
        learning_rate=(0.05, 0.02),
        table_rate=(0.35, 0.6),
        entity_scale=(0.02, 0.005),
    ),
    fixed={"relation_rivals": "all", "validate_every": 4},
)
BEST_COMPLEX_ON = {"fb15k-237": NO_LINKED_PAIRS | {"block_size": 16}}


def fast(model: str, tuned: Tuned, graph: Profile) -> dict[str, Any]:
    return along_paths(model, graph) if graph.paths else tuned.settings(graph)


def neural_lp(graph: Profile) -> dict[str, Any]:
    """Its weights belong to relations, so the steps that it needs do not grow with the facts."""
    return {
        "dim": 64,
        "hub_power": 0.5,
        "objective": "sampled",
        "batch_size": 64,
        "negatives": min(2000, graph.entities),
        "share_negatives": "batch",
        "sampler": "degree" if graph.entities > 2000 else "uniform",
        "mask_known": True,
        "thinning": 0.25,
        "epoch_steps": 40 if graph.relations < 20 else 100,
        "epochs": 4,
        "learning_rate": 0.02,
        "warmup_steps": 10,
        "fade_share": 0.5,
        "validate_every": 4,
    }


def recipes(model: str) -> dict[str, Recipe]:
    if model == "neural-lp":
        return {"fast": Recipe(neural_lp, "none")}
    found = {"fast": Recipe(partial(fast, model, FAST[model]))}
    if model in ("rescal", "distmult", "transe"):
        found["paper"] = paper_recipe(model)
    if model == "complex":
        found["best"] = Recipe(partial(fast, model, BEST_COMPLEX), "builtin", BEST_COMPLEX_ON)
    return found
