"""PyKEEN's realistic filtered ranks of the test facts under a given DistMult: tails, then heads.

python -m experiments.benchmarks.peers.pykeen_ranks ARRAYS WEIGHTS RESULT
"""

import sys

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import DistMult
from pykeen.nn.init import PretrainedInitializer

from experiments.benchmarks.peers.pykeen_jobs import forward, training_triples

if __name__ == "__main__":
    graph, weights = np.load(sys.argv[1]), np.load(sys.argv[2])
    model = DistMult(
        triples_factory=training_triples(graph),
        embedding_dim=weights["entities"].shape[1],
        entity_initializer=PretrainedInitializer(torch.tensor(weights["entities"])),
        relation_initializer=PretrainedInitializer(torch.tensor(weights["relations"])),
        entity_constrainer=None,
        random_seed=0,
    )
    evaluator = RankBasedEvaluator(metrics=["mrr"], add_defaults=False, clear_on_finalize=False)
    known = forward(graph["known"])
    evaluator.evaluate(
        model, forward(graph["test"]), 256, use_tqdm=False, additional_filter_triples=known
    )
    sides = [np.concatenate(evaluator.ranks[side, "realistic"]) for side in ("tail", "head")]
    np.save(sys.argv[3], np.concatenate(sides))
