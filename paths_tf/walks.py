"""Making a path data set from any graph, by random walks."""

import numpy as np
import pandas as pd

from common.arrays import Ints, random_stream
from common.graph import SPLITS, Graph
from common.index import AnswerIndex
from paths_tf.paths import NO_STEP, Paths, PathSplits

SHORTEST, LONGEST = 2, 5
HELD_OUT_WALKS = 4


def generate_paths(graph: Graph, seed: int, walks: float = 20) -> PathSplits:
    """Each split's facts, and walks over those and the training facts, less earlier examples.

    `walks` is how many are drawn for each training fact.
    """
    parts = []
    for name, each in zip(SPLITS, (walks, HELD_OUT_WALKS, HELD_OUT_WALKS), strict=True):
        own = getattr(graph, name)
        index = graph.index(graph.train, *[own] * (name != "train"))
        random, count = random_stream(seed, f"{name} walks"), round(each * len(own.facts))
        parts.append(Paths.joined(Paths.of_triples(own.facts), random_walks(index, count, random)))
    repeated = pd.Series(np.concatenate([_hashes(part) for part in parts])).duplicated().to_numpy()
    masks = np.split(~repeated, np.cumsum([len(part) for part in parts[:-1]]))
    return PathSplits(*(part[mask] for part, mask in zip(parts, masks, strict=True)))


def random_walks(index: AnswerIndex, count: int, random: np.random.Generator) -> Paths:
    """Each step draws one of the entity's relations, and then one of its answers."""
    subjects, relations = index.queries()
    order = np.argsort(subjects, kind="stable")
    subjects, relations = subjects[order], relations[order]
    answers, choices = index.answers(subjects, relations)[1], index.counts(subjects, relations)
    exits = np.bincount(subjects, minlength=index.entities)
    first_exit, first_answer = np.cumsum(exits) - exits, np.cumsum(choices) - choices

    def pick(firsts: Ints, counts: Ints) -> Ints:
        return firsts + (random.random(len(counts)) * counts).astype(int)

    # With the longest walks first, those that are under way are always a prefix.
    lengths = random.multinomial(
        count, np.full(LONGEST - SHORTEST + 1, 1 / (LONGEST - SHORTEST + 1))
    )
    under_way = np.pad(np.cumsum(lengths), (0, SHORTEST - 1), "edge")
    sources = random.choice(np.flatnonzero(exits), count).astype(np.int32)
    here, steps = sources.copy(), np.full((count, LONGEST), NO_STEP, np.int32)
    for column, walking in enumerate(under_way):
        query = pick(first_exit[here[:walking]], exits[here[:walking]])
        steps[:walking, column] = relations[query]
        here[:walking] = answers[pick(first_answer[query], choices[query])]
    return Paths(sources, steps, here)


def _hashes(paths: Paths) -> Ints:
    """Among ten million examples, two share one about once in a million graphs."""
    hashes = np.zeros(len(paths), np.int64)
    for column in (paths.sources, *paths.steps.T, paths.targets):
        hashes += column
        hashes *= 0x5851F42D4C957F2D
    return hashes
