"""A finished run, ready for questions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.console import say
from common.errors import UserError, require_count, require_positive
from common.graph import COLUMNS, Graph
from common.reading.options import Format
from common.reading.tables import Source, name_of
from common.reading.triples import read_questions, read_triples
from common.runtime import start_tensorflow
from common.settings import Metrics
from common.storage import as_path
from experiments.run_folder import RunFolder
from experiments.stored_run import StoredRun
from kgkeras.embeddings import Neighbours
from kgkeras.exporting import export
from kgkeras.labels import Labels, Vocabularies
from kgkeras.measuring import measure, read_split
from kgkeras.problem_rows import encode_rows, with_problems
from kgkeras.rules import learned_rules, mined_rules

if TYPE_CHECKING:
    from common.model import GraphModel
    from kgkeras.path_queries import PathAnswerer
    from kgkeras.prediction import Predictor


class Run:
    """What `kgkeras.train` and `kgkeras.load` return. TensorFlow starts when first needed.

    An entity is given by its label or its name. A list of labels may also be a file of them.
    Methods that read a file take `columns`, `header`, `separator`, `encoding` and `sheet`.

    Attributes:
        path: the run folder.
        config: as in config.json.
        metrics: as in metrics.json. Empty for an interrupted run.
        has_evidence: whether its answers weigh the graph's evidence, or are the model's alone.
    """

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.path = replace(folder, path=folder.path.absolute()), folder.path
        self.stored = stored = StoredRun(self.folder)
        self.config, self.metrics = stored.config, stored.metrics
        self.has_evidence, self._predictors = stored.has_evidence, dict[bool, "Predictor"]()
        if not self.metrics:
            say(f"The run in {self.path} has not finished. This is its best model so far.")
        elif self.config["refit"] and (not folder.refitted or folder.refit_checkpoint.exists()):
            say(f"The refit in {self.path} has not finished. Repeat its command with --resume.")

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def model(self) -> GraphModel[Any]:
        """The keras.Model. It takes the ids of `graph`."""
        return self.stored.model

    @property
    def graph(self) -> Graph:
        """The vocabularies, and the splits on which the run was measured."""
        return self.stored.graph

    @property
    def learns_rules(self) -> bool:
        return self.folder.read_entry().learns_rules

    def predict(
        self,
        head: str | None = None,
        relation: str | None = None,
        tail: str | None = None,
        *,
        top: int | None = 10,
        include_known: bool = False,
        candidates: Labels | None = None,
        queries: Source | None = None,
        evidence: bool = True,
        explain: bool = False,
        **layout: Any,
    ) -> pd.DataFrame:
        """Given two of head, relation and tail, or a table of such `queries`, rank the third.

        Returns the `top` best (all for None) as head, relation, tail, score, probability and known.
        Facts of every split are known, and like triples marked false are hidden unless
        `include_known`. `candidates` limits the answers, and changes no probability.
        Without `evidence`, the model ranks alone. `explain` adds each answer's `reasons`.
        """
        require_positive(top=top)
        check_explain(explain, evidence)
        typed, layout_given = (head, relation, tail), Format.of(layout)
        if sum(label is not None for label in typed) != (2 if queries is None else 0):
            raise UserError("Give two of head, relation and tail, or else a file of queries.")
        if queries is None:
            pairs = zip(COLUMNS, typed, strict=True)
            ids = [-1 if label is None else self._find(role, label) for role, label in pairs]
            among = self._candidates(candidates, np.array([ids]))
            ranked = self.predictor(evidence).rank(
                np.array([ids]), top, include_known, among, explain
            )
            return ranked.reset_index(drop=True)
        rows = read_questions(queries, layout_given)
        asked, problems = encode_rows(self.vocabularies, rows, name_of(queries))
        sound = (problems == "").to_numpy()
        among = self._candidates(candidates, asked[sound])
        ranked = self.predictor(evidence).rank(asked[sound], top, include_known, among, explain)
        ranked.index = rows.index[sound][ranked.index]
        table = with_problems(ranked, rows[~sound], problems[~sound])
        return table.rename_axis("query").reset_index()

    def score(
        self,
        triples: Source | None = None,
        *,
        top: int | None = 20,
        evidence: bool = True,
        **layout: Any,
    ) -> pd.DataFrame:
        """The score, plausibility and verdict of each claimed triple, in their order.

        A row with an unknown label gets a `problem` instead. Without `triples`, this lists the
        `top` least plausible of the graph's own facts, by the model alone. Only a classification
        run judges by `evidence`.
        """
        require_positive(top=top)
        if triples is None:
            start_tensorflow()
            from kgkeras.claims import least_plausible

            return least_plausible(self.stored.alone, top)
        read = read_triples(triples, Format.of(layout), with_truth=False)
        rows = read.rows[COLUMNS].astype("str")
        ids, problems = encode_rows(self.vocabularies, read.rows, read.source)
        sound = (problems == "").to_numpy()
        start_tensorflow()
        from kgkeras.claims import judge_claims

        judged = judge_claims(self.stored.knowledge("classification", evidence), ids[sound])
        judged = pd.concat([rows[sound], judged.set_axis(rows.index[sound])], axis=1)
        return with_problems(judged, rows[~sound], problems[~sound]).reset_index(drop=True)

    def complete(
        self,
        relation: Labels | None = None,
        *,
        heads: Labels | None = None,
        tails: Labels | None = None,
        top: int = 100,
        questions: int | None = None,
        evidence: bool = True,
        explain: bool = False,
    ) -> pd.DataFrame:
        """The `top` likeliest new facts: of the target relations or all, unless some are given.

        They are ordered by `priority`, which is comparable across heads and relations. On a large
        graph only the `questions` likeliest to lack an answer are asked: some minutes' worth.
        """
        require_count(top=top)
        require_positive(questions=questions)
        check_explain(explain, evidence)
        relations, of_heads, of_tails = [
            None if labels is None else self.vocabularies.of(role).find_all(labels)
            for role, labels in (("relation", relation), ("head", heads), ("tail", tails))
        ]
        start_tensorflow()
        from kgkeras.new_facts import likeliest_facts

        knowledge = self.stored.knowledge("ranking", evidence)
        return likeliest_facts(knowledge, top, relations, of_heads, of_tails, questions, explain)

    def query(
        self,
        start: str,
        relations: str | Sequence[str],
        *,
        top: int | None = 20,
        proved: bool = True,
    ) -> pd.DataFrame:
        """What `relations` lead to from `start`. "^relation" walks backwards.

        Returns answer, proved, weight, path (its entities) and guessed (the numbers of its steps
        that are no known facts). The answers that known facts prove come first, unless `proved` is
        false, and predicted ones fill up the `top`.
        """
        require_positive(top=top)
        steps = self.vocabularies.steps(relations)
        source, answerer = self._find("entity", start), self.path_answerer
        return answerer.table(answerer.answer(source, steps, top, proved))

    def reconstruction(self, start: str, relations: str | Sequence[str]) -> pd.DataFrame:
        """For each prefix of a path, how well SINGLE's and COMP's vectors rank its answers."""
        if not self.config["paths"]:
            raise UserError("Reconstruction needs a run that was trained with --paths.")
        steps = self.vocabularies.steps(relations)
        source = self._find("entity", start)
        start_tensorflow()
        from experiments.reconstruction import reconstruction

        return reconstruction(self.stored, source, steps)

    def rules(
        self, relation: Labels | None = None, *, top: int = 5, mined: bool = False
    ) -> pd.DataFrame:
        """The `top` rules for each relation, or for some: relation, rule, confidence and support.

        A model that learns rules lists its own, with their weight, unless `mined`. As in `query`,
        "^relation" is a step backwards, and in the first column a question for the head.
        """
        require_count(top=top)
        chosen = None if relation is None else self.vocabularies.of("relation").find_all(relation)
        if not mined and self.learns_rules:
            return learned_rules(self.model, self.stored.learned, chosen, top)
        return mined_rules(self.folder, self.stored.learned, chosen, top)

    def similar(self, entity: str, *, top: int | None = 10) -> pd.DataFrame:
        """The entities whose vectors have the largest cosine with this one's."""
        require_positive(top=top)
        found = self._find("entity", entity)
        return self.neighbours.table(found, top)

    def embeddings(self, *, relations: bool = False) -> pd.DataFrame:
        """One vector for each entity, or relation, indexed by label."""
        model, labels = self.model, self.graph.relations if relations else self.graph.entities
        if not (relations or model.table.has_vectors):
            raise UserError(f"{self.config['model']} has no entity vectors. Try kgkeras rules.")
        vectors = model.relation_embeddings() if relations else model.table.all_vectors()
        if vectors is None:
            raise UserError(f"{self.config['model']} has no vector for each relation.")
        width = None if relations else model.architecture.dim  # further columns are a bias
        return pd.DataFrame(vectors.numpy()[:, :width], labels.rename("label"))

    def export(
        self,
        out: str | Path,
        format: str | None = None,
        *,
        relations: bool = False,
        overwrite: bool = False,
    ) -> None:
        """Write embeddings as numpy, tsv, csv, parquet or word2vec, or a savedmodel."""
        export(self, as_path(out), format, relations, overwrite)

    def evaluate(
        self,
        triples: Source | None = None,
        *,
        completion: bool = False,
        evidence: bool = True,
        **layout: Any,
    ) -> Metrics:
        """Metrics on the run's test split, or on other triples over the same labels.

        They are with the run's evidence, unless `evidence` is false. Those of paths are of the
        vectors alone. With `completion`, also the share of the triples among the first 100 and
        1,000 of `complete`.
        """
        given = None
        if triples is not None:
            given = read_split(triples, Format.of(layout), self.vocabularies)
        return measure(self.stored, given, completion, evidence)

    def _find(self, role: str, label: str) -> int:
        found = self.vocabularies.of(role).find(label)
        graph = self.stored.learned
        if (graph.untrained_relations if role == "relation" else graph.untrained)[found]:
            say(f"{label!r} is in no training fact, so the model can only guess about it.")
        return found

    def _candidates(self, labels: Labels | None, asked: Ints) -> Ints | None:
        if labels is None:
            return None
        if len(set(for_relation := asked[:, 1] < 0)) > 1:
            raise UserError("With candidates, ask for entities or for relations, not for both.")
        return self.vocabularies.of("relation" if for_relation.any() else "entity").find_all(labels)

    @cached_property
    def vocabularies(self) -> Vocabularies:
        return Vocabularies(self.graph)

    @cached_property
    def neighbours(self) -> Neighbours:
        vectors = self.model.comparable(self.embeddings().to_numpy())
        return Neighbours(np.ascontiguousarray(vectors), self.stored.learned)

    def predictor(self, evidence: bool) -> Predictor:
        if evidence not in self._predictors:
            start_tensorflow()
            from kgkeras.prediction import Predictor

            self._predictors[evidence] = Predictor(self.stored.knowledge("ranking", evidence))
        return self._predictors[evidence]

    @cached_property
    def path_answerer(self) -> PathAnswerer:
        start_tensorflow()
        from kgkeras.path_queries import PathAnswerer

        return PathAnswerer(self.stored.alone, self.stored.scorer if self.config["paths"] else None)


def check_explain(explain: bool, evidence: bool) -> None:
    if explain and not evidence:
        raise UserError("Reasons come from the evidence: leave out --noevidence or --explain.")
