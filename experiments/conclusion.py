"""What follows training: calibration, evidence, and the figures of a finished run."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property

from common.console import say
from common.graph import Split
from common.logistic import calibration_error
from common.probability import temperature_of
from common.scoring import ModelScorer
from common.settings import Metrics
from experiments.calibrated import Calibration
from experiments.calibration import calibrate, calibration_bins
from experiments.evaluation import Judge, Measured
from experiments.evidence import Evidence, fit_evidence
from experiments.job import Job
from experiments.path_evaluation import path_figures
from experiments.run_folder import Parts, RunFolder


@dataclass(frozen=True)
class Conclusion:
    job: Job
    folder: RunFolder
    scorer: ModelScorer
    #: What lies behind the figures. A report needs it, and after a refit it cannot be had again.
    _outcomes: Parts = field(default_factory=dict, init=False)

    def compare(self) -> Metrics:
        """The validation figures alone, which is all that a search needs of a trial."""
        judge, valid = self._validator, self.job.graph.aimed(self.job.graph.valid)
        return {"valid": judge.measure(valid, judge.thresholds())} if valid.truth.any() else {}

    def complete(self, metrics: Metrics, test: bool) -> Metrics:
        """Calibrate and fit the evidence if that is still to do, and add what `metrics` lacks."""
        graph = self.job.graph
        if not self.folder.calibrated:
            self.folder.write_calibration(calibrate(self._validator))
        calibration, metrics = self.folder.read_calibration(), dict(metrics)
        valid, rows = graph.aimed(graph.valid), graph.aimed(graph.test)
        if valid.truth.any() and "calibration" not in metrics:
            metrics["valid"] = self._kept(
                "alone", "valid", self._validator.report(valid, calibration)
            )
            given = calibration.thresholds is not None
            metrics["calibration"] = {"false_triples": "given" if given else "corruptions"}
        if test and rows.truth.any() and "test" not in metrics:
            metrics = self._with_test(metrics, rows, calibration)
        elif valid.truth.any() and "popularity" not in metrics:
            baseline = self._validator.of_popularity(valid)
            metrics["popularity"] = {"valid": self._kept("popularity", "valid", baseline)}
        if self.job.settings.evidence and _lacks_evidence(metrics):
            self._add_evidence(metrics, rows, calibration)
        for split in ("valid", "test") if self.job.paths else ():
            if split in metrics and "paths" not in metrics[split]:
                self._add_paths(metrics, split, calibration)
        self.folder.add_outcomes(self._outcomes)
        return metrics

    def _add_evidence(self, metrics: Metrics, rows: Split, alone: Calibration) -> None:
        """Where the evidence is not used, the figures with it are the model's."""
        began, evidence, graph = time.perf_counter(), None, self.job.graph
        if "evidence" not in metrics:
            figures = metrics.get("valid", {})
            evidence, record = fit_evidence(self.job, self.scorer, self._validator, alone, figures)
            if evidence:
                self.folder.write_evidence(evidence.arrays())
                figures = self._kept("evidence", "valid", record.pop("valid"))
            if figures:
                metrics["valid_with_evidence"] = dict(figures)
            metrics["evidence"] = record | {"seconds": 0.0}
        record = metrics["evidence"]
        if "test" in metrics and "test_with_evidence" not in metrics:
            metrics["test_with_evidence"] = dict(metrics["test"])
            if record["used"]:
                evidence = evidence or Evidence.read(self.folder, graph)
                judge = replace(self._tester, scorer=evidence.scorer(self.scorer, alone))
                measured = judge.report(rows, evidence.calibration)
                metrics["test_with_evidence"] = self._kept("evidence", "test", measured)
                record["test_errors"] = self._errors("evidence", judge, evidence.calibration, rows)
        record["seconds"] += time.perf_counter() - began

    def _add_paths(self, metrics: Metrics, split: str, calibration: Calibration) -> None:
        temperature = temperature_of(calibration.entities)
        figures = path_figures(self.folder, self.job.graph, self.scorer, split, temperature)
        metrics[split]["paths"] = figures["comp"]
        metrics.setdefault(f"{split}_with_evidence", {})["paths"] = figures["with_evidence"]
        for name in ("single", "popularity"):
            metrics.setdefault(name, {}).setdefault(split, {})["paths"] = figures[name]

    def _with_test(self, metrics: Metrics, rows: Split, calibration: Calibration) -> Metrics:
        judge = self._tester
        metrics["test"] = self._kept("alone", "test", judge.report(rows, calibration))
        baseline = self._kept("popularity", "test", judge.of_popularity(rows))
        metrics["popularity"] = metrics.get("popularity", {}) | {"test": baseline}
        if "calibration" in metrics:
            errors = self._errors("alone", judge, calibration, rows)
            metrics["calibration"] = metrics["calibration"] | {"test_errors": errors}
        return metrics

    def _errors(
        self, method: str, judge: Judge, calibration: Calibration, rows: Split
    ) -> dict[str, float]:
        bins = calibration_bins(judge, self.scorer, calibration, rows, self._validator.known)
        self._outcomes[method] |= bins
        return {name: calibration_error(own) for name, own in bins.items()}

    def _kept(self, method: str, split: str, measured: Measured) -> Metrics:
        self._outcomes.setdefault(method, {})[split] = measured.outcomes
        return measured.figures

    @cached_property
    def _validator(self) -> Judge:
        return Judge.for_validation(self.scorer, self.job.graph, self.job.settings)

    @cached_property
    def _tester(self) -> Judge:
        return Judge.for_test(self.scorer, self.job.graph, self.job.settings)


def _lacks_evidence(metrics: Metrics) -> bool:
    return "evidence" not in metrics or ("test" in metrics and "test_with_evidence" not in metrics)


def complete_stored(job: Job, folder: RunFolder, test: bool) -> None:
    """Add to a finished run what it was made without: all that a trial skips, or its test."""
    metrics = folder.read_metrics()
    lacks_test = test and "test" not in metrics
    if folder.refitted:
        if lacks_test and len(job.graph.test):
            say("The test split cannot be scored any more: the refit has learned it.")
    elif lacks_test or "calibration" not in metrics:
        job = replace(job, settings=folder.read_settings())  # a search's winner has its own
        conclusion = Conclusion(job, folder, ModelScorer(folder.read_model()))
        folder.write_metrics(conclusion.complete(metrics, test))
