"""Judging a model on held-out rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from common.arrays import Bools, Floats
from common.classification import correct_verdicts, fit_thresholds
from common.graph import Graph, Split
from common.index import AnswerIndex
from common.plausibility import Plausibility
from common.popularity import PopularityScorer
from common.ranking import filtered_ranks, ranking_metrics
from common.scoring import Scorer
from common.settings import Metrics, Settings
from experiments.calibrated import Calibration


class Measured(NamedTuple):
    figures: Metrics
    #: The ranks of the facts' tails and then of their heads, or whether each verdict is right.
    outcomes: Floats | Bools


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
        return self._measured(rows, thresholds).figures

    def report(self, rows: Split, calibration: Calibration) -> Measured:
        """`measure`, and for a ranking with some false rows the accuracy of the verdicts too."""
        measured = self._measured(rows, calibration.thresholds)
        plausibility = plausibility_of(calibration)
        if "accuracy" in measured.figures or rows.truth.all() or not plausibility:
            return measured
        correct = (plausibility.judge(self.scorer, rows.triples).chances > 0.5) == rows.truth
        balanced = (correct[rows.truth].mean() + correct[~rows.truth].mean()) / 2
        measured.figures.update(
            accuracy=float(correct.mean()), balanced_accuracy=float(balanced), rows=len(rows)
        )
        return measured

    def of_popularity(self, rows: Split) -> Measured:
        """The same figures for a baseline that only counts each relation's answers."""
        scorer = PopularityScorer(self.graph, self.scorer.queries_per_block)
        fitting = self.settings.model_copy(update={"threshold": "fitted"})
        baseline = replace(self, scorer=scorer, settings=fitting)
        measured = baseline._measured(rows, baseline.thresholds())
        measured.figures.pop("accuracy_by_relation", None)
        return measured

    def thresholds(self) -> Floats | None:
        if self.settings.task == "ranking":
            return None
        valid = self.graph.aimed(self.graph.valid)
        scores = self.scorer.score_triples(valid.triples)
        return fit_thresholds(scores, valid, len(self.graph.relations))

    def _measured(self, rows: Split, thresholds: Floats | None) -> Measured:
        if thresholds is None or rows.truth.all():
            ranks = filtered_ranks(self.scorer, self.graph.both_directions(rows.facts), self.known)
            return Measured(ranking_metrics(ranks), ranks)
        scores = self.scorer.score_triples(rows.triples)
        correct, ablation = correct_verdicts(scores, rows, thresholds), {}
        if self.settings.threshold == "zero":
            ablation = {"accuracy_if_fitted": float(correct.mean())}
            correct = correct_verdicts(scores, rows, np.zeros_like(thresholds))
        by_relation = pd.Series(correct).groupby(self.graph.relations[rows.triples[:, 1]]).mean()
        figures = {
            "accuracy": float(correct.mean()),
            **ablation,
            "rows": len(rows),
            "accuracy_by_relation": by_relation.to_dict(),
        }
        return Measured(figures, correct)


def plausibility_of(calibration: Calibration) -> Plausibility | None:
    margin, curve = calibration.margin, calibration.curve
    return None if margin is None or curve is None else Plausibility(margin, curve)
