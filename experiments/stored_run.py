"""A run's parts, each read from its folder when it is first needed."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from common.graph import Graph
from common.runtime import start_tensorflow
from common.settings import Task
from experiments.run_folder import RunFolder

if TYPE_CHECKING:
    from common.model import GraphModel
    from common.scoring import ModelScorer
    from experiments.knowledge import Knowledge


class StoredRun:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.has_evidence = folder, folder.has_evidence
        self.config: dict[str, Any] = folder.read_config()
        self.metrics: dict[str, Any] = folder.read_metrics() if folder.finished else {}

    @cached_property
    def model(self) -> GraphModel[Any]:
        return self.folder.read_model()

    @cached_property
    def graph(self) -> Graph:
        return self.folder.read_graph()

    @cached_property
    def learned(self) -> Graph:
        """The graph as the model has met it."""
        return self.graph.unsplit() if "refit" in self.metrics else self.graph

    def weighs_evidence(self, task: Task) -> bool:
        """Evidence serves only the task that it was fitted for."""
        return self.has_evidence and task == self.config["settings"]["task"]

    def knowledge(self, task: Task, evidence: bool = True) -> Knowledge:
        return self._with_evidence if evidence and self.weighs_evidence(task) else self.alone

    @cached_property
    def scorer(self) -> ModelScorer:
        start_tensorflow()
        from common.scoring import ModelScorer

        return ModelScorer(self.model)

    @cached_property
    def alone(self) -> Knowledge:
        start_tensorflow()
        from experiments.calibration import calibrate
        from experiments.evaluation import Judge
        from experiments.knowledge import Knowledge

        if self.folder.calibrated or "calibration" in self.metrics:
            calibration = self.folder.read_calibration()
        else:
            settings = self.folder.read_settings()
            calibration = calibrate(Judge.for_validation(self.scorer, self.graph, settings))
        return Knowledge(self.scorer, self.learned, calibration)

    @cached_property
    def _with_evidence(self) -> Knowledge:
        start_tensorflow()
        from experiments.evidence import Evidence

        evidence = Evidence.read(self.folder, self.learned)
        scorer = evidence.scorer(self.scorer, self.alone.calibration)
        return replace(self.alone, scorer=scorer, calibration=evidence.calibration)
