"""Judging a model on held-out rows, and fitting what validation data decides."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from common.arrays import Floats, random_stream
from common.calibration import fit_temperature
from common.candidates import entity_candidates, relation_candidates
from common.classification import correct_verdicts, fit_thresholds
from common.graph import Graph, Split
from common.index import AnswerIndex
from common.ranking import filtered_ranks, ranking_metrics
from common.scoring import Scorer
from common.settings import Settings
from experiments.run_folder import Calibration

Metrics = dict[str, Any]
# How many scores each temperature is fitted on. A relation's score costs far more.
ENTITY_SCORES, RELATION_SCORES, MOST_CALIBRATION_BLOCKS = 2**24, 50_000, 8


@dataclass(frozen=True)
class Judge:
    """Measures one model on one graph. `known` holds the answers that a ranking leaves out."""

    scorer: Scorer
    graph: Graph
    settings: Settings
    known: AnswerIndex

    @classmethod
    def for_validation(cls, scorer: Scorer, graph: Graph, settings: Settings) -> Self:
        """A judge that knows nothing of the test split."""
        return cls(scorer, graph, settings, graph.index(graph.train, graph.valid))

    @classmethod
    def for_test(cls, scorer: Scorer, graph: Graph, settings: Settings, *further: Split) -> Self:
        known = graph.index(graph.train, graph.valid, graph.test, *further)
        return cls(scorer, graph, settings, known)

    def measure(self, rows: Split, thresholds: Floats | None) -> Metrics:
        """Accuracy if there are thresholds and false rows to judge, and otherwise ranking."""
        if thresholds is None or rows.truth.all():
            queries = self.graph.both_directions(rows.facts)
            return ranking_metrics(filtered_ranks(self.scorer, queries, self.known))
        scores = self.scorer.score_triples(rows.triples)
        correct, ablation = correct_verdicts(scores, rows, thresholds), {}
        if self.settings.threshold == "zero":
            ablation = {"accuracy_if_fitted": float(correct.mean())}
            correct = correct_verdicts(scores, rows, np.zeros_like(thresholds))
        by_relation = pd.Series(correct).groupby(self.graph.relations[rows.triples[:, 1]]).mean()
        return {
            "accuracy": float(correct.mean()),
            **ablation,
            "rows": len(rows),
            "accuracy_by_relation": by_relation.to_dict(),
        }

    def thresholds(self) -> Floats | None:
        if self.settings.task == "ranking":
            return None
        scores = self.scorer.score_triples(self.graph.valid.triples)
        return fit_thresholds(scores, self.graph.valid, len(self.graph.relations))

    def calibrate(self) -> Calibration:
        graph, scorer, relations = self.graph, self.scorer, len(self.graph.relations)
        if not graph.valid.truth.any():
            return Calibration()
        random = random_stream(0, "calibration")
        queries = random.permutation(graph.both_directions(graph.valid.facts))
        size = scorer.queries_per_block
        blocks = np.clip(ENTITY_SCORES // (size * len(graph.entities)), 1, MOST_CALIBRATION_BLOCKS)
        subjects, asked, answers = np.resize(queries, (blocks * size, 3)).T
        facts = random.permutation(graph.valid.facts)
        heads, links, tails = facts[: RELATION_SCORES // relations + 1].T
        return Calibration(
            self.thresholds(),
            fit_temperature(entity_candidates(scorer, subjects, asked, self.known), answers),
            fit_temperature(
                relation_candidates(scorer, heads, tails, relations, self.known), links
            ),
        )
