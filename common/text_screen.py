"""Whether a text says anything about the facts. Vectors of codes such as `gene 17` are noise."""

import numpy as np
import pandas as pd

from common.arrays import Floats, Ints, random_stream
from common.name_vectors import TextVectors

SAMPLED_FACTS = 50_000
LEAST_CORRELATION, LEAST_STANDARD_ERRORS = 0.02, 4.0


def tells_of_facts(text: TextVectors, facts: Ints) -> bool:
    """Whether linked entities have more alike vectors than their relation's other entities."""
    if len(facts) > SAMPLED_FACTS:
        facts = random_stream(0, "screen").choice(facts, SAMPLED_FACTS, replace=False)
    ends = facts[:, [0, 2]]
    facts = facts[text.known[ends].all(1) & (ends[:, 0] != ends[:, 1])]
    # A pair that is linked twice is no more evidence than one that is linked once.
    facts = facts[np.unique(np.sort(facts[:, [0, 2]], 1), axis=0, return_index=True)[1]]
    heads, tails = (_centred(text.vectors[facts[:, end]], facts[:, 1]) for end in (0, 2))
    products = np.sum(heads * tails, 1)
    of_equal_vectors = np.sqrt(np.sum(heads**2) * np.sum(tails**2))
    standard_error = np.linalg.norm(products)
    least = max(LEAST_CORRELATION * of_equal_vectors, LEAST_STANDARD_ERRORS * standard_error)
    return bool(products.sum() > least)


def _centred(vectors: Floats, relations: Ints) -> Floats:
    frame = pd.DataFrame(vectors, dtype=float)
    # Rounding leaves exactly nothing where a relation's entities all have the same vector.
    return (frame - frame.groupby(relations).transform("mean")).to_numpy().round(6)
