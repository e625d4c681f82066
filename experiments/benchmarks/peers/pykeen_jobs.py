"""PyKEEN's NTN training and filtered ranking."""

from typing import Any

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import NTN, model_resolver
from pykeen.training import SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

from experiments.benchmarks.peers.torch_hyper import DEVICE
from experiments.benchmarks.worker import Done


def train_ntn(done: Done, arrays: str, batch_size: int, negatives: int) -> None:
    class Counting(TrainingCallback):
        def post_batch(self, epoch: int, batch: Any, **kwargs: Any) -> None:
            done(batch_size)

    triples = training_triples(np.load(arrays))
    model = NTN(triples_factory=triples, embedding_dim=100, num_slices=4, random_seed=0)
    loop = SLCWATrainingLoop(
        model=model.to(DEVICE),
        triples_factory=triples,
        optimizer_kwargs={"fused": True},
        negative_sampler_kwargs={"num_negs_per_pos": negatives},
        automatic_memory_optimization=False,
    )
    loop.train(triples, 1000, batch_size, use_tqdm=False, callbacks=Counting())


def rank(done: Done, arrays: str, model: str, dim: int, batch_size: int) -> None:
    graph = np.load(arrays)
    # With inverse relations a head query is a tail query, which PyKEEN scores far faster.
    triples = training_triples(graph, inverses=True)
    scorer = model_resolver.make(model, triples_factory=triples, embedding_dim=dim, random_seed=0)
    known, test = forward(graph["known"]), forward(graph["test"])
    while True:
        RankBasedEvaluator(metrics=["mrr"], add_defaults=False).evaluate(
            scorer.to(DEVICE),
            test,
            batch_size,
            use_tqdm=False,
            do_time_consuming_checks=False,
            additional_filter_triples=known,
        )
        done(2 * len(test))


def training_triples(graph: Any, inverses: bool = False) -> CoreTriplesFactory:
    sizes = int(graph["entities"]), int(graph["relations"])
    return CoreTriplesFactory(forward(graph["train"]), *sizes, create_inverse_triples=inverses)


def forward(both_directions: Any) -> torch.Tensor:
    return torch.tensor(both_directions[: len(both_directions) // 2]).long()
