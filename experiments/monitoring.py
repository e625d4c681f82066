"""The figures that are taken between epochs, on fixed samples of both splits."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from common.arrays import random_stream
from common.graph import COLUMNS, Split
from common.scoring import ModelScorer
from experiments.evaluation import Judge

VALIDATION_FACTS, RANKED_TRAINING_FACTS, CLASSIFIED_TRAINING_FACTS = 3500, 128, 1000


def monitor(judge: Judge, scorer: ModelScorer) -> Callable[[], dict[str, float]]:
    """Measures `val_*` and `train_*`. Both are classified by validation's thresholds."""
    graph, random = judge.graph, random_stream(0, "monitor")
    rows, seen = graph.aimed(graph.valid), graph.aimed(graph.train)
    if judge.settings.task == "ranking":
        valid = random.permutation(rows.facts)[:VALIDATION_FACTS]
        train = random.permutation(seen.facts)[:RANKED_TRAINING_FACTS]
        samples = [Split(facts, np.ones(len(facts), bool)) for facts in (valid, train)]
    else:
        samples = [rows, _paired_training_rows(judge, rows, random)]

    def measure() -> dict[str, float]:
        scorer.refresh()
        thresholds = judge.thresholds()
        return {
            f"{split}_{name}": value
            for split, rows in zip(("val", "train"), samples, strict=True)
            if len(rows)
            for name, value in judge.measure(rows, thresholds).items()
            if isinstance(value, float)
        }

    return measure


def _paired_training_rows(judge: Judge, valid: Split, random: np.random.Generator) -> Split:
    """Training facts, each beside a false triple whose tail is one of validation's false tails.

    So the two accuracies share their mix of relations and their kind of negatives.
    """
    false, true = (
        pd.DataFrame(random.permutation(triples), columns=COLUMNS)
        for triples in (valid.triples[~valid.truth], judge.graph.train.facts)
    )
    false, true = (rows.assign(turn=rows.groupby("relation").cumcount()) for rows in (false, true))
    pairs = false[:CLASSIFIED_TRAINING_FACTS].merge(
        true, on=["relation", "turn"], suffixes=("_false", "")
    )
    facts, corrupted = (
        pairs[["head", "relation", tail]].to_numpy() for tail in ("tail", "tail_false")
    )
    fit = ~judge.known.contains(corrupted)
    return Split(np.concatenate([facts[fit], corrupted[fit]]), np.repeat([True, False], fit.sum()))
