"""PyKEEN's validation MRR as it trains, printed as JSON: [[seconds of training, MRR], ...].

python -m experiments.benchmarks.peers.pykeen_learning ARRAYS MODEL SECONDS
"""

import json
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.losses import CrossEntropyLoss, NSSALoss
from pykeen.models import model_resolver
from pykeen.regularizers import NoRegularizer
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop, TrainingCallback

from experiments.benchmarks.peers.pykeen_jobs import forward, training_triples

VALIDATIONS = 6
small = partial(torch.nn.init.normal_, std=0.05)
SMALL_START = {"entity_initializer": small, "relation_initializer": small}
# The model's arguments, its negatives (None: all entities), Adam's rate and the batch size.
SETTINGS: dict[str, tuple[dict[str, Any], int | None, float, int]] = {
    "transe": (
        {"embedding_dim": 200, "loss": NSSALoss(9.0), "entity_constrainer": None, **SMALL_START},
        16,
        0.002,
        1024,
    ),
    "complex": (
        {
            "embedding_dim": 100,
            "loss": CrossEntropyLoss(),
            "regularizer": NoRegularizer(),
            **SMALL_START,
        },
        None,
        0.005,
        512,
    ),
    "conve": ({"embedding_dim": 200, "loss": CrossEntropyLoss()}, None, 0.003, 128),
    "ntn": (
        {"embedding_dim": 32, "loss": CrossEntropyLoss(), "entity_initializer": small},
        8,
        0.005,
        512,
    ),
}
WEIGHT_DECAY = {"complex": 0.3, "ntn": 0.03}


class TimeIsUp(Exception):
    pass


class Curve(TrainingCallback):
    """Validates at equal intervals, with the clock stopped."""

    def __init__(self, graph: Any, seconds: float) -> None:
        super().__init__()
        self.points: list[tuple[float, float]] = []
        self._sample, self._known = forward(graph["sample"]), forward(graph["known"])
        self._interval, self._began = seconds / VALIDATIONS, time.perf_counter()

    def post_batch(self, epoch: int, batch: Any, **kwargs: Any) -> None:
        trained = time.perf_counter() - self._began
        if trained < (len(self.points) + 1) * self._interval:
            return
        results = RankBasedEvaluator(metrics=["mrr"], add_defaults=False).evaluate(
            self.model,
            self._sample,
            64,
            use_tqdm=False,
            do_time_consuming_checks=False,
            additional_filter_triples=self._known,
        )
        self.points.append((trained, results.get_metric("both.realistic.mrr")))
        print(self.points[-1], "in epoch", epoch, file=sys.stderr, flush=True)
        if len(self.points) == VALIDATIONS:
            raise TimeIsUp
        self.model.train()
        self._began = time.perf_counter() - trained


def learn(arrays: str, name: str, seconds: float) -> list[tuple[float, float]]:
    graph = np.load(arrays)
    arguments, negatives, rate, batch_size = SETTINGS[name]
    triples = training_triples(graph, inverses=True)
    model = model_resolver.make(name, triples_factory=triples, random_seed=0, **arguments)
    if name == "ntn":  # it has no argument for this, and its own start saturates the tanh
        for weights in model.relation_representations.parameters():
            torch.nn.init.normal_(weights, std=0.2)
        model.reset_parameters_ = lambda: model
    decay = {"weight_decay": WEIGHT_DECAY.get(name, 0.0), "decoupled_weight_decay": True}
    sampled = partial(SLCWATrainingLoop, negative_sampler_kwargs={"num_negs_per_pos": negatives})
    loop = (sampled if negatives else LCWATrainingLoop)(
        model=model,
        triples_factory=triples,
        optimizer_kwargs={"lr": rate, "fused": True, **decay},
        automatic_memory_optimization=False,
    )
    curve = Curve(graph, seconds)
    with suppress(TimeIsUp):
        loop.train(triples, 10**6, batch_size, use_tqdm=False, callbacks=curve)
    return curve.points


if __name__ == "__main__":
    print(json.dumps(learn(sys.argv[1], sys.argv[2], float(sys.argv[3]))))
