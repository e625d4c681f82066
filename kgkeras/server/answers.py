"""A run's answers, in the API's form."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from common.arrays import largest_among, turns_within
from common.errors import UserError
from common.graph import COLUMNS
from common.questions import FEW_QUESTIONS
from kgkeras.claims import claim_figures
from kgkeras.labels import as_typed
from kgkeras.prediction import HEAD, RELATION, Ranked
from kgkeras.run import Run, check_explain
from kgkeras.server import schemas
from kgkeras.server.directory import Directory

EXAMPLES = 8


class Options(NamedTuple):
    evidence: bool
    include_known: bool
    explain: bool


class Question(NamedTuple):
    #: Of head, relation and tail, with -1 for the one that is asked for.
    ids: list[int]
    top: int
    #: Questions with the same options can be answered together.
    options: Options


class Answerer:
    def __init__(self, run: Run) -> None:
        self._run, self._labels, self._graph = run, run.vocabularies, run.stored.learned
        self.directory = Directory(self._graph, run.stored.alone.known)
        self._relations = self._graph.relations.tolist()

    def warm_ups(self) -> list[Callable[[], object]]:
        """A call of each kind. XLA compiles each size of a block when it first meets it."""
        subject, relation, answer = self._graph.train.facts[0].tolist()
        head, tail = (self.directory.entity(own).label for own in (subject, answer))
        label, ids = self._relations[relation], [subject, relation, -1]
        # Labels need not be within a request's limits.
        claim = schemas.Triple.model_construct(head=head, relation=label, tail=tail)
        path = schemas.PathRequest.model_construct(start=head, relations=[label] * 2)
        blocks = [[Question(ids, 10, Options(True, False, n == 1))] * n for n in FEW_QUESTIONS]
        return [
            *(partial(self.predict, block) for block in blocks),
            partial(self.score, schemas.ScoreRequest.model_construct(triples=[claim])),
            partial(self.follow, path),
            *[partial(self.similar, head, 1)] * self._run.model.table.has_vectors,
        ]

    def about(self) -> schemas.About:
        config, metrics, degrees = self._run.config, self._run.metrics, self.directory.degrees
        test = metrics.get("test", {}) | metrics.get("test_with_evidence", {})
        examples = largest_among(degrees.astype(float), np.arange(len(degrees)), EXAMPLES)
        return schemas.About(
            data=Path(config["data"]).name,
            model=config["model"],
            entities=len(degrees),
            facts=len(pd.DataFrame(self._graph.rows.facts).drop_duplicates()),
            relations=self._relations,
            explains=self._run.stored.weighs_evidence("ranking"),
            test=test,
            targets=[self._relations[own] for own in self._graph.targets],
            examples=[*map(self.directory.entity, examples)],
        )

    def profile(self, entity: str) -> schemas.Profile:
        return self.directory.profile(self._labels.entities.find(entity))

    def question(self, asked: schemas.PredictRequest) -> Question:
        check_explain(asked.explain, asked.evidence)
        given = {role: getattr(asked, role) for role in COLUMNS}
        if sum(label is not None for label in given.values()) != 2:
            raise UserError("Give two of head, relation and tail.")
        ids = [self._labels.of(role).find(own) if own else -1 for role, own in given.items()]
        return Question(ids, asked.top, Options(asked.evidence, asked.include_known, asked.explain))

    def predict(self, questions: Sequence[Question]) -> list[list[schemas.Prediction]]:
        """For questions with the same options."""
        evidence, include_known, explain = questions[0].options
        predictor = self._run.predictor(evidence)
        asked, tops = np.array([own.ids for own in questions]), [own.top for own in questions]
        found, triples = predictor.answer(asked, max(tops), include_known, None)
        kept = turns_within(found.questions) < np.take(tops, found.questions)
        found, triples = Ranked._make(part[kept] for part in found), triples[kept]
        missing = asked.argmin(1)[found.questions]
        reasons = predictor.reasons(triples, missing) if explain else [None] * len(triples)
        untrained = self._run.stored.alone.untrained(triples)
        answers: list[list[schemas.Prediction]] = [[] for _ in questions]
        columns: Any = (triples, missing, found.questions, found.scores, found.probabilities)
        rows = zip(
            *(own.tolist() for own in (*columns, found.known, untrained)), reasons, strict=True
        )
        for (head, relation, tail), role, number, score, chance, known, unseen, why in rows:
            ends, label = [*map(self.directory.entity, (head, tail))], self._relations[relation]
            answer, given = ends if role == HEAD else ends[::-1]
            prediction = schemas.Prediction(
                head=ends[0].label,
                relation=label,
                tail=ends[1].label,
                name=label if role == RELATION else answer.name,
                score=score,
                probability=None if np.isnan(chance) else chance,
                known=known,
                untrained=unseen,
                reasons=why and [self._reason(given.label, own) for own in why],
            )
            answers[number].append(prediction)
        return answers

    def score(self, asked: schemas.ScoreRequest) -> list[schemas.Verdict]:
        found = [
            self._labels.of(role).look_up([as_typed(getattr(own, role)) for own in asked.triples])
            for role in COLUMNS
        ]
        ids = np.stack([own for own, _ in found], axis=1)
        sound = ids.min(axis=1) >= 0
        knowledge = self._run.stored.knowledge("classification", asked.evidence)
        columns = claim_figures(knowledge, ids[sound])
        rows = zip(*(own.tolist() for own in columns.values()), strict=True)
        verdicts = []
        for place, triple in enumerate(asked.triples):
            if sound[place]:
                figures = {k: x for k, x in zip(columns, next(rows), strict=True) if pd.notna(x)}
            else:
                problems = (own[place] for _, own in found)
                figures = {"problem": next(filter(None, problems), "A blank label.")}
            verdicts.append(schemas.Verdict(**dict(triple), **figures))
        return verdicts

    def follow(self, asked: schemas.PathRequest) -> list[schemas.PathAnswer]:
        relations = self._labels.steps(asked.relations)
        start = self._labels.entities.find(asked.start)
        found = self._run.path_answerer.answer(start, relations, asked.top, asked.proved)
        directions, answers = [dict(self.directory.direction(own)) for own in relations], []
        for proved, weight, path, guessed in zip(*(own.tolist() for own in found), strict=True):
            steps = [
                schemas.Step(**own, entity=self.directory.entity(entity), guessed=is_guessed)
                for own, entity, is_guessed in zip(directions, path[1:], guessed, strict=True)
            ]
            end = dict(steps[-1].entity)
            answers.append(schemas.PathAnswer(**end, proved=proved, weight=weight, steps=steps))
        return answers

    def similar(self, entity: str, top: int) -> list[schemas.Neighbour]:
        others, cosines = self._run.neighbours.nearest(self._labels.entities.find(entity), top)
        pairs = zip(map(self.directory.entity, others), cosines.tolist(), strict=True)
        return [schemas.Neighbour(**dict(own), similarity=cosine) for own, cosine in pairs]

    def _reason(self, here: str, reason: dict[str, Any]) -> schemas.Reason:
        steps = []
        for head, relation, tail in reason["facts"]:
            backwards, here = (True, head) if head != here else (False, tail)
            entity = self.directory.entity(self._labels.entities.find(here))
            steps.append(schemas.Step(relation=relation, backwards=backwards, entity=entity))
        return schemas.Reason(**reason, steps=steps)
