"""The likeliest new facts of a whole graph, on one scale for all questions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from common.arrays import Bools, Floats, Ints, random_stream
from common.console import say
from common.gaps import Gaps
from common.index import AnswerIndex, query_keys
from common.logistic import fit_logistic
from common.probability import judged_answers, sample_questions, share_features
from common.questions import Answers, EntityQuestions, blocks

FITTED_TOP, LEAST_TOP = 10, 32
# For a feature of unit variance. A few dozen validation facts must not overrule the counts.
STIFFNESS = 5.0
# For each end's features. Questions that are unlikely to lack an answer are seldom drawn, so a
# free fit could favour them.
LEAST_SLOPES = (-0.7, -np.inf, 0, 0, -np.inf, -np.inf)


class Completions(NamedTuple):
    answers: Answers
    #: (head, relation, tail), whichever way round they were asked.
    triples: Ints
    priorities: Floats

    def only(self, chosen: Ints) -> Completions:
        return Completions(self.answers.only(chosen), self.triples[chosen], self.priorities[chosen])


class Completer:
    """Weighs the model's answers by how likely both ends are to lack such a fact.

    Args:
        given: the facts that are no candidates, and so shape the probabilities.
        known: those and any others that the graph has. Only their counts are used.
        temperature: of the softmax over a question's answers.
    """

    def __init__(
        self, questions: EntityQuestions, given: AnswerIndex, known: AnswerIndex, temperature: float
    ) -> None:
        self._questions, self._temperature = questions, temperature
        self._given, self._known = given, known
        self._relations = len(questions.graph.relations)
        self._gaps = Gaps(known, 2 * self._relations)

    def fit(self, missing: Ints, relations: Sequence[int], most: int) -> Floats:
        """Coefficients for the chance of being among the `missing` facts, from `most` questions.

        Half of these have a missing answer. The others are drawn by how likely they were to.
        """
        askings, random = self._gaps.askings()[list(relations)], random_stream(0, "completion")
        both = self._questions.graph.both_directions(missing)
        wanted = AnswerIndex(both[np.isin(both[:, 1], askings)], self._known.entities)
        answered = sample_questions(wanted, most // 2)
        rate = len(answered) / len(wanted.queries()[0])
        asked, weights = [answered], [np.ones(len(answered))]
        for relation in askings:
            draws = np.sum(answered[:, 1] == relation) + most / 10 / len(askings)
            chances = np.minimum(1, draws * softmax(self._gaps.lacking(relation)))
            subjects = np.flatnonzero(random.random(len(chances)) < chances)
            subjects = subjects[wanted.counts(subjects, np.full_like(subjects, relation)) == 0]
            asked.append(np.column_stack([subjects, np.full_like(subjects, relation)]))
            weights.append(rate / chances[subjects])
        every = np.concatenate(asked)
        answers, truth = judged_answers(
            self._questions, every, self._given, wanted, FITTED_TOP, self._temperature
        )
        keys, own = query_keys(every), query_keys(answers.rows)
        order = np.argsort(keys)
        weight = np.concatenate(weights)[order[np.searchsorted(keys[order], own)]]
        features, offsets = self._describe(answers)
        stiffness = STIFFNESS * (1 + features.var(axis=0))
        return fit_logistic(features, truth, offsets, weight, 2 * LEAST_SLOPES, stiffness)

    def likeliest(
        self,
        coefficients: Floats | None,
        top: int,
        relations: Sequence[int],
        heads: Bools,
        tails: Bools,
        refuted: AnswerIndex,
        most: int,
    ) -> Completions:
        """The `top` triples between the marked entities, from at most `most` questions."""
        asked = self._likeliest_questions(relations, heads, tails, most)
        each = max(LEAST_TOP, math.ceil(8 * top / max(len(asked), 1)))
        best, logits = Answers.joined(), np.zeros(0)
        backward, loops = asked[:, 1] >= self._relations, self._known.looping(2 * self._relations)
        sides = {"tails": (asked[~backward], tails), "heads": (asked[backward], heads)}
        for side, (own, pool) in sides.items():
            among = None if pool.all() else np.flatnonzero(pool)
            for block in blocks(self._questions, own, self._given, f"completing {side}"):
                hidden = self._known.counts(*block.asked.T) - self._given.counts(*block.asked.T)
                found = block.best(each + int(hidden.max()), self._temperature, among)
                odd_loop = (found.rows[:, 0] == found.rows[:, 2]) & ~loops[found.rows[:, 1]]
                settled = self._known.contains(found.rows) | refuted.contains(found.rows)
                found = found.only(~(odd_loop | settled))
                features, offsets = self._describe(found)
                offsets += 0 if coefficients is None else features @ coefficients
                best = Answers.joined(best, found)
                logits = np.concatenate([logits, offsets])
                if len(logits) > 2 * top:
                    kept = np.argpartition(-logits, top)[:top]
                    best, logits = best.only(kept), logits[kept]
        order = np.argsort(-logits, kind="stable")[:top]
        best = best.only(order)
        triples = np.where(best.rows[:, 1:2] < self._relations, best.rows, best.rows[:, ::-1])
        triples[:, 1] %= self._relations
        priorities = np.full(len(order), np.nan) if coefficients is None else expit(logits[order])
        return Completions(best, triples, priorities)

    def _likeliest_questions(
        self, relations: Sequence[int], heads: Bools, tails: Bools, most: int
    ) -> Ints:
        """Sorted by relation. Memory is bounded by `most`, not by entities x relations."""
        asked, lacking, total = np.zeros((0, 2), int), np.zeros(0), 0.0
        for relation in self._gaps.askings()[list(relations)]:
            subjects = np.flatnonzero(heads if relation < self._relations else tails)
            own = np.exp(self._gaps.lacking(relation)[subjects])
            asked = np.concatenate([asked, np.column_stack([subjects, subjects * 0 + relation])])
            lacking, total = np.concatenate([lacking, own]), total + own.sum()
            if len(asked) > 2 * most:
                kept = np.sort(np.argpartition(-lacking, most)[:most])
                asked, lacking = asked[kept], lacking[kept]
        kept = np.sort(np.argsort(-lacking, kind="stable")[:most])
        if len(asked) >= most:
            say(
                f"Asking the {most:,} questions likeliest to lack an answer, which should hold "
                f"{lacking[kept].sum() / total:.0%} of the missing ones. --relation looks further."
            )
        return asked[kept]

    def _describe(self, answers: Answers) -> tuple[Floats, Floats]:
        """Features, and the logit that holds when nothing is fitted."""
        subjects, asked, found = answers.rows.T
        width = self._gaps.features(int(asked[0]) if len(asked) else 0).shape[1]
        of_subject, of_answer = np.empty((2, len(asked), width))
        for relation in np.unique(asked):
            own, inverse = asked == relation, (relation + self._relations) % (2 * self._relations)
            of_subject[own] = self._gaps.features(relation)[subjects[own]]
            of_answer[own] = self._gaps.features(inverse)[found[own]]
        shares = share_features(answers)
        first_answer = of_subject[:, 1:2] * shares[:, :2]
        room = np.maximum(answers.log_room, -15)
        model = [room, answers.scores / self._temperature / 4, subjects == found]
        features = np.column_stack([of_subject, of_answer, shares, first_answer, *model])
        return features, answers.log_shares + of_subject[:, 0] + np.minimum(of_answer[:, 0], 0) - 2
