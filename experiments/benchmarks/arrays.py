"""A graph as one file of arrays, which is how the peers' environment gets it."""

from pathlib import Path

import numpy as np

from common.arrays import Ints, random_stream
from common.graph import Graph

SAMPLE = 1500


def validation_sample(graph: Graph) -> Ints:
    """The validation facts on which two libraries' learning is compared."""
    return random_stream(0, "peers").permutation(graph.valid.facts)[:SAMPLE]


def write_arrays(graph: Graph, path: Path, with_test: bool = True) -> str:
    """Each set of facts is followed by its inverses."""
    known = graph.rows if with_test else graph.train + graph.valid
    np.savez_compressed(
        path,
        entities=len(graph.entities),
        relations=len(graph.relations),
        train=graph.both_directions(graph.train.facts),
        sample=graph.both_directions(validation_sample(graph)),
        test=graph.both_directions(graph.test.facts),
        known=graph.both_directions(known.facts),
    )
    return str(path)
