"""A run's answers, in the API's form."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from common.arrays import largest_among
from common.errors import UserError
from common.graph import COLUMNS
from common.questions import FEW_QUESTIONS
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

    def warm_up(self) -> None:
        """XLA compiles each size of a block when it first meets it."""
        subject, relation, answer = self._graph.train.facts[0].tolist()
        for count in FEW_QUESTIONS:
            options = Options(True, False, explain=count == 1)
            self.predict([Question([subject, relation, -1], 10, options)] * count)
        head, tail = (self.directory.entity(own).label for own in (subject, answer))
        # Labels need not be within a request's limits.
        claim = schemas.Triple.model_construct(
            head=head, relation=self._relations[relation], tail=tail
        )
        self.score(schemas.ScoreRequest.model_construct(triples=[claim]))
        self.follow(schemas.PathRequest.model_construct(start=head, relations=[claim.relation] * 2))
        if self._run.model.table.has_vectors:
            self.similar(head, 1)

    def about(self) -> schemas.About:
        config, metrics, degrees = self._run.config, self._run.metrics, self.directory.degrees
        test = metrics.get("test_with_evidence", metrics.get("test", {}))
        examples = largest_among(degrees.astype(float), np.arange(len(degrees)), EXAMPLES)
        return schemas.About(
            data=Path(config["data"]).name,
            model=config["model"],
            entities=len(degrees),
            facts=len(pd.DataFrame(self._graph.rows.facts).drop_duplicates()),
            relations=self._relations,
            explains=self._run.stored.weighs_evidence("ranking"),
            test=test,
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
        places = np.arange(len(triples)) - np.searchsorted(found.questions, found.questions)
        kept = places < np.take(tops, found.questions)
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
        rows = pd.DataFrame(map(dict, asked.triples), dtype="str")
        ids, problems = self._labels.encode(rows.apply(_as_typed))
        sound = np.min(ids, axis=1) >= 0
        judged = self._run.judged(ids[sound], asked.evidence).astype(object)
        verdicts = iter(judged.where(judged.notna(), None).to_dict("records"))
        return [
            schemas.Verdict(
                **dict(triple), **(next(verdicts) if fit else {"problem": why or "A blank label."})
            )
            for triple, fit, why in zip(asked.triples, sound, problems, strict=True)
        ]

    def follow(self, asked: schemas.PathRequest) -> list[schemas.PathAnswer]:
        directions = [*map(self.directory.direction, self._labels.steps(asked.relations))]
        table = self._run.query(asked.start, asked.relations, top=asked.top, proved=asked.proved)
        answers = []
        columns = (table[name].tolist() for name in ("proved", "weight", "path", "guessed"))
        for proved, weight, path, guessed in zip(*columns, strict=True):
            steps = [
                schemas.Step(**dict(own), entity=self._entity(path[i]), guessed=i in guessed)
                for i, own in enumerate(directions, 1)
            ]
            end = dict(steps[-1].entity)
            answers.append(schemas.PathAnswer(**end, proved=proved, weight=weight, steps=steps))
        return answers

    def similar(self, entity: str, top: int) -> list[schemas.Neighbour]:
        table = self._run.similar(entity, top=top)
        pairs = zip(table["entity"].tolist(), table["similarity"].tolist(), strict=True)
        return [schemas.Neighbour(**dict(self._entity(own)), similarity=x) for own, x in pairs]

    def _reason(self, here: str, reason: dict[str, Any]) -> schemas.Reason:
        steps = []
        for head, relation, tail in reason["facts"]:
            backwards, here = (True, head) if head != here else (False, tail)
            entity = self._entity(here)
            steps.append(schemas.Step(relation=relation, backwards=backwards, entity=entity))
        return schemas.Reason(**reason, steps=steps)

    def _entity(self, label: str) -> schemas.Entity:
        return self.directory.entity(self._graph.entities.get_loc(label))


def _as_typed(texts: pd.Series) -> pd.Series:
    return texts.str.strip().str.normalize("NFC")
