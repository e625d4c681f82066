"""What follows training: calibration, and the figures of a finished run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from common.console import say
from common.graph import Graph, Split
from common.probability import temperature_of
from common.scoring import ModelScorer
from common.settings import Settings
from experiments.calibration import calibrate, calibration_errors
from experiments.evaluation import Judge, Metrics
from experiments.path_evaluation import path_figures
from experiments.run_folder import Calibration, RunFolder


@dataclass(frozen=True)
class Conclusion:
    folder: RunFolder
    scorer: ModelScorer
    graph: Graph
    settings: Settings

    @classmethod
    def of_stored(cls, folder: RunFolder) -> Self:
        scorer = ModelScorer(folder.read_model())
        return cls(folder, scorer, folder.read_graph(), folder.read_settings())

    def compare(self) -> Metrics:
        """The validation figures alone, which is all that a search needs of a trial."""
        judge, valid = self._validator, self.graph.aimed(self.graph.valid)
        return {"valid": judge.measure(valid, judge.thresholds())} if valid.truth.any() else {}

    def complete(self, metrics: Metrics, test: bool) -> Metrics:
        """Calibrate if that is still to do, and add the figures that `metrics` lacks."""
        graph = self.graph
        if not self.folder.calibrated:
            self.folder.write_calibration(calibrate(self._validator))
        calibration, metrics = self.folder.read_calibration(), dict(metrics)
        valid, rows = graph.aimed(graph.valid), graph.aimed(graph.test)
        if valid.truth.any() and "calibration" not in metrics:
            metrics["valid"] = self._validator.report(valid, calibration)
            given = calibration.thresholds is not None
            metrics["calibration"] = {"false_triples": "given" if given else "corruptions"}
        if test and rows.truth.any() and "test" not in metrics:
            metrics = self._with_test(metrics, rows, calibration)
        elif valid.truth.any() and "popularity" not in metrics:
            metrics["popularity"] = {"valid": self._validator.of_popularity(valid)}
        for split in ("valid", "test") if self.folder.read_json("config.json")["paths"] else ():
            if split in metrics and "paths" not in metrics[split]:
                self._add_paths(metrics, split, calibration)
        return metrics

    def _add_paths(self, metrics: Metrics, split: str, calibration: Calibration) -> None:
        temperature = temperature_of(calibration.entities)
        figures = path_figures(self.folder, self.graph, self.scorer, split, temperature)
        metrics[split]["paths"] = figures["comp"]
        metrics[f"{split}_with_evidence"] = {"paths": figures["with_evidence"]}
        for name in ("single", "popularity"):
            metrics.setdefault(name, {}).setdefault(split, {})["paths"] = figures[name]

    def _with_test(self, metrics: Metrics, rows: Split, calibration: Calibration) -> Metrics:
        graph = self.graph
        judge = Judge.for_test(self.scorer, graph, self.settings)
        metrics["test"] = judge.report(rows, calibration)
        metrics["popularity"] = metrics.get("popularity", {}) | {"test": judge.of_popularity(rows)}
        if "calibration" in metrics:
            errors = calibration_errors(judge, calibration, rows, (graph.train + graph.valid).facts)
            metrics["calibration"] = metrics["calibration"] | {"test_errors": errors}
        return metrics

    @cached_property
    def _validator(self) -> Judge:
        return Judge.for_validation(self.scorer, self.graph, self.settings)


def complete_stored(folder: RunFolder, test: bool) -> None:
    """Add to a finished run what it was made without: a trial's calibration, or its test."""
    metrics = folder.read_json("metrics.json")
    lacks_test = test and "test" not in metrics
    if folder.refitted:
        if lacks_test and len(folder.read_graph().test):
            say("The test split cannot be scored any more: the refit has learned it.")
    elif lacks_test or not folder.calibrated:
        folder.write_metrics(Conclusion.of_stored(folder).complete(metrics, test))
