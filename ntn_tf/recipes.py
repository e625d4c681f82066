"""The NTN's recipes."""

import math
from typing import Any

from common.recipes import MANY_FACTS, Profile, Recipe

STEPS, MOST_EPOCHS = 570, 100
#: Beyond so many entities, a step would be spent mostly on the rows that it does not touch.
MOST_DENSE_ENTITIES = 80_000
FIVE_HUNDRED_BATCHES = {"slices": 3, "batch_size": 20_000, "epochs": 10, "epoch_steps": 50}


def fast(graph: Profile) -> dict[str, Any]:
    batch_size = min(4000, max(200, graph.triples // 20))
    steps_per_epoch = math.ceil(2 * graph.triples / batch_size)
    epochs = max(3, min(MOST_EPOCHS, STEPS // steps_per_epoch))
    is_dense = graph.entities <= MOST_DENSE_ENTITIES
    return {
        "table": "words" if graph.has_words else "free",
        "screen_text": True,
        "word_length": 1.6,
        "entity_scale": 0.05,
        "entity_dropout": 0.4 if graph.triples <= MANY_FACTS else 0.1,
        "identity": 0.3,
        "tensor_scale": 0.02,
        "objective": "margin",
        "batch_size": batch_size,
        "block_size": min(100, batch_size // 20),
        "shuffle_blocks": True,
        "sampler": "typed" if graph.typed_negatives else "uniform",
        "negatives": 50,
        "epochs": epochs,
        # The tensors move at every step, and must not run ahead of rows that are seldom drawn.
        "learning_rate": round(0.002 * min(1, max(2 * MANY_FACTS / graph.triples, 0.01)), 6),
        "table_update": "dense" if is_dense else "rows-adam",
        # Dense Adam moves a row for many steps after one touch, so it needs less.
        "table_rate": 0.005 if is_dense else 0.05,
        "fade_share": 1.0,
        "validate_every": 1 if graph.task == "classification" else math.ceil(epochs / 4),
        "patience": 5,
    }


def _thesis(graph: Profile) -> dict[str, Any]:
    return {
        "table": "words",
        "distinct_names": False,
        "slices": 10,
        "tensor_start": "truncated-normal",
        "objective": "margin",
        "reduction": "sum",
        "l2_squared": False,
        "batch_size": 10_000,
        "block_size": 100,
        "corrupt": "tail",
        "share_negatives": "example",
        "threshold": "zero",
    }


def optimised(graph: Profile) -> dict[str, Any]:
    return _thesis(graph) | {"negatives": 1, "learning_rate": 0.0958, "l2": 0.0459, "epochs": 12}


def baseline(graph: Profile) -> dict[str, Any]:
    """Its "epoch" is one step, always on the same triples."""
    return _thesis(graph) | {
        "negatives": 10,
        "optimizer": "adagrad",
        "learning_rate": 0.001,
        "l2": 1e-4,
        "train_limit": 10_000,
        "epochs": 63,
    }


def doss(graph: Profile) -> dict[str, Any]:
    """Doss et al. (2015), whose code the thesis began from: 500 batches."""
    return baseline(graph) | FIVE_HUNDRED_BATCHES | {"learning_rate": 0.01, "train_limit": None}


def original(graph: Profile) -> dict[str, Any]:
    """Socher et al. (2013), but with one step of Adam for a batch's five iterations of L-BFGS."""
    as_in_thesis = {"table", "distinct_names", "objective", "block_size", "share_negatives"}
    values = {name: value for name, value in _thesis(graph).items() if name in as_in_thesis}
    # Their 1e-4 / 2 stands beside the sum over a fact's ten corruptions, and this beside the mean.
    return values | FIVE_HUNDRED_BATCHES | {"negatives": 10, "l2": 5e-6, "learning_rate": 0.005}


RECIPES = {
    "fast": Recipe(fast),
    "paper": Recipe(optimised, per_benchmark={"freebase": {"epochs": 9}}),
    "paper-baseline": Recipe(baseline, per_benchmark={"freebase": {"epochs": 13}}),
    "paper-doss": Recipe(doss),
    "paper-original": Recipe(original),
}
