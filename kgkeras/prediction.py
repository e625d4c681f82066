"""Ranking the missing third of a triple."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from common.calibration import probabilities
from common.candidates import entity_candidates, relation_candidates
from common.graph import COLUMNS, Graph
from common.index import AnswerIndex
from common.scoring import Scorer
from experiments.run_folder import Calibration


@dataclass(frozen=True)
class Predictor:
    scorer: Scorer
    graph: Graph
    known: AnswerIndex
    calibration: Calibration

    def rank(self, given: dict[str, int], top: int | None, include_known: bool) -> pd.DataFrame:
        """The best values for the one of head, relation and tail whose id is not `given`."""
        graph, relations = self.graph, len(self.graph.relations)
        (missing,) = set(COLUMNS) - set(given)
        ids = {role: np.array([value]) for role, value in given.items()}
        if missing == "relation":
            found = relation_candidates(
                self.scorer, ids["head"], ids["tail"], relations, self.known
            )
            temperature = self.calibration.relation_temperature
        else:
            subject = ids["head" if missing == "tail" else "tail"]
            asked = ids["relation"] + relations * (missing == "head")
            found = entity_candidates(self.scorer, subject, asked, self.known)
            temperature = self.calibration.entity_temperature

        scores, known = found.scores[0], found.known[0]
        shown = np.flatnonzero(~known | include_known)
        if top and top < len(shown):
            shown = shown[scores[shown] >= np.partition(scores[shown], -top)[-top]]
        shown = shown[np.argsort(-scores[shown], kind="stable")][:top]

        ids = {role: np.repeat(value, len(shown)) for role, value in ids.items()} | {missing: shown}
        vocabularies = zip(COLUMNS, (graph.entities, graph.relations, graph.entities), strict=True)
        frame = {role: labels[ids[role]] for role, labels in vocabularies} | {
            "score": scores[shown],
            "probability": probabilities(found, temperature)[shown] if temperature else np.nan,
            "known": known[shown],
        }
        if graph.names is not None and missing != "relation":
            frame["name"] = graph.names[shown]
        return pd.DataFrame(frame)
