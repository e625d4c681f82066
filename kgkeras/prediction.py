"""Ranking the missing third of triples."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from common.arrays import Bools, Floats, Ints, turns_within
from common.console import say
from common.graph import invert
from common.probability import Probability
from common.questions import EntityQuestions, Questions, RelationQuestions, blocks
from experiments.knowledge import Knowledge

if TYPE_CHECKING:
    from kgkeras.explanations import Explainer

HEAD, RELATION, TAIL = range(3)


class Ranked(NamedTuple):
    """Answers to several questions, each question's best first."""

    questions: Ints
    answers: Ints
    scores: Floats
    probabilities: Floats
    known: Bools


class _Ranker:
    """For one kind of question."""

    def __init__(self, questions: Questions, fitted: Floats | None, knowledge: Knowledge) -> None:
        graph, self._questions = knowledge.graph, questions
        self._probability = None if fitted is None else Probability(fitted)
        # Test facts are hidden only afterwards, so that no probability depends on them.
        self._given = questions.index((graph.train + graph.valid).facts)
        self._tested = questions.index(graph.test.facts)
        self._refuted = questions.index(knowledge.false_triples)

    def rank(self, asked: Ints, top: int, with_known: bool, among: Ints | None) -> Iterator[Ranked]:
        questions, probability = self._questions, self._probability
        for number, block in enumerate(blocks(questions, asked, self._given, "predicting")):
            spare = (
                self._tested.counts(*block.asked.T) + self._refuted.counts(*block.asked.T)
            ).max()
            temperature = probability.temperature if probability else 1.0
            found = block.best(top + int(spare), temperature, among, with_known)
            given = np.isnan(found.log_shares)
            known = given | self._tested.contains(found.rows)
            shown = np.flatnonzero(with_known | ~(known | self._refuted.contains(found.rows)))
            shown = shown[turns_within(found.places[shown]) < top]
            found, chances = found.only(shown), np.full(len(shown), np.nan)
            if probability:
                chances = np.where(given[shown], 0, probability(found))
            numbers = found.places + number * questions.per_block
            yield Ranked(numbers, found.rows[:, 2], found.scores, chances, known[shown])


class Predictor:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._graph = knowledge, knowledge.graph

    def rank(
        self, asked: Ints, top: int | None, include_known: bool, among: Ints | None, explain: bool
    ) -> pd.DataFrame:
        """Answers to rows of ids [n, 3] with one -1 each, indexed by the place of their row."""
        found, triples = self.answer(asked, top, include_known, among)
        missing = asked.argmin(axis=1)[found.questions]
        table = self._table(found, triples, missing)
        return table.assign(reasons=self.reasons(triples, missing)) if explain else table

    def answer(
        self, asked: Ints, top: int | None, include_known: bool, among: Ints | None
    ) -> tuple[Ranked, Ints]:
        """The same in ids, with the triples that the answers make."""
        graph, missing = self._graph, asked.argmin(axis=1)
        none, nothing = np.zeros(0, int), np.zeros(0, np.float32)
        parts = [Ranked(none, none, nothing, nothing, np.zeros(0, bool))]
        most = top or len(graph.entities) + len(graph.relations)
        for of_relations in np.unique(missing == RELATION):
            rows = np.flatnonzero((missing == RELATION) == of_relations)
            if of_relations:
                ranker, pairs = self._of_relations, asked[rows][:, [HEAD, TAIL]]
            else:
                ranker, pairs = self._of_entities, self._directed(asked, missing)[rows, :2]
            for part in ranker.rank(pairs, most, include_known, among):
                parts.append(part._replace(questions=rows[part.questions]))
        joined = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(joined[0], kind="stable")
        found = Ranked(*(column[order] for column in joined))
        triples = asked[found.questions]
        triples[np.arange(len(triples)), missing[found.questions]] = found.answers
        return found, triples

    def reasons(self, triples: Ints, missing: Ints) -> list[list[Any]]:
        if not (of_entities := missing != RELATION).all():
            say("Relations are ranked by the model alone, so those answers have no reasons.")
        reasons = iter(self._explainer.explain(self._directed(triples, missing)[of_entities]))
        return [next(reasons) if own else [] for own in of_entities]

    def _directed(self, triples: Ints, missing: Ints) -> Ints:
        """With what was asked for as the tail."""
        turned = invert(triples, len(self._graph.relations))
        return np.where(missing[:, None] == HEAD, turned, triples)

    def _table(self, found: Ranked, triples: Ints, missing: Ints) -> pd.DataFrame:
        graph = self._graph
        columns = {
            **graph.labels(triples),
            "score": found.scores,
            "probability": found.probabilities,
            "known": found.known,
            **self._knowledge.flags(triples),
        }
        if graph.names is not None and (is_entity := missing != RELATION).any():
            names = graph.names[found.answers * is_entity]
            columns["name"] = names if is_entity.all() else names.where(is_entity, "")
        return pd.DataFrame(columns, found.questions)

    @cached_property
    def _explainer(self) -> Explainer:
        from kgkeras.explanations import Explainer  # which brings numba

        return Explainer(self._knowledge)

    @cached_property
    def _of_entities(self) -> _Ranker:
        own = self._knowledge
        return _Ranker(EntityQuestions(own.scorer, own.graph), own.calibration.entities, own)

    @cached_property
    def _of_relations(self) -> _Ranker:
        own = self._knowledge
        return _Ranker(RelationQuestions(own.scorer, own.graph), own.calibration.relations, own)
