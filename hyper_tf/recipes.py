"""The recipes of HypER and HypER+."""

from collections.abc import Callable
from functools import partial
from typing import Any

from common.recipes import MANY_FACTS, Profile, Recipe
from hyper_tf.sampled_recipe import NO_LINKED_PAIRS, Ranges, sampled_training

PLUS = {"relation_norm": True, "query_norm": False, "hidden_dropout_last": True}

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
    "n3": (0.1, 0.1),
}
# Where most missing facts restate a known link, a model must remember more than it generalises.
FAST_RESTATED: Ranges = {
    "negatives": (600, 1200),
    "epochs": (24, 12),
    "learning_rate": (0.006, 0.016),
    "thinning": (0.0, 0.0),
    "input_dropout": (0.075, 0.05),
    "inference_gain": (1.1, 1.3),
    "n3": (0.01, 0.01),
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
WHEN_SMALL = {"input_dropout": 0.3, "hidden_dropout": 0.15}
MOST_SLOWING = 0.01


def sampled(ranges: Ranges, restated: Ranges, graph: Profile) -> dict[str, Any]:
    # Vectors that start from text have less far to go.
    table_rate = {"table_rate": (0.17 if graph.has_words else 0.3, 0.17)}
    values = sampled_training({**ranges, **table_rate}, restated, WHEN_SMALL, graph)
    # The shared weights move at every step, and a row only when it is drawn. On a large graph they
    # would settle on popularity before the rows have learned anything.
    slowing = min(1, max((MANY_FACTS / graph.triples) ** 2, MOST_SLOWING))
    return values | {
        "learning_rate": round(values["learning_rate"] * slowing, 6),
        "map_dropout": 0.0,
        "relu": False,
        "statistics": "graph",
        "norm_momentum": 0.98,
        "relation_scale": 1.0,
        "projection_scale": 0.05,
        "self_loop": 20.0,
    }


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

BEST_SETTINGS = {"fb15k-237": NO_LINKED_PAIRS | {"block_size": 32, "negatives": 450}}


def _sampled_recipes(
    model: Callable[[Ranges, Ranges, Profile], dict[str, Any]],
) -> dict[str, Recipe]:
    def best(graph: Profile) -> dict[str, Any]:
        return model(BEST, BEST_RESTATED, graph) | {"thorough_evidence": True}

    fast = partial(model, FAST, FAST_RESTATED)
    return {"fast": Recipe(fast), "best": Recipe(best, "builtin", BEST_SETTINGS, descriptions=True)}


RECIPES = _sampled_recipes(sampled) | {"paper": Recipe(paper, "none", AUTHORS_SETTINGS)}
PLUS_RECIPES = _sampled_recipes(sampled_plus) | {
    "paper": Recipe(paper_plus, "none", THESIS_SETTINGS)
}
