"""Whether our filtered ranks are PyKEEN's "realistic" ones, given the same scores.

Both libraries get one DistMult of small whole numbers. Its scores are exact, and full of ties.
"""

import subprocess
from pathlib import Path

import numpy as np

from common.arrays import random_stream
from common.datasets import load_graph
from common.ranking import filtered_ranks
from common.scoring import ModelScorer
from experiments.baselines.distmult import DistMult
from experiments.benchmarks.arrays import write_arrays

SETS, DIM = ("umls", "wn18rr"), 8


def report(peers_python: str, scratch: Path) -> None:
    print()
    for data in SETS:
        graph, random = load_graph(data), random_stream(0, "ranks")
        counts = len(graph.entities), len(graph.relations)
        entities, relations = (random.integers(-3, 4, (n, DIM)).astype(np.float32) for n in counts)
        model = DistMult(*counts, dim=DIM)
        model.table.kernel.assign(entities)
        model.relation_weights.assign(np.tile(relations, (2, 1)))
        queries = graph.both_directions(graph.test.facts)
        ours = filtered_ranks(ModelScorer(model), queries, graph.index(graph.rows))

        weights, result = scratch / "weights.npz", scratch / "ranks.npy"
        np.savez(weights, entities=entities, relations=relations)
        files = [write_arrays(graph, scratch / "graph.npz"), str(weights), str(result)]
        command = [peers_python, "-m", "experiments.benchmarks.peers.pykeen_ranks", *files]
        subprocess.run(command, check=True)
        same = np.sum(ours == np.load(result))
        halves = np.sum(ours % 1 > 0)
        print(f"{data}: {same:,} of {len(ours):,} ranks are PyKEEN's; {halves:,} end in a half.")
        if same < len(ours):
            raise RuntimeError(f"The ranks on {data} differ from PyKEEN's.")
