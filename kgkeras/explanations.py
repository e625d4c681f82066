"""The reasons for answers, by label and in words."""

from typing import Any

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.console import counted, say
from common.progress import tracked
from common.questions import EntityQuestions
from experiments.knowledge import Knowledge
from kgkeras.labels import chain_text
from paths_tf.evidence.reasons import Reason, reasons_for
from paths_tf.evidence.reranker import Reranker

Explanation = dict[str, Any]


class Explainer:
    def __init__(self, knowledge: Knowledge) -> None:
        self._graph, self._scorer = knowledge.graph, knowledge.scorer
        self._relations = self._graph.directed_labels
        self._labels = self._graph.entities.tolist()
        self._names = self._graph.entity_text.tolist()

    def explain(self, rows: Ints) -> list[list[Explanation]]:
        """For rows of (subject, directed relation, answer).

        Evidence has no part in the score of an answer that is off its shortlist, so that has none.
        """
        found: list[list[Explanation]] = [[] for _ in rows]
        if not isinstance(self._scorer, Reranker):
            say("This run ranks by the model alone, so its answers have no reasons.")
            return found
        grounds = self._scorer.shortlister.grounds
        questions = EntityQuestions(self._scorer, self._graph)
        asked, question_of = np.unique(rows[:, :2], return_inverse=True, axis=0)
        answering = pd.Series(question_of).groupby(question_of).indices
        for first in tracked(range(0, len(asked), questions.per_block), "explaining"):
            block = asked[first : first + questions.per_block]
            shortlists = self._scorer.shortlisted(questions.padded(block))
            for number, (subject, relation) in enumerate(block.tolist()):
                own = answering[first + number]
                own = own[np.isin(rows[own, 2], shortlists[number])]
                every = reasons_for(grounds, subject, relation, rows[own, 2])
                for place, reasons in zip(own, every, strict=True):
                    found[place] = [self._in_words(reason, relation) for reason in reasons]
        return found

    def _in_words(self, reason: Reason, relation: int) -> Explanation:
        count = len(self._graph.relations)
        rule, entities, steps = self._rule(reason, relation), reason.entities, reason.steps
        facts, path = [], self._names[entities[0]]
        for start, step, end in zip(entities, steps, entities[1:], strict=False):
            forward, label = step < count, self._relations[step % count]
            head, tail = (start, end) if forward else (end, start)
            facts.append([self._labels[head], label, self._labels[tail]])
            path += (f" -{label}-> " if forward else f" <-{label}- ") + self._names[end]
        confidence = reason.hits / reason.cases
        share = f"{confidence:.0%}" if confidence >= 0.01 else f"{confidence:.2%}"
        return {
            "rule": f"{rule} in {share} of {counted(reason.cases, 'case')}",
            "confidence": confidence,
            "support": reason.cases,
            "path": path,
            "facts": facts,
        }

    def _rule(self, reason: Reason, relation: int) -> str:
        steps, relations = reason.steps, self._relations
        names = [self._names[entity] for entity in reason.entities]
        if reason.kind == "peer":
            return f"{relations[steps[0]]} {names[1]} implies {relations[relation]} {names[3]}"
        if reason.kind == "trait":
            inverse = relations[relation - len(self._graph.relations)]
            return f"{relations[steps[1]]} {names[2]} implies {inverse} {names[0]}"
        return f"{chain_text(steps, relations)} implies {relations[relation]}"
