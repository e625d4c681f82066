"""Runs that can be set side by side, because they were measured on the same rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.graph import Graph, Split
from experiments.own_models import class_name
from experiments.report.drawing import GREY, colour
from experiments.stored_run import StoredRun

POPULARITY, WITH_EVIDENCE = "popularity", " + evidence"
SPLIT_NAMES = {"valid": "validation", "test": "test"}
SHOWN_ANSWERS = 12


class Query(NamedTuple):
    start: int
    steps: Sequence[int]


@dataclass(frozen=True)
class Cohort:
    runs: dict[str, StoredRun]
    #: "test", or "valid" if that was not scored. None for runs without figures.
    split: str | None
    is_ranking: bool

    @property
    def graph(self) -> Graph:
        return next(iter(self.runs.values())).graph

    @property
    def data(self) -> str:
        config = next(iter(self.runs.values())).config
        return config["benchmark"] or Path(config["data"]).name or config["data"]

    @property
    def scope(self) -> str:
        """To follow a count of rows, if they are of some relations alone."""
        targets = self.graph.relations[list(self.graph.targets)]
        return f" of {', '.join(targets)} alone" if len(targets) else ""

    @property
    def metric(self) -> str:
        return "MRR" if self.is_ranking else "accuracy"

    @property
    def unit(self) -> str:
        return "questions" if self.is_ranking else "rows"

    @cached_property
    def rows(self) -> Split:
        rows = self.graph.aimed(getattr(self.graph, self.split or "train"))
        return rows[rows.truth] if self.is_ranking else rows

    @cached_property
    def cases(self) -> Ints:
        """The (subject, directed relation, answer) of each outcome."""
        triples = self.rows.triples
        return self.graph.both_directions(triples) if self.is_ranking else triples

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """A column of ranks, or of whether the verdict is right, for each method."""
        columns = {}
        for name, run in self.runs.items():
            stored = run.folder.read_outcomes()
            columns[name] = stored["alone"][str(self.split)]
            if run.has_evidence:
                columns[name + WITH_EVIDENCE] = stored["evidence"][str(self.split)]
        return pd.DataFrame(
            columns | {POPULARITY: stored[POPULARITY][str(self.split)]}, dtype=float
        )

    @cached_property
    def credits(self) -> pd.DataFrame:
        """What the `metric` is the mean of."""
        return 1 / self.outcomes if self.is_ranking else self.outcomes

    @property
    def colours(self) -> list[str]:
        """Of the methods."""
        return [*map(colour, range(self.outcomes.shape[1] - 1)), GREY]

    def answering(self, name: str) -> str:
        """The method by which a run answers its users."""
        return name + WITH_EVIDENCE * self.runs[name].has_evidence

    def typical_query(self) -> Query:
        """A question with about a dozen known answers, one of which is held out."""
        graph = self.graph
        asked = graph.both_directions(self.rows.facts)
        counts = graph.index(graph.rows).counts(asked[:, 0], asked[:, 1])
        is_inverse = asked[:, 1] >= len(graph.relations)
        distance = np.abs(np.log(counts / SHOWN_ANSWERS)) + is_inverse / 2
        subject, relation, _ = asked[np.argmin(distance + 9 * graph.untrained[asked[:, 0]])]
        return Query(int(subject), [int(relation)])


def cohorts_of(runs: Sequence[StoredRun]) -> list[Cohort]:
    groups: dict[tuple[str, str | None, bool], dict[str, StoredRun]] = defaultdict(dict)
    for name, run in zip(_names(runs), runs, strict=True):
        split = next((own for own in ("test", "valid") if own in run.metrics), None)
        if "calibration" not in run.metrics and split != "test":  # a trial of a search
            split = None
        is_ranking = split is None or "mrr" in run.metrics[split]
        groups[run.graph.checksum(), split, is_ranking][name] = run
    return [Cohort(own, *key[1:]) for key, own in groups.items()]


def _names(runs: Sequence[StoredRun]) -> list[str]:
    """By their models, or else their folders, or else their places."""
    folders = [run.folder.path.name for run in runs]
    for names in ([class_name(run.config["model"]) for run in runs], folders):
        if max(Counter([*names, POPULARITY]).values()) == 1:
            return names
    return [f"{place}: {name}" for place, name in enumerate(folders, 1)]
