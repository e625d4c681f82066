"""A finished run, ready for questions."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from common.console import say
from common.errors import UserError
from common.graph import COLUMNS, Graph
from common.lazy import resolve
from experiments.run_folder import RunFolder
from kgkeras.labels import find_label, read_split
from kgkeras.summary import warn_of_training_facts

if TYPE_CHECKING:
    from common.model import GraphModel
    from kgkeras.prediction import Predictor


class Run:
    """What `kgkeras.train` and `kgkeras.load` return. TensorFlow starts when first needed.

    Attributes:
        path: the run folder.
        config: as in config.json.
        metrics: as in metrics.json. Empty for an interrupted run.
    """

    def __init__(self, folder: RunFolder) -> None:
        self._folder, self.path = RunFolder(folder.path.absolute()), folder.path
        self.config: dict[str, Any] = folder.read_json("config.json")
        self.metrics: dict[str, Any] = folder.read_json("metrics.json") if folder.finished else {}
        if not self.metrics:
            say(f"The run in {self.path} has not finished. This is its best model so far.")

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @cached_property
    def model(self) -> "GraphModel[Any]":
        """The keras.Model. It takes the ids of `graph`."""
        return self._folder.read_model()

    @cached_property
    def graph(self) -> Graph:
        """The vocabularies and the splits."""
        return self._folder.read_graph()

    def predict(
        self,
        head: str | None = None,
        relation: str | None = None,
        tail: str | None = None,
        *,
        top: int | None = 10,
        include_known: bool = False,
    ) -> pd.DataFrame:
        """Given two of head, relation and tail, rank the third.

        Returns the `top` best (all for None) as head, relation, tail, score, probability and known,
        and the answer's name where the data has names. Facts of every split are known, and hidden
        unless `include_known`.
        """
        typed = zip(COLUMNS, (head, relation, tail), strict=True)
        given = {role: label for role, label in typed if label is not None}
        if len(given) != 2:
            raise UserError("Give two of head, relation and tail, and the third is predicted.")
        if top is not None and top < 1:
            raise UserError(f"top must be at least 1, not {top}.")
        ids = {role: self._find(role, label) for role, label in given.items()}
        return self._predictor.rank(ids, top, include_known)

    def evaluate(self, triples: str | Path | pd.DataFrame | None = None) -> dict[str, Any]:
        """Metrics on the run's test split, or on other triples over the same labels."""
        graph, rows = self.graph, self.graph.test
        if triples is not None:
            rows = read_split(
                triples if isinstance(triples, pd.DataFrame) else Path(triples), graph
            )
        if not rows.truth.any():
            raise UserError("There are no true triples to evaluate. Give a file that has some.")
        warn_of_training_facts(graph, {"these": rows})
        settings, predictor = self._folder.read_settings(), self._predictor
        thresholds = predictor.calibration.thresholds
        if thresholds is None and not rows.truth.all():
            say("This run was judged by ranking, so the false triples are left out.")
        judges = resolve("experiments.evaluation:Judge")
        judge = judges.for_test(predictor.scorer, graph, settings, rows)
        return judge.measure(rows, thresholds)

    def _find(self, role: str, label: str) -> int:
        if role == "relation":
            return find_label(role, label, self.graph.relations)
        entity = find_label("entity", label, self.graph.entities, self.graph.names)
        if entity >= self.graph.trained_entities:
            say(f"{label!r} is in no training fact, so these answers are guesses.")
        return entity

    @cached_property
    def _predictor(self) -> "Predictor":
        graph, scorer = self.graph, resolve("common.scoring:ModelScorer")(self.model)
        if self.metrics:
            calibration = self._folder.read_calibration()
        else:
            judges, settings = resolve("experiments.evaluation:Judge"), self._folder.read_settings()
            calibration = judges.for_validation(scorer, graph, settings).calibrate()
        known = graph.index(graph.train, graph.valid, graph.test)
        return resolve("kgkeras.prediction:Predictor")(scorer, graph, known, calibration)
